"""How figures and contestants are written."""

import math
from collections.abc import Iterable

from .confidence import Estimate
from .results import Row, Workload, group

# By the start of a contestant's name, in the order of the tables' columns.
RUNTIMES = {
    "serial": "Serial",
    "thread": "Threads",
    "mutex": "Mutex pool",
    "ck-ring": "ck_ring",
    "glib": "GLib",
    "libuv": "libuv",
    "pthreadpool": "pthreadpool",
    "omp-gcc": "GCC OpenMP",
    "omp-llvm": "LLVM OpenMP",
    "libgomp": "GCC libgomp",
    "libomp": "LLVM libomp",
    "jdk": "JDK",
    "tbb": "oneTBB",
    "rayon": "Rayon",
    "ips4o": "IPS4o",
    "vqsort": "vqsort",
    "own-threads": "Own threads",
    "tools": "pigz, xargs",
    "skua": "Skua",
    "skua-join": "Skua, join",
    "skua-spawn": "Skua, spawn",
    "skua-typed": "Skua, typed loops",
    "skua-arrays": "Skua, arrays",
    "skua-omp": "Skua, as libgomp",
}


def runtime(contestant: str) -> str:
    starts = [start for start in RUNTIMES if contestant.startswith(start)]
    return RUNTIMES[max(starts, key=len)] if starts else contestant


def by_runtime(rows: Iterable[Row]) -> dict[str, Row]:
    """Each runtime's best row, so that OpenMP is shown with its best schedule."""
    groups = group(rows, lambda row: runtime(row.contestant))
    return {name: min(groups[name], key=lambda row: row.cost) for name in in_order(groups)}


def in_order(runtimes: Iterable[str]) -> list[str]:
    places = {name: place for place, name in enumerate(RUNTIMES.values())}
    return sorted(set(runtimes), key=lambda name: (places.get(name, 1), name))


def number(value: float) -> str:
    """At least three significant digits, and never an exponent."""
    if math.isinf(value):
        return "∞"
    decimals = 2 - math.floor(math.log10(value)) if 0 < value < 100 else 0
    return f"{value:,.{decimals}f}"


def interval(estimate: Estimate) -> str:
    """With its bounds, unless they are only assumed."""
    value, low, high = (number(end) for end in (estimate.value, estimate.low, estimate.high))
    if low == high:
        return value
    return f"{value} [{low} to {high}]" if estimate.rounds > 1 else f"{value} [one round]"


def figure(row: Row) -> str:
    return number(row.median) if row.values else row.outcome


def unit(workload: Workload) -> str:
    return "µs" if workload.unit == "us" else workload.unit


def duration(ns: float) -> str:
    for name, size in ("ms", 1e6), ("µs", 1e3):
        if ns >= size:
            return f"{float(f'{ns / size:.2g}'):g} {name}"
    return f"{float(f'{ns:.2g}'):g} ns"
