"""Which of Skua's rows changed between two runs, by more than the noise."""

import statistics
from collections.abc import Hashable, Iterator

from .confidence import times_the_cost
from .results import BenchError, Row, Run, ratio
from .targets import case
from .trips import STATES, boundary, can_split, only, with_states
from .words import figure, interval, number


def _worse(row: Row, other: Row, margin: float) -> bool:
    return times_the_cost(row, other).low > margin


def _like_with_like(old: Row, new: Row) -> tuple[Row, Row]:
    """Their rounds in the state of the round trip that they have most of in common, if any."""
    halves = ((only(state, old), only(state, new)) for state in STATES)
    was, now = max(halves, key=lambda two: min(len(row.rounds) for row in two))
    return (was, now) if was.rounds and now.rounds and can_split(new) else (old, new)


def _by_configuration(run: Run) -> dict[Hashable, Row]:
    """Each from the first section that shows it."""
    return {row.configuration: row for row in reversed(run.rows)}


def _pairs(old: Run, new: Run) -> Iterator[tuple[Row, Row]]:
    parting_ns = boundary(old.rows + new.rows)
    earlier = _by_configuration(old)
    for configuration, row in _by_configuration(new).items():
        if was := earlier.get(configuration):
            yield _like_with_like(with_states(was, parting_ns), with_states(row, parting_ns))


def _describe(old: Row, new: Row) -> str:
    text = (
        f"{new.heat.section}: {case(new)}: {figure(old)} -> {figure(new)} "
        f"{new.heat.workload.unit}, {interval(times_the_cost(new, old))} times the cost"
    )
    if old.round_trips_ns and new.round_trips_ns:
        before, after = (number(statistics.median(row.round_trips_ns)) for row in (old, new))
        text += f"; round trip {before} -> {after} ns"
    return text


def compare(old: Run, new: Run, percent: float) -> bool:
    """Print the changes. True if Skua got worse anywhere."""
    if old.quick != new.quick:
        raise BenchError("only one of the runs used --quick, so their sizes differ")
    pairs = sorted(_pairs(old, new), key=lambda pair: -ratio(pair[1].cost, pair[0].cost))
    ours = [pair for pair in pairs if pair[0].is_skua]
    if not ours:
        raise BenchError("the runs have none of Skua's rows in common")

    margin = 1 + percent / 100
    regressions = [(was, now) for was, now in ours if _worse(now, was, margin)]
    gains = [(was, now) for was, now in ours if _worse(was, now, margin)]
    for label, changes in ("REGRESSED", regressions), ("improved ", gains):
        for was, now in changes:
            print(label, _describe(was, now))
    print(f"Of {len(ours)} rows of Skua, {len(regressions)} regressed and {len(gains)} improved.")

    if left_out := sum(row.is_skua for row in _by_configuration(old).values()) - len(ours):
        print(f"{left_out} more are only in the old run.")
    if others := [pair for pair in pairs if not pair[0].is_skua]:
        moved = sum(_worse(a, b, margin) or _worse(b, a, margin) for a, b in others)
        print(f"As a measure of the machine's drift, {moved} of {len(others)} other rows moved.")
    if thin := sum(min(len(was.rounds), len(now.rounds)) == 1 for was, now in ours):
        print(f"{thin} rows have only one round to compare, so only a large change shows.")
    if old.machine != new.machine:
        print("The runs come from different machines or kernels.")
    return bool(regressions)
