"""Running the programs. Each measurement has a process of its own."""

import json
import os
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from page.results import BenchError, Json

from .workloads import Workload

ROOT = Path(__file__).resolve().parents[2]
SIMULATED = "skua-simulated"
REAL = "skua-real"
TIME_LIMIT_S = 600
COUNTS = {
    "steals": "steals",
    "joins": "joins",
    "membarriers": "membarriers",
    "thread_starts": "thread starts",
    "futex_wakes": "futex wakes",
    "transfers": "line transfers",
}


@dataclass(frozen=True)
class Machine:
    cores: int
    sockets: int = 1
    line_ns: int = 60
    layout: int = 1


@dataclass(frozen=True)
class Result:
    workload: Workload
    machine: Machine
    output: Json

    @property
    def core_ns(self) -> float:
        return float(self.output["ns"] * self.output["working_cores"])

    @property
    def efficiency(self) -> float:
        return float(self.output["useful_ns"] / self.core_ns)

    @property
    def million_jobs_a_second(self) -> float:
        return float(1000 * self.output["useful_ns"] / self.workload.size_ns / self.output["ns"])

    @property
    def figures(self) -> dict[str, float]:
        """The efficiency, and each count for one round."""
        rounds = self.output["rounds"] or 1
        counts = {name: self.output[name] / rounds for name in COUNTS}
        return {"efficiency": self.efficiency} | counts


def find_program(name: str, build: Path | None) -> Path:
    if not build:
        script = subprocess.run([ROOT / "scripts/simulate", "build", name], stdout=subprocess.PIPE)
        if script.returncode != 0:
            raise BenchError(f"cannot build {name}, which needs x86-64 and glibc")
        build = Path(os.fsdecode(script.stdout.rstrip(b"\n")))
    return build / "bench/manycore" / name


def measure(program: Path, workload: Workload, machine: Machine) -> Result:
    numbers = workload.size_ns, machine.cores, machine.sockets, machine.line_ns, machine.layout
    command = [str(program), workload.runtime, workload.shape, *map(str, numbers)]
    # Skua and OpenMP's binding are configured by variables, which must not reach the library.
    kept = "LD_LIBRARY_PATH", "SKUA_SIMULATE_NO_FSGSBASE"
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    what = f"{workload.name} on {machine.cores} cores"
    try:
        run = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT_S
        )
    except subprocess.TimeoutExpired:
        raise BenchError(f"{what} took over {TIME_LIMIT_S} s: {' '.join(command)}") from None
    if run.returncode != 0:
        reason = run.stderr.strip() or f"{' '.join(command)} ended with status {run.returncode}"
        raise BenchError(f"{what}: {reason}")
    return Result(workload, machine, json.loads(run.stdout))


def simulate(
    program: Path, workloads: Iterable[Workload], machines: list[Machine]
) -> dict[Workload, list[Result]]:
    """Every workload on every machine. They run side by side, which cannot change the results."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        rows = {w: [pool.submit(measure, program, w, m) for m in machines] for w in workloads}
        return {workload: [cell.result() for cell in row] for workload, row in rows.items()}
    finally:
        pool.shutdown(cancel_futures=True)
