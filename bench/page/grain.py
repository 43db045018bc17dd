"""The grain sweeps: speed-up over serial code by task size, and where it passes 1."""

import bisect
from dataclasses import dataclass

from .results import Run, heats, ratio, serial_row, widest
from .words import by_runtime, duration

TITLES = {"grain": "Leaves of a recursion", "loop-grain": "Items of a short loop"}

# Task size in ns and speed-up, by rising size.
Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Sweep:
    title: str
    threads: int
    curves: dict[str, Curve]  # by runtime


def sweeps(run: Run) -> list[Sweep]:
    """A task's size is what serial code takes for it: the size in the name is only nominal."""
    rows = run.section("grain")
    shapes: dict[str, Sweep] = {}
    for heat, rivals in heats(widest(rows)).items():
        serial = serial_row(rows, heat.workload)
        if not serial or not serial.values:
            continue
        shape = heat.workload.name.rpartition("-")[0]
        sweep = shapes.setdefault(shape, Sweep(TITLES.get(shape, shape), heat.threads, {}))
        for runtime, row in by_runtime(rivals).items():
            point = serial.median, ratio(serial.cost, row.cost)
            bisect.insort(sweep.curves.setdefault(runtime, []), point)
    return list(shapes.values())


def break_even(curve: Curve) -> str:
    """The size from which the speed-up stays at 1 or more, interpolated on the chart's axes."""
    slower = [index for index, (_, speed_up) in enumerate(curve) if speed_up < 1]
    if not slower:
        return f"≤ {duration(curve[0][0])}"
    if slower[-1] == len(curve) - 1:
        return f"> {duration(curve[-1][0])}"
    (small, below), (large, above) = curve[slower[-1] : slower[-1] + 2]
    return duration(small * (large / small) ** ((1 - below) / (above - below)))
