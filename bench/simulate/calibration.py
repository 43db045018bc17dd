"""How far the simulator is from two real cores."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from page.results import Json

from .measure import Machine, measure
from .workloads import Workload, select

RECORD = Path(__file__).with_name("calibration.json")

# Those that keep at most two threads busy, and whose work is all declared.
WORKLOADS = """
    tree-10us tree-100us tree-1ms uneven-100us wide-100us from-sleep-100us group-1us group-10us
    jobs-1us jobs-10us mutex:jobs-1us loop-10us fixed:loop-10us mutex:loop-10us loop-100us
    triangular-100us clumped-100us reduce-100us iterative-20us
"""

# Each way, the writer takes the line, and then the reader does.
TRANSFERS_PER_ROUND_TRIP = 4


def compare_once(real: Path, simulated: Path, workload: Workload) -> Json:
    """A host may move its cores about, so each real run measures the cost of a line anew."""
    cores = 1 if workload.is_jobs else 2  # the producer takes the other
    measured = measure(real, workload, Machine(cores))
    line_ns = max(1, round(measured.output["round_trip_ns"] / TRANSFERS_PER_ROUND_TRIP))
    predicted = measure(simulated, workload, Machine(cores, line_ns=line_ns))
    return {
        "workload": workload.name,
        "line_ns": line_ns,
        "real": round(measured.efficiency, 3),
        "simulated": round(predicted.efficiency, 3),
    }


def error(row: Json) -> float:
    return float(row["simulated"] / max(row["real"], 0.001) - 1)


def calibrate(real: Path, simulated: Path, rounds: int) -> Json:
    """Rounds are interleaved, and each workload is given by its round of median error."""
    workloads = select(WORKLOADS.split())
    table = [[compare_once(real, simulated, w) for w in workloads] for _ in range(rounds)]
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": model[1] if model else "unknown processor",
        "rounds": rounds,
        "rows": [sorted(rows, key=error)[rounds // 2] for rows in zip(*table, strict=True)],
    }


def table(calibration: Json) -> Iterator[list[str]]:
    yield ["Workload", "Line, ns", "Real", "Simulated", "Error"]
    for row in calibration["rows"]:
        efficiencies = f"{row['real']:.2f}", f"{row['simulated']:.2f}"
        yield [row["workload"], str(row["line_ns"]), *efficiencies, f"{error(row):+.0%}"]


def verdict(calibration: Json) -> str:
    errors = {row["workload"]: abs(error(row)) for row in calibration["rows"]}
    worst = max(errors, key=lambda name: errors[name])
    return (
        f"The median error is {statistics.median(errors.values()):.1%}, "
        f"and the largest is {errors[worst]:.0%}, for `{worst}`."
    )
