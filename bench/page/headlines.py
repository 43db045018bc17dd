"""The rows that the README and the top of the page show."""

from .results import Row, Run, group, heats
from .trips import FAST

# Each section's workloads, with their titles. The first six of each are drawn.
HEADLINES = {
    "field": {
        "fib": "fib(35), a spawn at every call",
        "uts-t3": "An unbalanced tree search",
        "stencil": "A stencil of short steps",
        "mandelbrot": "Mandelbrot",
        "submit-8p-0us": "Empty jobs from 8 producers",
        "latency-warm": "From submit to start",
        "floats-1k": "A loop over 1,000 floats",
        "keyed-u64-random-1e7": "Sorting 10 million 64-bit numbers",
        "cholesky-32": "A Cholesky factor on 32 by 32 tiles",
        "latency-under-loops": "From submit to start while loops run",
    },
    "openmp": {
        "fib": "fib(35), a task at every call",
        "dataflow-chains": "Tasks with depend, in 64 chains",
        "dynamic-items": "schedule(dynamic) on tiny items",
        "region": "An empty region",
        "two-copies": "Short loops, in two processes",
        "sparse": "One region every 2 ms",
        "barrier": "A barrier",
        "one-copy": "Short loops, in one process",
    },
}


def headline_heats(run: Run, section: str) -> dict[str, list[list[Row]]]:
    """For each of the section's headlines that the run has: the heats on all CPUs, or on as near
    to that as there are. They are two if the round trip matters, and then the slow one is last."""
    by_name = group(heats(run.section(section)).items(), lambda item: item[0].workload.name)
    found = {}
    for name in (name for name in HEADLINES[section] if name in by_name):
        counts = (heat.threads for heat, _ in by_name[name])
        threads = min(counts, key=lambda count: abs(count - run.machine.usable_cpus))
        chosen = [rows for heat, rows in by_name[name] if heat.threads == threads]
        found[name] = sorted(chosen, key=lambda rows: rows[0].heat.trip != FAST)
    return found
