"""A run in a screenful, worst first."""

from collections.abc import Iterator

from .results import Run
from .targets import case, judge, losses
from .words import figure, number

PASSES_SHOWN = 3
LOSSES_SHOWN = 15


def round_trips(run: Run) -> str:
    trips = sorted(ns for row in run.rows for ns in row.round_trips_ns)
    if not trips:
        return "A cache line's round trip between two cores was not measured."
    low, middle, high = (number(trips[len(trips) * tenths // 10]) for tenths in (1, 5, 9))
    return (
        f"A cache line's round trip between two cores took {middle} ns at the median, and from "
        f"{low} to {high} ns in four measurements out of five."
    )


def summarize(run: Run, everything: bool) -> Iterator[str]:
    for target, findings in sorted(judge(run).items(), key=lambda item: -item[1][0].strain):
        missed = sum(not finding.met for finding in findings)
        yield f"{target} [{missed} of {len(findings)} missed]"
        for finding in findings if everything else findings[: missed + PASSES_SHOWN]:
            yield f"  {'ok  ' if finding.met else 'MISS'} {finding.case:<44} {finding.result}"
    if lost := losses(run):
        yield f"Behind the best peer [{len(lost)} rows]"
        for duel in lost if everything else lost[:LOSSES_SHOWN]:
            yield (
                f"       {duel.case:<44} {number(duel.behind)} of {duel.peer.contestant} "
                f"({figure(duel.skua)} against {figure(duel.peer)})"
            )
    for row in run.rows:
        if row.outcome == "failed" or (row.is_skua and not row.values):
            yield f"{row.outcome.upper()}: {case(row)}"
    yield round_trips(run)
    if run.quick:
        yield "These were tiny sizes, to check results: the figures mean nothing."
