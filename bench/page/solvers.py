"""The solvers: the rows against which each of Skua's is judged."""

from collections.abc import Iterator
from dataclasses import dataclass

from .confidence import hardest
from .results import SERIAL, Row, Run, heats, named, serial_row


@dataclass(frozen=True)
class Rival:
    title: str
    heading: str
    weather: str
    contestants: tuple[str, ...]  # by the start of their names; the best of them counts
    limit: float  # the target for Skua's time over theirs


RIVALS = (
    Rival("the better of serial code and OpenMP", "calm", "calm", (SERIAL, "omp-"), 1.1),
    Rival("GCC's OpenMP, beside a neighbour", "GCC", "neighbour", ("omp-gcc",), 0.5),
    Rival("LLVM's OpenMP, beside a neighbour", "LLVM", "neighbour", ("omp-llvm",), 1),
)


def solver_pairs(run: Run, rival: Rival) -> Iterator[tuple[Row, Row]]:
    """Skua's row and the rival's best, for each workload and thread count that has both."""
    rows = [
        row
        for row in run.rows
        if row.heat.workload.family == "solver" and row.heat.weather == rival.weather
    ]
    for heat, entered in heats(rows).items():
        others = [row for row in (*entered, serial_row(rows, heat.workload)) if row]
        others = [row for row in others if row.contestant.startswith(rival.contestants)]
        if others and (skua := named(entered, "skua")):
            yield skua, hardest(skua, others)
