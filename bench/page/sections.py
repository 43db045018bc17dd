"""What a full run measures, and running it: a series of races, gathered into one file."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .repeats import Repeater
from .results import (
    ARRAYS,
    FORMS,
    OPENMP_RUNTIMES,
    SERIAL,
    TYPED,
    BenchError,
    Json,
    Row,
    Run,
    Span,
    parse,
)

# A run that names workloads, contestants or threads has only the first of these by default.
GENERAL_SECTIONS = "field", "openmp", "grain", "solvers"
SECTIONS = *GENERAL_SECTIONS, "ways", "weather", "programs", "sizing", "counts"
USUAL_SORTS = """
    keyed-*-random-1e[37] keyed-u64-*-1e6 keyed-16b-*-1e6 inlined-*-random-1e7
    compared-8b-random-1e6 compared-72b-r*-1e6 compared-72b-sorted-1e6 compared-512b-random-1e6
"""


@dataclass(frozen=True)
class Race:
    """One call of skua-bench. In the lists of globs, the last match decides and ! leaves out."""

    section: str
    workloads: tuple[str, ...]  # matched against FAMILY/NAME
    contestants: tuple[str, ...]
    threads: tuple[int, ...]  # none for skua-bench's sweep
    time_limit_s: int
    weather: str = "calm"
    compiler: str = "gcc"


@dataclass(frozen=True)
class Request:
    """What the user asked for. An empty list narrows nothing."""

    sections: list[str]
    workloads: list[str]
    contestants: list[str]
    threads: list[int]
    most_rounds: int
    minutes: float  # after which no row is repeated
    quick: bool


def _any_family(names: str) -> tuple[str, ...]:
    return tuple(f"*/{name}" for name in names.split())


def plan(cpus: int, every_size: bool) -> list[Race]:
    not_launched = tuple(f"!{name}" for name in OPENMP_RUNTIMES)
    everyone = ("*", "!skua-*", *not_launched, *FORMS)
    forms = ("skua*", f"!{TYPED}", f"!{ARRAYS}", *not_launched)
    constructs = _any_family("fib skynet tree-1e3 queens uts-t3 floats-16k stencil sparse")
    constructs += ("openmp/*", "dataflow/dataflow-*", "!*/*-small", "!*/*-1us")
    # These add minutes, and lie on the line between their neighbours.
    spare_sizes = ("!*/reduce-1e[468]", "!*/scan-1e[468]", "!*/sort-*", "*/sort-*-1e5")
    sizes = () if every_size else (*spare_sizes, "*/sort-random-1e[37]")
    sorts = ("sort/*",) if every_size else tuple(f"sort/{name}" for name in USUAL_SORTS.split())
    ways = _any_family("fib queens skynet tree-1e3 floats-1k stencil submit-1p-0us")
    ways += _any_family("reduce-1e5 group-1m")
    exposed = _any_family("fib uts-t3 stencil skew-random submit-1p-1us latency-parked")
    loops = ("omp-*-static", "omp-llvm-dynamic")
    strongest = ("skua", "skua-join", "tbb", "rayon*", *loops, "mutex", "ck-ring", "glib")
    # Around the formula's size, for the jobs that wait ten times as long as they compute.
    multiples = 0.25, 0.5, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 2, 3
    pool_sizes = tuple(dict.fromkeys(math.ceil(11 * cpus * times - 0.25) for times in multiples))
    apart: tuple[str, ...]
    apart = "!fork-fine/*", "!sweep/*", "!solver/*", "!program/*", "!run-ahead/*", "!sort/*"
    selection = _any_family("filter-* find-* histogram-*")
    apart += tuple(f"!{glob}" for glob in selection)
    selection += () if every_size else ("!*/*-1e[468]",)
    selectors = (SERIAL, "skua", TYPED, "tbb", "rayon*", "omp-*-static", "omp-*-dynamic")
    return [
        Race("field", ("fork-fine/*",), everyone, (), 5),
        Race("field", ("*", *apart, *sizes), (*everyone, TYPED, ARRAYS), (cpus,), 8),
        Race("field", selection, selectors, (cpus,), 8),
        Race("field", sorts, (*everyone, "!serial"), (cpus,), 60),
        Race("field", ("run-ahead/*",), everyone, (cpus,), 30),
        Race("openmp", constructs, OPENMP_RUNTIMES, (cpus,), 10),
        Race("openmp", ("*/region", "*/barrier"), OPENMP_RUNTIMES, (4 * cpus,), 10),
        Race("grain", ("sweep/*",), (*everyone, "!omp-*-guided", "!omp-*-dynamic"), (cpus,), 3),
        Race("solvers", ("solver/*",), (SERIAL, "skua", TYPED, "omp-*-*", "tbb"), (cpus,), 5),
        Race("solvers", ("solver/*",), ("skua", *loops), (cpus,), 3, weather="neighbour"),
        Race("ways", ways, forms, (cpus,), 5),
        Race("ways", ways, forms, (cpus,), 5, compiler="clang"),
        Race("weather", exposed, strongest, (2, 16, 64, 512), 3),
        Race("weather", exposed, strongest, (cpus,), 3, weather="neighbour"),
        Race("weather", exposed, strongest, (cpus,), 3, weather="one-cpu"),
        Race("programs", ("program/*",), ("*",), (cpus,), 30),
        Race("sizing", ("*/size-arrivals",), ("*",), pool_sizes, 60),
        Race("sizing", ("*/size-backlog",), ("*",), (11 * cpus,), 60),
        Race("sizing", ("*/size-compute",), ("*",), (cpus, cpus + 1), 60),
        Race("sizing", ("sizing/*", "timers/*", "search/*"), ("*",), (cpus,), 60),
        Race("counts", ("counts/*",), ("*",), tuple(2**power for power in range(1, 10)), 20),
    ]


def _matches(name: str, globs: Iterable[str]) -> bool:
    matching = [glob for glob in globs if fnmatchcase(name, glob.removeprefix("!"))]
    return bool(matching) and not matching[-1].startswith("!")


def _check_names(what: str, globs: list[str], entries: list[Json]) -> None:
    for glob in globs:
        if not any(fnmatchcase(entry["name"], glob.removeprefix("!")) for entry in entries):
            raise BenchError(f"no {what} matches '{glob}'; skua-bench --list shows them")


def _arguments(race: Race, request: Request, catalogue: Json) -> list[str]:
    """For skua-bench. Empty if the request leaves nothing of the race."""
    threads = request.threads or race.threads
    most_threads = max(threads, default=catalogue["hardware"]["usable_cpus"])
    entries = [
        (workload["name"], contestant)
        for workload in catalogue["workloads"]
        if _matches(f"{workload['family']}/{workload['name']}", race.workloads)
        and _matches(workload["name"], request.workloads or ["*"])
        and workload["min_threads"] <= most_threads
        for contestant in workload["contestants"]
        if _matches(contestant, race.contestants)
        and _matches(contestant, request.contestants or ["*"])
    ]
    if not entries:
        return []
    return _options(race, request, entries, threads)


def _options(
    race: Race, request: Request, entries: list[tuple[str, str]], threads: Iterable[int]
) -> list[str]:
    workloads, contestants = (",".join(dict.fromkeys(n)) for n in zip(*entries, strict=True))
    return [
        f"--workload={workloads}",
        f"--contestant={contestants}",
        f"--weather={race.weather}",
        *(f"--threads={count}" for count in threads),
        "--quick" if request.quick else f"--time-limit={race.time_limit_s}",
    ]


def _call(program: Path, arguments: list[str], silent: bool = False) -> tuple[Json, bool]:
    """The program's JSON, and whether all its results were right."""
    with tempfile.NamedTemporaryFile() as file:
        command = [str(program), *arguments, "--json", file.name]
        status = subprocess.run(command, stdout=subprocess.DEVNULL if silent else None).returncode
        text = Path(file.name).read_text()
    if not text:
        raise BenchError(f"{program} ended with status {status} and no results")
    return json.loads(text), status == 0


def _add_versions(race: Json) -> None:
    """Some peers tell the build no version, but their Debian package has one."""
    for entrant in race["contestants"]:
        if not entrant["version"] and entrant["name"] != SERIAL and shutil.which("dpkg-query"):
            query = ["dpkg-query", "--show", "--showformat=${Version}"]
            answer = subprocess.run([*query, entrant["needs"]], capture_output=True, text=True)
            entrant["version"] = answer.stdout.rpartition(":")[2] or None  # without its epoch


def _record_timeline(lab: Path) -> list[Span]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        traced = os.environ | {"SKUA_TRACE": str(trace)}
        subprocess.run([lab, "timeline", "2"], env=traced, stdout=subprocess.DEVNULL, check=True)
        events = json.loads(trace.read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    return [
        Span(
            event["name" if event["cat"] == "team" else "cat"],
            names[event["tid"]],
            event["ts"] / 1000,
            event.get("dur", 0) / 1000,
        )
        for event in events
        if "ts" in event
    ]


@dataclass
class Meeting:
    """The races of a run, and the document that gathers their results."""

    request: Request
    folders: dict[str, Path]  # by compiler
    document: Json
    output: Path
    all_right: bool = True
    first_races: dict[tuple[str, Hashable], Race] = field(default_factory=dict)

    def hold(self, race: Race, arguments: list[str], rounds: int, silent: bool) -> Json:
        program = self.folders[race.compiler] / "bench/skua-bench"
        report, right = _call(program, [*arguments, f"--rounds={rounds}"], silent)
        self.all_right &= right
        report["section"] = race.section
        self.document["races"].append(report)
        return report

    def open(self, race: Race, arguments: list[str]) -> None:
        """One round of every row."""
        start = time.monotonic()
        report = self.hold(race, arguments, 1, silent=False)
        _add_versions(report)
        for row in parse(report, "").rows:
            self.first_races[row.heat.section, row.heat.conditions] = race
        self.save()
        print(f"{race.section}: this race took {time.monotonic() - start:.0f} s", file=sys.stderr)

    def repeat(self, rows: list[Row], rounds: int) -> None:
        race = self.first_races[rows[0].heat.section, rows[0].heat.conditions]
        entries = [(row.heat.workload.name, row.contestant) for row in rows]
        threads = sorted({row.heat.threads for row in rows if row.contestant != SERIAL}) or [1]
        self.hold(race, _options(race, self.request, entries, threads), rounds, silent=True)

    def last_trips_ns(self) -> list[float]:
        """A visit's first row is measured last, as its second round runs backwards."""
        trips = self.document["races"][-1]["results"][0].get("round_trips_after_ns", [])
        return [ns for ns in trips[-1:] if ns is not None]

    def save(self) -> None:
        self.output.write_text(json.dumps(self.document))

    def results(self) -> Run:
        self.save()
        return parse(self.document, "")


def run_sections(
    request: Request, build: Callable[[str], Path], command: list[str], output: Path
) -> bool:
    """`build` gives a compiler's build folder. True if every result was right."""
    folders = {"gcc": build("gcc")}
    catalogue, _ = _call(folders["gcc"] / "bench/skua-bench", ["--list"], silent=True)
    _check_names("workload", request.workloads, catalogue["workloads"])
    _check_names("contestant", request.contestants, catalogue["contestants"])
    for entrant in catalogue["contestants"]:
        if not entrant["present"]:
            print(f"skipping {entrant['name']}, which needs {entrant['needs']}", file=sys.stderr)

    races = [
        (race, arguments)
        for race in plan(catalogue["hardware"]["usable_cpus"], bool(request.workloads))
        if race.section in request.sections and (arguments := _arguments(race, request, catalogue))
    ]
    if not races:
        raise BenchError("nothing to run: in these sections, no such contestant enters such work")
    if any(race.compiler == "clang" for race, _ in races):
        folders["clang"] = build("clang")
    if folders.get("clang") == folders["gcc"]:
        races = [(race, arguments) for race, arguments in races if race.compiler == "gcc"]

    document = {key: catalogue[key] for key in ("date", "hardware")}
    document |= {"command": command, "quick": request.quick, "races": []}
    output.touch()  # so that a bad path does not cost a race
    meeting = Meeting(request, folders, document, output)
    deadline = time.monotonic() + 60 * request.minutes
    try:
        for race, arguments in races:
            meeting.open(race, arguments)
        if any(w["name"] == "timeline" for race in document["races"] for w in race["workloads"]):
            document["timeline"] = _record_timeline(folders["gcc"] / "bench/run-skua-lab")
        callbacks = meeting.results, meeting.repeat, meeting.last_trips_ns
        Repeater(*callbacks, request.most_rounds, deadline).run()
    finally:
        if document["races"]:
            meeting.save()  # an interrupted run keeps its finished races
    return meeting.all_right
