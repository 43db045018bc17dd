"""A run's JSON file, as rows that can be selected and compared."""

import json
import math
import statistics
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Json = dict[str, Any]
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

SERIAL = "serial"
FORMS = ("skua", "skua-join", "skua-spawn")
TYPED = "skua-typed"
ARRAYS = "skua-arrays"
# What one OpenMP program runs on.
OPENMP_RUNTIMES = ("libgomp", "libomp", "skua-omp")
# A longer round trip was a wait for a busy CPU, and says nothing of cache lines.
LONGEST_TRIP_NS = 10_000


class BenchError(Exception):
    """A fault that the user can mend. The message names the cause."""


@dataclass(frozen=True)
class Workload:
    name: str
    family: str
    summary: str
    unit: str
    higher_is_better: bool

    def cost(self, value: float) -> float:
        """The value, turned so that lower is better."""
        return ratio(1, value) if self.higher_is_better else value


class Heat(NamedTuple):
    """The conditions under which contestants meet."""

    section: str
    compiler: str
    weather: str
    workload: Workload
    threads: int
    trip: str = ""  # "fast" or "slow", if it holds only the rounds in that state: see trips.py

    @property
    def conditions(self) -> Hashable:
        """All that bears on a measurement. The section only says where it is shown."""
        return self.compiler, self.weather, self.workload.name, self.threads

    @property
    def setting(self) -> str:
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        if self.section == "ways":
            return f"{threads}, {self.compiler}"
        return threads if self.weather == "calm" else f"{threads}, {self.weather}"


class Round(NamedTuple):
    """One measurement. Those with the same key were taken back to back."""

    key: Hashable
    value: float
    trips_ns: tuple[float, ...] = ()  # of a cache line, before and after
    trip: str = ""  # their state


@dataclass(frozen=True)
class Row:
    heat: Heat
    contestant: str
    outcome: str
    rounds: tuple[Round, ...]  # none unless the outcome is "ok"
    seconds: float  # that a round takes
    peak_kib: float
    figures: dict[str, float]  # the medians of what it measured besides

    @property
    def configuration(self) -> Hashable:
        return self.heat.conditions, self.contestant

    @property
    def values(self) -> list[float]:
        return [one.value for one in self.rounds]

    @property
    def round_trips_ns(self) -> list[float]:
        return [ns for one in self.rounds for ns in one.trips_ns]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def costs(self) -> list[float]:
        return [self.heat.workload.cost(value) for value in self.values] or [math.inf]

    @property
    def cost(self) -> float:
        return self.heat.workload.cost(self.median) if self.values else math.inf

    @property
    def is_skua(self) -> bool:
        return self.contestant.startswith("skua")

    @property
    def is_peer(self) -> bool:
        return not self.is_skua and self.contestant != SERIAL

    @property
    def form(self) -> str:
        """Skua's contestants are named for a form, followed by a way in."""
        return max((form for form in FORMS if self.contestant.startswith(form)), key=len)

    @property
    def way(self) -> str:
        return self.contestant.removeprefix(self.form).lstrip("-") or "shared"


class Span(NamedTuple):
    """An event on a timeline. A steal has no length."""

    kind: str
    thread: str
    start_ms: float
    length_ms: float


@dataclass(frozen=True)
class Machine:
    cpu: str
    usable_cpus: int
    memory_bytes: int
    kernel: str


@dataclass(frozen=True)
class Run:
    dates: list[str]  # one for each file that it was merged from, as are the commands
    commands: list[list[str]]
    machine: Machine
    quick: bool
    compilers: list[str]
    versions: dict[str, str]  # by contestant
    rows: list[Row]
    timeline: list[Span]

    def section(self, name: str) -> list[Row]:
        return [row for row in self.rows if row.heat.section == name]


def ratio(top: float, bottom: float) -> float:
    """Equal figures give 1, even if both are zero or missing (infinite)."""
    if top == bottom:
        return 1
    return top / bottom if bottom else math.inf


def group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def heats(rows: Iterable[Row]) -> dict[Heat, list[Row]]:
    """Serial code has one row for all thread counts, so it is in no heat."""
    return group((row for row in rows if row.contestant != SERIAL), lambda row: row.heat)


def widest(rows: list[Row]) -> list[Row]:
    """The rows with the most threads."""
    most = max((row.heat.threads for row in rows), default=0)
    return [row for row in rows if row.heat.threads == most]


def best(rows: Iterable[Row]) -> Row | None:
    ranked = sorted(rows, key=lambda row: row.cost)
    return ranked[0] if ranked else None


def named(rows: Iterable[Row], contestant: str) -> Row | None:
    return best(row for row in rows if row.contestant == contestant)


def serial_row(rows: Iterable[Row], workload: Workload) -> Row | None:
    return named((row for row in rows if row.heat.workload == workload), SERIAL)


def _number(value: object) -> float:
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise ValueError(f"{value!r} is not a measurement")
    return value


def _rounds(result: Json, race_key: Hashable) -> Iterator[Round]:
    trips = result.get("round_trips_ns", []), result.get("round_trips_after_ns", [])
    for at, value in enumerate(result["values"] if result["outcome"] == "ok" else []):
        around = (_number(ns) for side in trips for ns in side[at : at + 1] if ns is not None)
        possible = tuple(ns for ns in around if ns < LONGEST_TRIP_NS)
        yield Round((race_key, at), _number(value), possible)


def _rows(race: Json, key: Hashable) -> Iterator[Row]:
    workloads = {
        w["name"]: Workload(w["name"], w["family"], w["summary"], w["unit"], w["higher_is_better"])
        for w in race["workloads"]
    }
    conditions = race.get("section", "field"), race["compiler"].split()[0], race["weather"]
    for result in race["results"]:
        rounds = tuple(_rounds(result, key))
        yield Row(
            Heat(*conditions, workloads[result["workload"]], int(result["threads"])),
            str(result["contestant"]),
            result["outcome"],
            rounds,
            _number(result["elapsed_s"]) / max(len(rounds), 1),
            _number(result.get("peak_kib", 0)),
            {
                str(name): statistics.median(map(_number, values))
                for name, values in result.get("figures", {}).items()
            },
        )


def _pool(parts: list[Row]) -> Row:
    """Any mishap of Skua's counts. A peer that is once too slow keeps its finished rounds."""
    finished = [row for row in parts if row.rounds]
    for row in parts:
        if not row.rounds and (row.is_skua or row.outcome == "failed" or not finished):
            return row
    figures = group((item for row in finished for item in row.figures.items()), lambda it: it[0])
    return replace(
        finished[0],
        rounds=tuple(one for row in finished for one in row.rounds),
        seconds=statistics.fmean(row.seconds for row in parts),
        peak_kib=statistics.median(row.peak_kib for row in finished),
        figures={name: statistics.median(v for _, v in items) for name, items in figures.items()},
    )


def _in_each_section(rows: list[Row], by_configuration: dict[Hashable, Row]) -> list[Row]:
    places = {(row.heat.section, row.configuration): row for row in rows}.values()
    return [replace(by_configuration[row.configuration], heat=row.heat) for row in places]


def _pooled(rows: list[Row]) -> list[Row]:
    """A configuration has one figure, from all its rounds in whichever races and sections."""
    parts = group(rows, lambda row: row.configuration)
    return _in_each_section(rows, {key: _pool(its_parts) for key, its_parts in parts.items()})


def parse(document: Json, source: str) -> Run:
    races = document.get("races", [document])  # skua-bench's own file is a run of one race
    hardware = document["hardware"]
    return Run(
        dates=[str(document["date"])],
        commands=[[str(word) for word in document["command"]]],
        machine=Machine(
            hardware["cpu"] or hardware["architecture"],
            int(hardware["usable_cpus"]),
            int(hardware["memory_bytes"]),
            hardware["kernel"],
        ),
        quick=document["quick"],
        compilers=list(dict.fromkeys(race["compiler"] for race in races)),
        versions={
            entrant["name"]: entrant["version"]
            for race in races
            for entrant in race["contestants"]
            if entrant["version"]
        },
        rows=_pooled([row for at, race in enumerate(races) for row in _rows(race, (source, at))]),
        timeline=[Span(*span) for span in document.get("timeline", [])],
    )


def load(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise BenchError(f"{path} is not JSON: {error}") from error
    try:
        run = parse(document, str(path))
    except KeyError as error:
        raise BenchError(f"{path} is not a benchmark run: it lacks {error}") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise BenchError(f"{path} is not a benchmark run: {error}") from error
    if not run.rows:
        raise BenchError(f"{path} holds no results")
    return run


def merge(runs: list[Run]) -> Run:
    """Later rows replace earlier ones, in every section that shows them."""
    if len({run.quick for run in runs}) > 1:
        raise BenchError("only some of the runs used --quick, so their sizes differ")
    rows = [row for run in runs for row in run.rows]
    return Run(
        dates=[date for run in runs for date in run.dates],
        commands=[command for run in runs for command in run.commands],
        machine=runs[-1].machine,
        quick=runs[-1].quick,
        compilers=list(dict.fromkeys(name for run in runs for name in run.compilers)),
        versions={name: version for run in runs for name, version in run.versions.items()},
        rows=_in_each_section(rows, {row.configuration: row for row in rows}),
        timeline=next((run.timeline for run in reversed(runs) if run.timeline), []),
    )
