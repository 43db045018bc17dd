"""A run in a screenful, worst first."""

import statistics
from collections.abc import Iterator

from .results import Run, group
from .targets import MET, MISSED, TIED, case, judge, losses, ties
from .trips import FAST, STATES, boundary, state_of
from .words import figure, interval, number

PASSES_SHOWN = 3
LOSSES_SHOWN = 15
LABELS = {MISSED: "MISS", TIED: "tie", MET: "ok"}


def round_trips(run: Run) -> str:
    trips = sorted(ns for row in run.rows for ns in row.round_trips_ns)
    if not trips:
        return "A cache line's round trip between two cores was not measured."
    if parting_ns := boundary(run.rows):
        by_state = group(trips, lambda ns: state_of([ns], parting_ns))
        fast, slow = (number(statistics.median(by_state[state])) for state in STATES)
        return (
            f"A cache line's round trip between two cores was either fast, about {fast} ns, or "
            f"slow, about {slow} ns. It was fast in {len(by_state[FAST]) / len(trips):.0%} of the "
            "measurements."
        )
    low, middle, high = (number(trips[len(trips) * tenths // 10]) for tenths in (1, 5, 9))
    return (
        f"A cache line's round trip between two cores took {middle} ns at the median, and from "
        f"{low} to {high} ns in four measurements out of five."
    )


def summarize(run: Run, everything: bool) -> Iterator[str]:
    for target, findings in sorted(judge(run).items(), key=lambda item: -item[1][0].strain.value):
        by_verdict = group(findings, lambda finding: finding.verdict)
        missed, tied, met = (by_verdict.get(verdict, []) for verdict in LABELS)
        yield f"{target} [{len(missed)} of {len(findings)} missed, {len(tied)} tied]"
        for finding in missed + (tied + met)[: None if everything else PASSES_SHOWN]:
            yield f"  {LABELS[finding.verdict]:<4} {finding.case:<44} {finding.result}"
    if lost := losses(run):
        yield f"Behind the best peer [{len(lost)} rows]"
        for duel in lost if everything else lost[:LOSSES_SHOWN]:
            yield (
                f"       {duel.case:<44} {interval(duel.behind)} of {duel.peer.contestant} "
                f"({figure(duel.skua)} against {figure(duel.peer)})"
            )
    if level := ties(run):
        yield f"Tied with the best peer [{len(level)} rows]"
    for row in run.rows:
        if row.outcome == "failed" or (row.is_skua and not row.values):
            yield f"{row.outcome.upper()}: {case(row)}"
    yield round_trips(run)
    if run.quick:
        yield "These were tiny sizes, to check results: the figures mean nothing."
