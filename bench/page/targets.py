"""Skua's speed targets, and the ratios by which a run meets or misses them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from .confidence import Estimate, either, exact, geometric_mean, hardest, times_the_cost
from .results import ARRAYS, TYPED, Row, Run, group, heats, named, ratio, serial_row, widest
from .solvers import RIVALS, Rival, solver_pairs
from .trips import alike
from .words import figure, interval, number

# A smaller gap is a tie, however sure it is.
LOSS = 1.01
MET, TIED, MISSED = VERDICTS = "met", "tied", "missed"


@dataclass(frozen=True)
class Finding:
    case: str
    result: str
    strain: Estimate  # 1 is exactly on the target, and more is a miss

    @property
    def verdict(self) -> str:
        return MISSED if self.strain.low > 1 else TIED if self.strain.straddles(1) else MET


@dataclass(frozen=True)
class Duel:
    """One of Skua's rows, and the peer in its heat against which it does worst."""

    skua: Row
    peer: Row
    behind: Estimate

    @property
    def case(self) -> str:
        return case(self.skua)

    @property
    def is_lost(self) -> bool:
        return self.behind.low > LOSS


def setting(row: Row) -> str:
    return f"{row.heat.setting}, {row.heat.trip} trip" if row.heat.trip else row.heat.setting


def case(row: Row) -> str:
    contestant = "" if row.contestant == "skua" else f", {row.contestant}"
    return f"{row.heat.workload.name}{contestant}, {setting(row)}"


def duels(rows: list[Row]) -> Iterator[Duel]:
    for rivals in heats(rows).values():
        peers = [row for row in rivals if row.is_peer]
        for skua in (row for row in rivals if row.is_skua and peers):
            peer = hardest(skua, peers)
            yield Duel(skua, peer, times_the_cost(skua, peer))


def _worst_first(run: Run) -> list[Duel]:
    """Once for each configuration, in however many sections it is."""
    ranked = sorted(duels(run.rows), key=lambda duel: -duel.behind.value)
    alike_duels = group(ranked, lambda duel: (duel.skua.configuration, duel.skua.heat.trip))
    return [next((d for d in same if d.is_lost), same[0]) for same in alike_duels.values()]


def losses(run: Run) -> list[Duel]:
    return [duel for duel in _worst_first(run) if duel.is_lost]


def ties(run: Run) -> list[Duel]:
    return [duel for duel in _worst_first(run) if duel.behind.straddles(LOSS)]


def _field(run: Run, *families: str) -> list[Row]:
    return [row for row in run.section("field") if row.heat.workload.family in families]


def _at_most(limit: float, row: Row, other: Row, name: str) -> Finding:
    times = times_the_cost(row, other)
    result = f"{interval(times)} of {name} ({figure(row)} against {figure(other)})"
    return Finding(case(row), result, times / limit)


def _share_of_serial(row: Row, serial: Row) -> Estimate:
    return times_the_cost(row, serial) * row.heat.threads


def _near_best_peer(limit: float, rows: list[Row]) -> Iterator[Finding]:
    return (_at_most(limit, duel.skua, duel.peer, duel.peer.contestant) for duel in duels(rows))


def _plain_forms(run: Run) -> Iterator[Finding]:
    rows = _field(run, "fork-fine")
    for duel in duels(widest(rows)):
        if duel.skua.contestant == "skua":
            continue
        result = f"{interval(duel.behind.inverse)} times as fast as {duel.peer.contestant}"
        strain = duel.behind * 2
        if serial := serial_row(rows, duel.skua.heat.workload):
            share = _share_of_serial(duel.skua, serial)
            result = f"{result}; {interval(share)} of serial/threads"
            strain = either(min, strain, share / 1.1)
        yield Finding(duel.case, result, strain)


def _typed_fib(run: Run) -> Iterator[Finding]:
    rows = [r for r in run.section("field") if (r.heat.workload.name, r.heat.threads) == ("fib", 1)]
    skua, serial = named(rows, "skua"), named(rows, "serial")
    if skua and serial:
        yield _at_most(1.4, skua, serial, "serial")


def _all_loops(run: Run) -> Iterator[Finding]:
    """Over the shapes that both finished."""
    pairs = [
        Duel(skua, row, times_the_cost(skua, row))
        for rivals in heats(widest(_field(run, "loop", "loop-memory"))).values()
        if (skua := named(rivals, "skua"))
        for row in rivals
        if row.is_peer and row.values and skua.values
    ]
    for peer, its_duels in group(pairs, lambda duel: duel.peer.contestant).items():
        shapes = group(its_duels, lambda duel: duel.skua.heat.workload).values()
        behind = geometric_mean([geometric_mean([d.behind for d in trips]) for trips in shapes])
        result = f"{interval(behind.inverse)} times as fast over {len(shapes)} shapes"
        yield Finding(peer, result, behind * 1.5)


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
        lead = f"{interval(duel.behind.inverse)} times as fast as {duel.peer.contestant}"
        figures = f"{figure(duel.skua)} against {figure(duel.peer)}"
        yield Finding(duel.case, f"{lead} ({figures})", duel.behind * times)


def _jobs(run: Run, *names: str, without: str = ARRAYS) -> list[Row]:
    return [row for row in _named(run, *names) if row.contestant != without]


def _flat_memory(run: Run) -> Iterator[Finding]:
    for rows in group(_field(run, "run-ahead"), lambda row: row.heat.threads).values():
        by_name = {row.heat.workload.name: row for row in rows if row.is_skua}
        few, many = by_name.get("ordered-1e5"), by_name.get("ordered-1e7")
        if many and not many.values:
            yield Finding(case(many), many.outcome, exact(math.inf))
        elif few and many:
            times = ratio(many.peak_kib, few.peak_kib)
            sizes = f"{number(many.peak_kib / 1024)} MiB against {number(few.peak_kib / 1024)}"
            result = f"{number(times)} of 100,000 tasks ({sizes})"
            yield Finding(case(many), result, exact(times / 1.1))


def _pipelines(run: Run) -> Iterator[Finding]:
    rows = _field(run, "pipeline")
    for duel in duels(rows):
        skua, workload = duel.skua, duel.skua.heat.workload
        finding = _at_most(0.5 if workload.name.endswith("us") else LOSS, skua, duel.peer, "tbb")
        if serial := serial_row(rows, workload):
            share = _share_of_serial(skua, serial)
            result = f"{finding.result}; {interval(share)} of serial/threads"
            strain = either(min, finding.strain, either(max, share / 1.1, duel.behind / LOSS))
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


EMPTY_JOBS = "submit-1p-0us", "submit-8p-0us", "get-1000"
LONGER_JOBS = "submit-1p-1us", "submit-8p-1us", "submit-1p-10us", "submit-8p-10us"


def _ways_in(run: Run) -> Iterator[Finding]:
    for ways in group(run.section("ways"), lambda row: (row.heat, row.form)).values():
        first, *others = sorted(ways, key=lambda row: row.cost)
        yield from (_at_most(1.15, row, first, first.way) for row in others)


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
        at = group(sizes, lambda row: row.heat.threads)
        for many, few in alike(at.get(512, []), at.get(2, [])):
            yield _at_most(1.25, many, few, "2 threads")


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
        yield Finding(case(skua), f"{number(times)} of tbb ({sizes})", exact(times))


def _bad_weather(run: Run) -> list[Row]:
    cpus = run.machine.usable_cpus
    return [r for r in run.section("weather") if r.heat.weather != "calm" or r.heat.threads > cpus]


def _programs(run: Run) -> Iterator[Finding]:
    for duel in duels(run.section("programs")):
        yield _at_most(1.03, duel.skua, duel.peer, duel.peer.contestant)
        for name in duel.skua.figures.keys() & duel.peer.figures.keys():
            times = ratio(duel.skua.figures[name], duel.peer.figures[name])
            yield Finding(
                f"{duel.case}, {name}", f"{number(times)} of theirs", exact(times / 1.005)
            )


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


def _within(bound: float, row: Row) -> Finding:
    workload = row.heat.workload
    result = f"{figure(row)} {workload.unit}, against {bound}"
    return Finding(case(row), result, exact(ratio(row.cost, workload.cost(bound)), row))


def _bounds(run: Run) -> Iterator[Finding]:
    for row in run.rows:
        workload = row.heat.workload
        if (bound := BOUNDS.get((workload.name, None))) is not None:
            yield _within(bound, row)
        for name, value in row.figures.items():
            if (bound := BOUNDS.get((workload.name, name))) is not None:
                result = f"{name}: {number(value)}, against {bound}"
                yield Finding(case(row), result, exact(value / bound, row))


def _sizing_pairs(run: Run) -> Iterator[Finding]:
    rows = {row.heat.workload.name: row for row in run.section("sizing")}
    for name, other, limit in (
        ("timing-on", "timing-off", 1.03),
        ("batch-two-pools", "batch-cpu-pool", 1),
        ("batch-two-pools", "batch-io-pool", 1),
    ):
        if name in rows and other in rows:
            yield _at_most(limit, rows[name], rows[other], other)


def _openmp(run: Run, *globs: str, crowded: bool = False) -> list[Row]:
    """Those with more threads than CPUs, or else the others."""
    return [
        row
        for row in run.section("openmp")
        if any(fnmatchcase(row.heat.workload.name, glob) for glob in globs)
        and (row.heat.threads > run.machine.usable_cpus) == crowded
    ]


def _two_copies(run: Run) -> Iterator[Finding]:
    one, two = ([r for r in _openmp(run, name) if r.is_skua] for name in ("one-copy", "two-copies"))
    for both, alone in alike(two, one):
        if both.heat.threads == alone.heat.threads:
            yield _at_most(2.2, both, alone, "one alone")


OPENMP_TARGETS: dict[str, Callable[[Run], Iterator[Finding]]] = {
    "nearly empty recursive tasks: 10 times as fast as the better runtime": lambda run: (
        _times_as_fast(10, _openmp(run, "fib", "skynet", "tree-1e3"))
    ),
    "recursive tasks that do some work: level with the better runtime": lambda run: _near_best_peer(
        LOSS, _openmp(run, "queens", "uts-*")
    ),
    "tasks with depend: 4 times as fast": lambda run: _times_as_fast(4, _openmp(run, "dataflow-*")),
    "schedule(dynamic) on tiny items: 3 times as fast": lambda run: _times_as_fast(
        3, _openmp(run, "dynamic-items")
    ),
    "an empty region, a barrier and static loops: level": lambda run: _near_best_peer(
        LOSS,
        _openmp(run, "region", "barrier", "floats-*", "stencil", "one-copy")
        + _openmp(run, "region", crowded=True),
    ),
    "an empty region: 1.5 times as fast": lambda run: _times_as_fast(1.5, _openmp(run, "region")),
    "barriers with four threads to a CPU: twice as fast": lambda run: _times_as_fast(
        2, _openmp(run, "barrier", crowded=True)
    ),
    "two copies at once: 2.2 of one alone": _two_copies,
    "one region every 2 ms: 3% of a core": lambda run: (
        _within(3, row) for row in _openmp(run, "sparse") if row.is_skua
    ),
}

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
    "Empty jobs, and batches of futures: 1.3 times as fast as the best peer": lambda run: (
        _times_as_fast(1.3, _jobs(run, *EMPTY_JOBS))
    ),
    "The same in arrays: twice as fast": lambda run: _times_as_fast(
        2, _jobs(run, *EMPTY_JOBS, without="skua")
    ),
    "Jobs of 1 and 10 µs: 1.03 of the best peer": lambda run: _near_best_peer(
        1.03, _jobs(run, *LONGER_JOBS)
    ),
    "A parked worker's start: 1.1 of the best peer": lambda run: _near_best_peer(
        1.1, _named(run, "latency-parked")
    ),
    "Each way in: 1.15 of the best for its form and compiler": _ways_in,
    "skua.hpp: 1.03 of the plain form": _lambdas,
    "Bad weather: 1.1 of the best peer": lambda run: _near_best_peer(1.1, _bad_weather(run)),
    "Fork/join on 512 threads: 1.25 of the time on 2": _many_workers,
    "Peak memory: no more than oneTBB's": _memory,
    "Real programs: 1.03 of the time of their own threads or of the usual tool": _programs,
    "Overload, advice, self-sizing and idle workers: each within its bound": _bounds,
    "Timing costs at most 3%, and two pools beat one of either size": _sizing_pairs,
    **{f"OpenMP programs, {name}": find for name, find in OPENMP_TARGETS.items()},
}


def judge(run: Run) -> dict[str, list[Finding]]:
    """The findings for each target that the run bears on, worst first."""
    found = {
        name: sorted(find(run), key=lambda f: -f.strain.value) for name, find in TARGETS.items()
    }
    return {name: findings for name, findings in found.items() if findings}
