"""A run's JSON file, as rows that can be selected and compared."""

import json
import math
import statistics
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Json = dict[str, Any]
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

SERIAL = "serial"
FORMS = ("skua", "skua-join", "skua-spawn")
TYPED = "skua-typed"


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

    @property
    def setting(self) -> str:
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        if self.section == "ways":
            return f"{threads}, {self.compiler}"
        return threads if self.weather == "calm" else f"{threads}, {self.weather}"


@dataclass(frozen=True)
class Row:
    heat: Heat
    contestant: str
    outcome: str
    values: tuple[float, ...]  # one for each round; none unless the outcome is "ok"
    round_trips_ns: tuple[float, ...]
    peak_kib: float
    figures: dict[str, float]  # the medians of what it measured besides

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
    rounds: int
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


def best_peer(rows: Iterable[Row]) -> Row | None:
    return best(row for row in rows if row.is_peer)


def named(rows: Iterable[Row], contestant: str) -> Row | None:
    return best(row for row in rows if row.contestant == contestant)


def serial_row(rows: Iterable[Row], workload: Workload) -> Row | None:
    return named((row for row in rows if row.heat.workload == workload), SERIAL)


def _number(value: object) -> float:
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise ValueError(f"{value!r} is not a measurement")
    return value


def _rows(race: Json) -> Iterable[Row]:
    workloads = {
        w["name"]: Workload(w["name"], w["family"], w["summary"], w["unit"], w["higher_is_better"])
        for w in race["workloads"]
    }
    conditions = race.get("section", "field"), race["compiler"].split()[0], race["weather"]
    for result in race["results"]:
        heat = Heat(*conditions, workloads[result["workload"]], int(result["threads"]))
        values = result["values"] if result["outcome"] == "ok" else []
        yield Row(
            heat,
            str(result["contestant"]),
            result["outcome"],
            tuple(map(_number, values)),
            tuple(_number(ns) for ns in result.get("round_trips_ns", []) if ns is not None),
            _number(result.get("peak_kib", 0)),
            {
                str(name): statistics.median(map(_number, rounds))
                for name, rounds in result.get("figures", {}).items()
            },
        )


def _run(document: Json) -> Run:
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
        rounds=max((int(race["rounds"]) for race in races), default=1),
        compilers=list(dict.fromkeys(race["compiler"] for race in races)),
        versions={
            entrant["name"]: entrant["version"]
            for race in races
            for entrant in race["contestants"]
            if entrant["version"]
        },
        rows=[row for race in races for row in _rows(race)],
        timeline=[Span(*span) for span in document.get("timeline", [])],
    )


def load(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise BenchError(f"{path} is not JSON: {error}") from error
    try:
        run = _run(document)
    except KeyError as error:
        raise BenchError(f"{path} is not a benchmark run: it lacks {error}") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise BenchError(f"{path} is not a benchmark run: {error}") from error
    if not run.rows:
        raise BenchError(f"{path} holds no results")
    return run


def merge(runs: list[Run]) -> Run:
    """Later rows replace earlier ones."""
    if len({run.quick for run in runs}) > 1:
        raise BenchError("only some of the runs used --quick, so their sizes differ")
    return Run(
        dates=[date for run in runs for date in run.dates],
        commands=[command for run in runs for command in run.commands],
        machine=runs[-1].machine,
        quick=runs[-1].quick,
        rounds=max(run.rounds for run in runs),
        compilers=list(dict.fromkeys(name for run in runs for name in run.compilers)),
        versions={name: version for run in runs for name, version in run.versions.items()},
        rows=[*{(row.heat, row.contestant): row for run in runs for row in run.rows}.values()],
        timeline=next((run.timeline for run in reversed(runs) if run.timeline), []),
    )
