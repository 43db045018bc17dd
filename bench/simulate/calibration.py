"""How far the simulator is from two real cores."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from page.results import Json

from .measure import Machine, Result, measure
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

# Threads that wait for a CPU for more of the time than this did not have two cores to themselves.
MOST_CPU_WAIT = 0.03
ATTEMPTS = 5


def is_disturbed(result: Result) -> bool:
    return bool(result.output["cpu_wait_ns"] > MOST_CPU_WAIT * result.output["ns"])


def measure_in_peace(real: Path, workload: Workload, cores: int) -> Result:
    for _ in range(ATTEMPTS):
        result = measure(real, workload, Machine(cores))
        if not is_disturbed(result):
            break
    return result


def compare_once(real: Path, simulated: Path, workload: Workload) -> Json:
    """A host may move its cores about, so each real run measures the cost of a line anew."""
    cores = 1 if workload.is_jobs else 2  # the producer takes the other
    measured = measure_in_peace(real, workload, cores)
    line_ns = max(1, round(measured.output["round_trip_ns"] / TRANSFERS_PER_ROUND_TRIP))
    predicted = measure(simulated, workload, Machine(cores, line_ns=line_ns))
    return {
        "workload": workload.name,
        "line_ns": line_ns,
        "real": round(measured.efficiency, 3),
        "simulated": round(predicted.efficiency, 3),
        "disturbed": is_disturbed(measured),
    }


def error(row: Json) -> float:
    return float(row["simulated"] / max(row["real"], 0.001) - 1)


def median_round(rounds: tuple[Json, ...]) -> Json:
    usable = [row for row in rounds if not row["disturbed"]] or rounds
    return sorted(usable, key=error)[len(usable) // 2]


def calibrate(real: Path, simulated: Path, rounds: int) -> Json:
    """Rounds are interleaved, and each workload is given by its round of median error."""
    workloads = select(WORKLOADS.split())
    table = [[compare_once(real, simulated, w) for w in workloads] for _ in range(rounds)]
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": model[1] if model else "unknown processor",
        "rounds": rounds,
        "rows": [median_round(rows) for rows in zip(*table, strict=True)],
    }


def table(calibration: Json) -> Iterator[list[str]]:
    yield ["Workload", "Line, ns", "Real", "Simulated", "Error"]
    for row in calibration["rows"]:
        efficiencies = f"{row['real']:.2f}", f"{row['simulated']:.2f}"
        yield [row["workload"], str(row["line_ns"]), *efficiencies, f"{error(row):+.0%}"]


def verdict(calibration: Json) -> str:
    errors = {row["workload"]: abs(error(row)) for row in calibration["rows"]}
    worst = max(errors, key=lambda name: errors[name])
    disturbed = ", ".join(f"`{r['workload']}`" for r in calibration["rows"] if r["disturbed"])
    caveat = f" The real threads had to wait for a CPU in every round of {disturbed}."
    return (
        f"The median error is {statistics.median(errors.values()):.1%}, "
        f"and the largest is {errors[worst]:.0%}, for `{worst}`."
    ) + (caveat if disturbed else "")
