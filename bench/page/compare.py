"""Which of Skua's rows changed between two runs, by more than their rounds differ."""

import statistics

from .results import BenchError, Row, Run, ratio
from .targets import case
from .words import figure, number


def _worse(row: Row, other: Row, margin: float) -> bool:
    """Every round of `row` is worse than every round of `other`, by the margin."""
    return ratio(min(row.costs), max(other.costs)) > margin


def _describe(old: Row, new: Row) -> str:
    text = (
        f"{new.heat.section}: {case(new)}: {figure(old)} -> {figure(new)} "
        f"{new.heat.workload.unit}, {number(ratio(new.cost, old.cost))} times the cost"
    )
    if old.round_trips_ns and new.round_trips_ns:
        before, after = (number(statistics.median(row.round_trips_ns)) for row in (old, new))
        text += f"; round trip {before} -> {after} ns"
    return text


def compare(old: Run, new: Run, percent: float) -> bool:
    """Print the changes. True if Skua got worse anywhere."""
    if old.quick != new.quick:
        raise BenchError("only one of the runs used --quick, so their sizes differ")
    earlier = {(row.heat, row.contestant): row for row in old.rows}
    pairs = [(was, row) for row in new.rows if (was := earlier.get((row.heat, row.contestant)))]
    pairs.sort(key=lambda pair: -ratio(pair[1].cost, pair[0].cost))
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

    if left_out := sum(row.is_skua for row in old.rows) - len(ours):
        print(f"{left_out} more are only in the old run.")
    if others := [pair for pair in pairs if not pair[0].is_skua]:
        moved = sum(_worse(a, b, margin) or _worse(b, a, margin) for a, b in others)
        print(f"As a measure of the machine's drift, {moved} of {len(others)} other rows moved.")
    if min(old.rounds, new.rounds) < 3:
        print("With fewer than three rounds, noise can pass for a change.")
    if old.machine != new.machine:
        print("The runs come from different machines or kernels.")
    return bool(regressions)
