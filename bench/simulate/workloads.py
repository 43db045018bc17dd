"""The names of workloads. bench/manycore/workloads has their code."""

import fnmatch
import re
from dataclasses import dataclass

from page.results import BenchError
from page.words import duration

# Each of these runs as a graph and as dataflow tasks.
DAGS = {
    "wavefront": "a square wavefront, with five rows for each core",
    "fan": "four fans, out to 64 for each core and in again",
    "random": "a random graph, with 256 for each core",
    "cholesky": "a Cholesky factorisation, of a matrix with 144 tiles for each core",
}
# What each shape does, where {} is its size.
SHAPES = {
    "tree": "A balanced recursion of {} a core, in 256 leaves a core",
    "uneven": "A recursion of {} a core, whose calls each spawn an eighth of their work",
    "wide": "One task that spawns 512 children and syncs them, with {} a core in all",
    "uts-geometric": "Unbalanced Tree Search of a bushy tree, at {} a node",
    "uts-binomial": "Unbalanced Tree Search of a deep tree, at {} a node",
    "from-sleep": "A balanced recursion of {} a core, after 2 ms of idleness",
    "visitors": "A visitor for each eight cores, each with recursions of eight times {}",
    "group": "One spawner's group, with 64 tasks of {} for each core",
    "stream": "A stream of 512 items of {} for each core, whose reader is busy half the time",
    "pipeline": "A stream of items of {}, with a serial writer that is as busy as its reader",
    "mixed-pipeline": "Items of {} through two parallel stages, each followed by a serial one",
    "jobs": "Jobs of {}, from a producer for each eight cores",
    "array-jobs": "Jobs of {}, in arrays of 256, from a producer for each eight cores",
    "forking-jobs": "Jobs of {} that each fork into 64 leaves",
    "short-lived": "A pool that is created for one job of ten loops of {} a core, and destroyed",
    "loop": "A balanced loop of {} a core, in 1,024 items a core",
    "triangular": "A loop of {} a core, whose items cost in proportion to their index",
    "clumped": "A loop of {} a core, with a clump of three quarters of the work in a sixteenth",
    "reduce": "A reduction of {} a core",
    "iterative": "A stencil's sweeps of {} a core, between two arrays of 64 KiB a core",
    "gang": "A gang with {} for each member",
    "gang-from-sleep": "A gang with {} for each member, after 2 ms of idleness",
    "gang-barrier": "A gang whose members work for {} between barriers",
    "omp-region": "An OpenMP region with {} for each thread",
    "omp-barrier": "An OpenMP region whose threads work for {} between barriers",
    "omp-tasks": "A balanced recursion of OpenMP tasks, of {} a core in 256 leaves a core",
    "omp-dynamic": "An OpenMP loop of {} a core in 1,024 items a core, with `schedule(dynamic)`",
    **{f"graph-{name}": f"A graph's nodes of {{}} in {text}" for name, text in DAGS.items()},
    **{f"dataflow-{name}": f"Dataflow tasks of {{}} in {text}" for name, text in DAGS.items()},
}
RUNTIMES = {"skua": "Skua", "mutex": "Mutex pool", "fixed": "Fixed shares"}
UNITS = {"ms": 1_000_000, "us": 1000, "ns": 1}

USUAL = """
    tree-10us tree-100us tree-1ms group-1us group-10us
    jobs-1us mutex:jobs-1us jobs-10us mutex:jobs-10us array-jobs-1us
    uneven-100us wide-100us uts-geometric-200ns uts-binomial-200ns from-sleep-100us
    visitors-100us forking-jobs-20us short-lived-10us
    loop-10us fixed:loop-10us loop-100us fixed:loop-100us mutex:loop-100us loop-1ms
    triangular-100us fixed:triangular-100us mutex:triangular-100us
    clumped-100us fixed:clumped-100us mutex:clumped-100us reduce-100us
    iterative-20us fixed:iterative-20us mutex:iterative-20us
    graph-wavefront-10us graph-fan-10us graph-random-10us graph-cholesky-10us
    dataflow-wavefront-10us dataflow-fan-10us dataflow-random-10us dataflow-cholesky-10us
    gang-100ns gang-barrier-100ns omp-region-100ns omp-barrier-100ns fixed:gang-100ns
    gang-from-sleep-100us omp-tasks-100us omp-dynamic-100us
"""


@dataclass(frozen=True)
class Workload:
    name: str
    runtime: str
    shape: str
    size_ns: int

    @property
    def summary(self) -> str:
        return SHAPES[self.shape].format(duration(self.size_ns))

    @property
    def is_jobs(self) -> bool:
        return self.shape.endswith("jobs")


def parse(name: str) -> Workload:
    parts = re.fullmatch(r"(?:(\w+):)?(.+)-(\d+)([mun]s)", name)
    if not parts or parts[2] not in SHAPES:
        raise BenchError(f"'{name}' is no workload; `scripts/simulate list` shows them")
    return Workload(name, parts[1] or "skua", parts[2], int(parts[3]) * UNITS[parts[4]])


def select(patterns: list[str]) -> list[Workload]:
    """Each pattern is a glob over the usual workloads, or any [RUNTIME:]SHAPE-SIZE."""
    chosen = (fnmatch.filter(USUAL.split(), pattern) or [pattern] for pattern in patterns)
    return [parse(name) for name in dict.fromkeys(name for names in chosen for name in names)]
