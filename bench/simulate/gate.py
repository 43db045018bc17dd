"""The test that fails when Skua scales worse than it did when its figures were recorded.

A run repeats exactly, but any change to the code or the compiler shifts who wins each race, as
another layout of memory does. So the record holds the worst figure of several layouts, and the gate
allows a margin beyond that.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from page.words import number

from .measure import COUNTS, Machine, Result, measure, simulate
from .workloads import select

RECORD = Path(__file__).with_name("gate.json")
CORES = 64
WORKLOADS = """
    tree-10us tree-100us tree-1ms group-1us group-10us jobs-1us jobs-10us uneven-100us wide-100us
    uts-binomial-200ns from-sleep-100us visitors-100us forking-jobs-20us short-lived-10us
    loop-10us loop-100us clumped-100us reduce-100us iterative-20us
    graph-random-10us dataflow-random-10us
    omp-region-100ns omp-barrier-100ns omp-tasks-100us omp-dynamic-100us
"""
RECORDED_LAYOUTS = range(1, 13)
GATED_COUNTS = "steals", "membarriers", "thread_starts"

# Efficiency may fall by this share of itself, or of the loss where that is less, and then a little.
EFFICIENCY_MARGIN = 0.10
EFFICIENCY_SLACK = 0.005
# A count may rise by this share, and then by one event a round.
COUNT_MARGIN = 0.20
COUNT_SLACK = 1


def worst(results: list[Result]) -> dict[str, float]:
    figures = {"efficiency": round(min(result.efficiency for result in results), 4)}
    return figures | {n: round(max(r.figures[n] for r in results), 1) for n in GATED_COUNTS}


def record(program: Path) -> None:
    machines = [Machine(CORES, layout=layout) for layout in RECORDED_LAYOUTS]
    rows = simulate(program, select(WORKLOADS.split()), machines)
    lines = [f'  "{w.name}": {json.dumps(worst(row))}' for w, row in rows.items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def regressions(result: Result, recorded: dict[str, float] | None) -> Iterator[str]:
    if not recorded:
        yield "it has no record"
        return
    before = recorded["efficiency"]
    if result.efficiency < before - EFFICIENCY_MARGIN * min(before, 1 - before) - EFFICIENCY_SLACK:
        yield f"efficiency fell from {before:.3f} to {result.efficiency:.3f}"
    for name in GATED_COUNTS:
        count = result.figures[name]
        if count > recorded[name] * (1 + COUNT_MARGIN) + COUNT_SLACK:
            yield f"{COUNTS[name]} rose from {number(recorded[name])} to {number(count)} a round"


def check(program: Path) -> bool:
    """Print TAP, and say whether all is well."""
    recorded = json.loads(RECORD.read_text())
    rows = simulate(program, select(WORKLOADS.split()), [Machine(CORES)])
    results = [result for (result,) in rows.values()]
    verdicts = {
        f"{r.workload.name} on {CORES} simulated cores": [
            *regressions(r, recorded.get(r.workload.name))
        ]
        for r in results
    }
    first = results[0]
    repeats = measure(program, first.workload, first.machine) == first
    verdicts["a simulation repeats exactly"] = [] if repeats else [f"{first.workload.name} did not"]

    print(f"1..{len(verdicts)}")
    for place, (title, faults) in enumerate(verdicts.items(), 1):
        print(
            f"not ok {place} - {title}: {'; '.join(faults)}" if faults else f"ok {place} - {title}"
        )
    if any(verdicts.values()):
        print("# `scripts/simulate --cores 64 --profile WORKLOAD` shows where the time goes.")
        print("# If the change is meant, run `scripts/simulate record`.")
    return not any(verdicts.values())
