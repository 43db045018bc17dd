"""Skua's speed targets, and the ratios by which a run meets or misses them."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from .results import (
    TYPED,
    Row,
    Run,
    best_peer,
    group,
    heats,
    named,
    ratio,
    serial_row,
    widest,
)
from .solvers import RIVALS, Rival, solver_pairs
from .words import figure, number

# A smaller gap is a tie.
LOSS = 1.01


@dataclass(frozen=True)
class Finding:
    case: str
    result: str
    strain: float  # 1 is exactly on the target, and more is a miss

    @property
    def met(self) -> bool:
        return self.strain <= 1


@dataclass(frozen=True)
class Duel:
    """One of Skua's rows and the best peer's in the same heat."""

    skua: Row
    peer: Row

    @property
    def behind(self) -> float:
        return ratio(self.skua.cost, self.peer.cost)

    @property
    def case(self) -> str:
        return case(self.skua)


def case(row: Row) -> str:
    contestant = "" if row.contestant == "skua" else f", {row.contestant}"
    return f"{row.heat.workload.name}{contestant}, {row.heat.setting}"


def duels(rows: list[Row]) -> Iterator[Duel]:
    for rivals in heats(rows).values():
        if peer := best_peer(rivals):
            yield from (Duel(row, peer) for row in rivals if row.is_skua)


def losses(run: Run) -> list[Duel]:
    lost = (duel for duel in duels(run.rows) if duel.behind > LOSS)
    return sorted(lost, key=lambda duel: -duel.behind)


def _field(run: Run, *families: str) -> list[Row]:
    return [row for row in run.section("field") if row.heat.workload.family in families]


def _at_most(limit: float, row: Row, other: Row, name: str) -> Finding:
    times = ratio(row.cost, other.cost)
    result = f"{number(times)} of {name} ({figure(row)} against {figure(other)})"
    return Finding(case(row), result, times / limit)


def _near_best_peer(limit: float, rows: list[Row]) -> Iterator[Finding]:
    return (_at_most(limit, duel.skua, duel.peer, duel.peer.contestant) for duel in duels(rows))


def _plain_forms(run: Run) -> Iterator[Finding]:
    rows = _field(run, "fork-fine")
    for duel in duels(widest(rows)):
        if duel.skua.contestant == "skua":
            continue
        lead = ratio(1, duel.behind)
        result, strain = f"{number(lead)} times as fast as {duel.peer.contestant}", 2 * duel.behind
        if serial := serial_row(rows, duel.skua.heat.workload):
            share = ratio(duel.skua.cost * duel.skua.heat.threads, serial.cost)
            result, strain = (
                f"{result}; {number(share)} of serial/threads",
                min(strain, share / 1.1),
            )
        yield Finding(duel.case, result, strain)


def _typed_fib(run: Run) -> Iterator[Finding]:
    rows = [r for r in run.section("field") if (r.heat.workload.name, r.heat.threads) == ("fib", 1)]
    skua, serial = named(rows, "skua"), named(rows, "serial")
    if skua and serial:
        yield _at_most(1.4, skua, serial, "serial")


def _all_loops(run: Run) -> Iterator[Finding]:
    """Over the shapes that both finished."""
    pairs = [
        Duel(skua, row)
        for rivals in heats(widest(_field(run, "loop", "loop-memory"))).values()
        if (skua := named(rivals, "skua"))
        for row in rivals
        if row.is_peer and row.values and skua.values
    ]
    for peer, shapes in group(pairs, lambda duel: duel.peer.contestant).items():
        lead = statistics.geometric_mean(1 / duel.behind for duel in shapes)
        yield Finding(peer, f"{number(lead)} times as fast over {len(shapes)} shapes", 1.5 / lead)


def _solvers(rival: Rival, run: Run) -> Iterator[Finding]:
    for skua, other in solver_pairs(run, rival):
        yield _at_most(rival.limit, skua, other, other.contestant)


def _named(run: Run, *names: str) -> list[Row]:
    return [row for row in run.section("field") if row.heat.workload.name in names]


def _large_shapes(run: Run, prefix: str) -> list[Row]:
    return _named(run, *(f"{prefix}-{shape}" for shape in ("wavefront", "chain", "fan", "random")))


def _other_dependencies(run: Run) -> list[Row]:
    names = (f"{form}-{shape}" for form in ("graph-run", "dataflow") for shape in ("small", "1us"))
    return _named(run, *names)


def _larger_tiles(run: Run) -> list[Row]:
    return _named(run, *(f"cholesky-{side}" for side in (32, 64, 128, 256)))


def _times_as_fast(times: float, rows: list[Row]) -> Iterator[Finding]:
    for duel in duels(rows):
        lead = f"{number(ratio(1, duel.behind))} times as fast as {duel.peer.contestant}"
        figures = f"{figure(duel.skua)} against {figure(duel.peer)}"
        yield Finding(duel.case, f"{lead} ({figures})", times * duel.behind)


def _flat_memory(run: Run) -> Iterator[Finding]:
    for rows in group(_field(run, "run-ahead"), lambda row: row.heat.threads).values():
        by_name = {row.heat.workload.name: row for row in rows if row.is_skua}
        few, many = by_name.get("ordered-1e5"), by_name.get("ordered-1e7")
        if many and not many.values:
            yield Finding(case(many), many.outcome, math.inf)
        elif few and many:
            times = ratio(many.peak_kib, few.peak_kib)
            sizes = f"{number(many.peak_kib / 1024)} MiB against {number(few.peak_kib / 1024)}"
            yield Finding(case(many), f"{number(times)} of 100,000 tasks ({sizes})", times / 1.1)


def _pipelines(run: Run) -> Iterator[Finding]:
    rows = _field(run, "pipeline")
    for duel in duels(rows):
        skua, workload = duel.skua, duel.skua.heat.workload
        finding = _at_most(0.5 if workload.name.endswith("us") else LOSS, skua, duel.peer, "tbb")
        if serial := serial_row(rows, workload):
            share = ratio(skua.cost * skua.heat.threads, serial.cost)
            result = f"{finding.result}; {number(share)} of serial/threads"
            strain = min(finding.strain, max(share / 1.1, duel.behind / LOSS))
            finding = Finding(finding.case, result, strain)
        yield finding


def _sorts(run: Run, glob: str, *peers: str) -> list[Row]:
    """Skua's rows, and those of these peers, or of all."""
    return [
        row
        for row in _field(run, "sort", "algorithm")
        if fnmatchcase(row.heat.workload.name, glob)
        and (row.is_skua or not peers or row.contestant in peers)
    ]


def _selections(run: Run) -> list[Row]:
    kinds = "filter-", "find-", "histogram-"
    rows = _field(run, "algorithm")
    return [r for r in rows if r.heat.workload.name.startswith(kinds) and r.contestant != TYPED]


def _typed_loops(run: Run) -> Iterator[Finding]:
    for rivals in heats(run.section("field") + run.section("solvers")).values():
        typed, plain = named(rivals, TYPED), named(rivals, "skua")
        if typed and plain:
            yield _at_most(1.03, typed, plain, "the plain form")


def _ways_in(run: Run) -> Iterator[Finding]:
    for ways in group(run.section("ways"), lambda row: (row.heat, row.form)).values():
        first, *others = sorted(ways, key=lambda row: row.cost)
        yield from (_at_most(1.25, row, first, first.way) for row in others)


def _lambdas(run: Run) -> Iterator[Finding]:
    for ways in group(run.section("ways"), lambda row: (row.heat, row.form)).values():
        by_way = {row.way: row for row in ways}
        if "lambdas" in by_way and "outside" in by_way:
            yield _at_most(1.03, by_way["lambdas"], by_way["outside"], "the C calls")


def _many_workers(run: Run) -> Iterator[Finding]:
    rows = [
        row
        for row in run.section("weather")
        if row.is_skua and row.heat.weather == "calm" and "fork" in row.heat.workload.family
    ]
    for sizes in group(rows, lambda row: (row.heat.workload, row.contestant)).values():
        at = {row.heat.threads: row for row in sizes}
        if 2 in at and 512 in at:
            yield _at_most(1.25, at[512], at[2], "2 threads")


def memory_pairs(run: Run) -> Iterator[tuple[Row, Row]]:
    """Skua's hungriest form, and oneTBB."""
    for rivals in heats(widest(run.section("field"))).values():
        forms, tbb = [row for row in rivals if row.is_skua and row.values], named(rivals, "tbb")
        if forms and tbb and tbb.values:
            yield max(forms, key=lambda row: row.peak_kib), tbb


def _memory(run: Run) -> Iterator[Finding]:
    for skua, tbb in memory_pairs(run):
        times = ratio(skua.peak_kib, tbb.peak_kib)
        sizes = f"{number(skua.peak_kib / 1024)} MiB against {number(tbb.peak_kib / 1024)}"
        yield Finding(case(skua), f"{number(times)} of tbb ({sizes})", times)


def _bad_weather(run: Run) -> list[Row]:
    cpus = run.machine.usable_cpus
    return [r for r in run.section("weather") if r.heat.weather != "calm" or r.heat.threads > cpus]


def _programs(run: Run) -> Iterator[Finding]:
    for duel in duels(run.section("programs")):
        yield _at_most(1.03, duel.skua, duel.peer, duel.peer.contestant)
        for name in duel.skua.figures.keys() & duel.peer.figures.keys():
            times = ratio(duel.skua.figures[name], duel.peer.figures[name])
            yield Finding(f"{duel.case}, {name}", f"{number(times)} of theirs", times / 1.005)


# The worst that a workload's value, or one of its further figures, may be.
BOUNDS = {
    ("hashd-overload", None): 90,
    ("hashd-overload", "p99 / time to drain"): 2,
    ("hashd-overload", "memory / at capacity"): 1.1,
    ("advice-small", None): 15,
    ("advice-large", None): 15,
    ("advice-compute", None): 15,
    ("self-sizing", None): 5,
    ("self-sizing", "s once jobs only compute"): 5,
    ("idle-500", None): 100,
    ("idle-500", "KiB for each"): 64,
}


def _bounds(run: Run) -> Iterator[Finding]:
    for row in run.rows:
        workload = row.heat.workload
        if (bound := BOUNDS.get((workload.name, None))) is not None:
            result = f"{figure(row)} {workload.unit}, against {bound}"
            yield Finding(case(row), result, ratio(row.cost, workload.cost(bound)))
        for name, value in row.figures.items():
            if (bound := BOUNDS.get((workload.name, name))) is not None:
                yield Finding(case(row), f"{name}: {number(value)}, against {bound}", value / bound)


def _sizing_pairs(run: Run) -> Iterator[Finding]:
    rows = {row.heat.workload.name: row for row in run.section("sizing")}
    for name, other, limit in (
        ("timing-on", "timing-off", 1.03),
        ("batch-two-pools", "batch-cpu-pool", 1),
        ("batch-two-pools", "batch-io-pool", 1),
    ):
        if name in rows and other in rows:
            yield _at_most(limit, rows[name], rows[other], other)


TARGETS: dict[str, Callable[[Run], Iterator[Finding]]] = {
    "Fine fork/join, plain forms: twice as fast as the best peer, or 1.1 of serial/threads": (
        _plain_forms
    ),
    "Typed fib on one thread: 1.4 of serial": _typed_fib,
    "Each loop: 1.15 of the best peer": lambda run: _near_best_peer(1.15, _field(run, "loop")),
    "All loops, geometric mean: 1.5 times as fast as each peer": _all_loops,
    "Coarse or memory-bound work: 1.03 of the best peer": lambda run: _near_best_peer(
        1.03, _field(run, "fork-coarse", "loop-memory")
    ),
    **{f"Solvers: {r.limit} of {r.title}": partial(_solvers, r) for r in RIVALS},
    "Filter, find and histogram: level with the best peer": lambda run: _near_best_peer(
        LOSS, _selections(run)
    ),
    "Typed loops: 1.03 of the plain form": _typed_loops,
    "Building a graph: 3 times as fast as oneTBB": lambda run: _times_as_fast(
        3, _large_shapes(run, "graph-build")
    ),
    "Running a graph: 3 times as fast as oneTBB": lambda run: _times_as_fast(
        3, _large_shapes(run, "graph-run")
    ),
    "Dataflow tasks: 8 times as fast as the better OpenMP": lambda run: _times_as_fast(
        8, _large_shapes(run, "dataflow")
    ),
    "A small graph, and nodes of 1 µs: level with the best peer": lambda run: _near_best_peer(
        LOSS, _other_dependencies(run)
    ),
    "Cholesky, tiles of 16: twice as fast as the better OpenMP": lambda run: _times_as_fast(
        2, _named(run, "cholesky-16")
    ),
    "Cholesky, larger tiles: level with the better OpenMP": lambda run: _near_best_peer(
        LOSS, _larger_tiles(run)
    ),
    "Ten million ordered tasks: 1.1 of the peak memory of 100,000": _flat_memory,
    "Pipelines: level with oneTBB; with items of 1 µs twice as fast, or 1.1 of serial/threads": (
        _pipelines
    ),
    "Sort by key: level with vqsort": lambda run: _near_best_peer(LOSS, _sorts(run, "keyed-*")),
    "Sort by key, ten million random numbers: twice as fast as vqsort": lambda run: _times_as_fast(
        2, _sorts(run, "keyed-*-random-1e7")
    ),
    "Typed sort: level with IPS4o": lambda run: _near_best_peer(
        LOSS, _sorts(run, "inlined-*-random-1e7", "ips4o")
    ),
    "Typed sort: 3 times as fast as oneTBB": lambda run: _times_as_fast(
        3, _sorts(run, "inlined-*-random-1e7", "tbb")
    ),
    "skua_sort: 1.1 of the better of oneTBB and Rayon": lambda run: _near_best_peer(
        1.1, _sorts(run, "compared-*") + _sorts(run, "sort-*")
    ),
    "Each way in: 1.25 of the best for its form and compiler": _ways_in,
    "skua.hpp: 1.03 of the plain form": _lambdas,
    "Bad weather: 1.1 of the best peer": lambda run: _near_best_peer(1.1, _bad_weather(run)),
    "Fork/join on 512 threads: 1.25 of the time on 2": _many_workers,
    "Peak memory: no more than oneTBB's": _memory,
    "Real programs: 1.03 of the time of their own threads or of the usual tool": _programs,
    "Overload, advice, self-sizing and idle workers: each within its bound": _bounds,
    "Timing costs at most 3%, and two pools beat one of either size": _sizing_pairs,
}


def judge(run: Run) -> dict[str, list[Finding]]:
    """The findings for each target that the run bears on, worst first."""
    found = {name: sorted(find(run), key=lambda f: -f.strain) for name, find in TARGETS.items()}
    return {name: findings for name, findings in found.items() if findings}
