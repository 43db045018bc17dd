"""benchmarks.md, from one run. A part for which the run has no rows is left out."""

import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from .charts import write_charts
from .confidence import CONFIDENCE, hardest, times_the_cost
from .grain import break_even, sweeps
from .headlines import HEADLINES, headline_heats
from .results import Heat, Row, Run, group, heats, named, ratio, serial_row, widest
from .solvers import RIVALS, solver_pairs
from .summary import round_trips
from .targets import LOSS, VERDICTS, Duel, duels, judge, losses, memory_pairs, setting, ties
from .trips import STATES
from .words import RUNTIMES, by_runtime, figure, in_order, interval, number, runtime, unit

# Each part's title, its families of workloads, and what a reader needs in order to read its table.
FAMILIES = {
    "Fine-grained fork/join": (
        ("fork-fine",),
        "These recursions spawn at every call, with no cut-off, so they show what a task costs. "
        "*Skua* uses typed tasks, and its other columns use `skua_join` and `skua_spawn`.",
    ),
    "Coarse fork/join": (
        ("fork-coarse",),
        "These recursions have large tasks or wait for memory, so a spawn's cost matters less.",
    ),
    "Loops": (
        ("loop", "loop-memory"),
        "Each figure is the time of one loop. The items of `floats` all cost the same, while "
        "`skew`, `triangular`, `spmv` and `mandelbrot` test how uneven work is balanced.",
    ),
    "Algorithms": (("algorithm",), "The number in each name is the count of elements or tasks."),
    "Sorting": (
        ("sort",),
        "Each name gives the kind of sort, the element, the input and the count. vqsort uses one "
        "thread. Only Skua's sorts and Rayon's are stable.",
    ),
    "Graphs": (
        ("graph",),
        "The nodes are nearly empty, except in `1us`, so these rows show what a node and its edges "
        "cost. The `build` rows include whatever the first run takes beyond the second. `small` "
        "runs a graph of 64 nodes over and over. oneTBB uses its flow graph.",
    ),
    "Dataflow tasks": (
        ("dataflow",),
        "One thread spawns the same shapes as tasks that name what they read and write, which in "
        "OpenMP is `depend`. `cholesky` factorises a matrix of order 2,048 with a task for each "
        "call of OpenBLAS, and its number is the side of a tile.",
    ),
    "Streams": (
        ("stream",),
        "Each figure is the time for one item. A name gives the work in an item, and how many "
        "items each thread may have in flight.",
    ),
    "Pipelines": (
        ("pipeline",),
        "Each figure is the time for one item. A name says which stages have most of the work, "
        "and how much there is in an item. The reader and the writer are serial.",
    ),
    "Jobs": (
        ("jobs", "latency"),
        "A `submit` row's name gives the number of producers and the length of a job. The "
        "`latency` rows time a job from submit to start, with workers that are awake or asleep.",
    ),
    "Mixed work": (
        ("mixed",),
        "In these rows jobs, loops and tasks compete, or several callers or pools share the CPUs.",
    ),
    "The cost of idling": (
        ("idle",),
        "`sparse` runs a short loop every 2 ms, so it shows how much CPU time idle workers burn.",
    ),
}
# Their rows report the version of this project, which says nothing about them.
UNVERSIONED = RUNTIMES["own-threads"], RUNTIMES["tools"]
DRAWN = "size-arrivals", "timeline"
# A tie is listed if Skua may well be this far behind.
OPEN_TIE = 1.05


def prose(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def plain(text: str) -> str:
    """Text from the run, which must not turn into markup."""
    return re.sub(r"([\\`*<\[|])", r"\\\1", " ".join(text.split()))


def table(heads: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rules = ["---" if place < text_columns else "---:" for place in range(len(heads))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, rules, *rows))


def measure(heat: Heat) -> str:
    arrow = " ↑" if heat.workload.higher_is_better else ""
    return plain(f"{heat.workload.name}, {unit(heat.workload)}{arrow}")


def cell(row: Row | None, rivals: Iterable[Row] = ()) -> str:
    """Bold if Skua is behind the best of its rivals, and marked if it is tied."""
    if not row:
        return ""
    text = plain(figure(row))
    peers = [rival for rival in rivals if rival.is_peer]
    if not (row.is_skua and peers):
        return text
    behind = times_the_cost(row, hardest(row, peers))
    return f"**{text}**" if behind.low > LOSS else "≈ " * behind.straddles(LOSS) + text


def trip(rows: Iterable[Row]) -> str:
    """The states of the round trip in which these were measured. Empty if it had only one."""
    states = {one.trip for row in rows for one in row.rounds}.intersection(STATES)
    return "both" if len(states) > 1 else "".join(states)


def race_table(rows: list[Row]) -> str:
    """A line for each heat, and a column for each runtime."""
    columns = in_order(runtime(row.contestant) for row in rows)
    varied, has_trips = len({heat.setting for heat in heats(rows)}) > 1, bool(trip(rows))
    lines = []
    for workload, its_heats in group(heats(rows).items(), lambda item: item[0].workload).items():
        serial = [row for row in [serial_row(rows, workload)] if row]
        for place, (heat, rivals) in enumerate(its_heats):
            entered = by_runtime(rivals + (serial if place == 0 else []))
            label = [measure(heat) if place == 0 else ""] + [plain(heat.setting)] * varied
            label += [trip(rivals)] * has_trips
            lines.append(label + [cell(entered.get(name), rivals) for name in columns])
    heads = ["Workload"] + ["On"] * varied + ["Trip"] * has_trips
    return table([*heads, *map(plain, columns)], lines, len(heads))


def introduction(run: Run) -> Iterator[str]:
    yield "<!-- Written by `scripts/bench page`. To change the text, edit bench/page. -->"
    yield "# Benchmarks"
    yield prose(
        "This page compares Skua with serial code, with a mutex pool, and with the runtimes that "
        "Debian packages, which it calls *peers*. Every contestant gets the same work and the same "
        "number of threads, each measurement has a process of its own, and every result is "
        "checked. [Benchmarking](internals/benchmarking.md) gives the method in full, describes "
        "each [workload](internals/benchmarking.md#workloads), and shows how to measure your own "
        "machine."
    )
    if run.quick:
        yield "**This run used tiny sizes, to check results: its figures mean nothing.**"


def headline_table(run: Run, section: str) -> Iterator[str]:
    lines = []
    for name, its_heats in headline_heats(run, section).items():
        for rivals in its_heats:
            heat = rivals[0].heat
            ours = named(rivals, "skua") or named(rivals, "skua-omp")
            title = f"{HEADLINES[section][name]}, {unit(heat.workload)}"
            lines += [
                [
                    plain(title + " ↑" * heat.workload.higher_is_better),
                    heat.trip,
                    plain(f"{runtime(duel.peer.contestant)}, {figure(duel.peer)}"),
                    cell(ours, rivals),
                    plain(interval(duel.behind.inverse)),
                ]
                for duel in duels(rivals)
                if duel.skua is ours
            ]
    if lines:
        yield table(["Work", "Trip", "Best peer", "Skua", "Times better"], lines, 2)


def headlines(run: Run, drawn: set[str]) -> Iterator[str]:
    cores = f"on {run.machine.usable_cpus} real cores"
    if "headline" in drawn:
        yield f"## Programs written for Skua, {cores}"
        yield "![Skua and the best peers on six workloads](images/bench-headline.svg)"
        yield from headline_table(run, "field")
    if "openmp" in drawn:
        yield f"## Unchanged OpenMP programs, {cores}"
        yield "![One OpenMP binary on Skua, libgomp and libomp](images/bench-openmp.svg)"
        yield from headline_table(run, "openmp")
    yield "Nothing on this page is simulated. [Many cores](scaling.md) has the figures that are."


def conditions(run: Run) -> Iterator[str]:
    machine = run.machine
    peers = {runtime(row.contestant): run.versions.get(row.contestant) for row in run.rows}
    peers = {
        name: version
        for name, version in peers.items()
        if not name.startswith("Skua,") and name not in UNVERSIONED
    }
    commands = (
        shlex.join(Path(word).name if word.startswith("/") else word for word in command)
        for command in run.commands
    )
    facts = {
        "Machine": f"{machine.usable_cpus} CPUs of {machine.cpu}, "
        f"{machine.memory_bytes / 2**30:.0f} GiB, Linux {machine.kernel}",
        "Compilers": ", ".join(run.compilers),
        "Versions": ", ".join(f"{name} {peers[name]}" for name in in_order(peers) if peers[name]),
        "Command": "; ".join(commands),
        "Date": ", ".join(dict.fromkeys(date[:10] for date in run.dates)),
    }
    yield "## Figures"
    yield table(["", ""], ([name, plain(fact)] for name, fact in facts.items() if fact), 2)
    yield prose(
        f"Each figure is the median of its rounds, on {machine.usable_cpus} threads unless it says "
        "otherwise. Less is better, except in rows with ↑. OpenMP is shown with its best schedule "
        "for each row. A row that is far from any verdict may have one round, and one in doubt has "
        f"up to {max(len(row.rounds) for row in run.rows)}."
    )
    yield prose(
        "A ratio is taken within each round, so it can differ a little from the ratio of two "
        f"medians. Brackets give its {CONFIDENCE} confidence interval. Skua's figure is bold if "
        "all of that is more than 1% behind the best peer. ≈ marks a tie: a gap inside the noise."
    )
    advice = (
        "*Trip* says in which state a row was measured, and a row that differs between them has a "
        "line for each."
        if trip(run.rows)
        else "Work that moves data between cores speeds up and slows down with it."
    )
    yield prose(f"{round_trips(run)} {advice}")


def targets(run: Run) -> Iterator[str]:
    lines = [
        [name, plain(f"{found[0].case}: {found[0].result}")]
        + [str(sum(finding.verdict == verdict for finding in found) or "") for verdict in VERDICTS]
        for name, found in judge(run).items()
    ]
    if lines:
        yield "## Targets"
        yield prose(
            'These are the goals that Skua sets itself. A target of "1.1 of" a peer allows at most '
            "1.1 times that peer's time or memory. The last columns count the cases. One is tied "
            "if the target lies inside its confidence interval."
        )
        yield table(["Target", "Worst case", *(v.capitalize() for v in VERDICTS)], lines, 2)


def families(run: Run) -> Iterator[str]:
    for title, (members, explanation) in FAMILIES.items():
        rows = [row for row in run.section("field") if row.heat.workload.family in members]
        if heats(rows):
            yield f"## {title}"
            yield prose(explanation)
            yield race_table(rows)


def run_ahead(run: Run) -> Iterator[str]:
    if rows := [row for row in run.section("field") if row.heat.workload.family == "run-ahead"]:
        yield "## A spawner that runs ahead"
        yield prose(
            "One loop spawns dataflow tasks of about 500 ns, each of which writes a new key. It "
            "could spawn them faster than they run, so the peak memory shows whether they pile up."
        )
        lines = (
            [measure(row.heat), plain(setting(row)), cell(row), number(row.peak_kib / 1024)]
            for row in rows
        )
        yield table(["Workload", "On", "Skua", "Peak MiB"], lines, 2)


def openmp(run: Run) -> Iterator[str]:
    if rows := run.section("openmp"):
        yield "## One OpenMP binary on three runtimes"
        yield prose(
            "GCC builds one program, which then runs on its own libgomp, on LLVM's libomp and on "
            "[Skua's](openmp.md), with default settings. The recursions make a task at every call, "
            "and `dataflow` uses `depend`. `floats`, `stencil` and `one-copy` are static loops. "
            "`two-copies` is `one-copy` in two processes at once, and `sparse` is the CPU time of "
            "one region every 2 ms."
        )
        yield race_table(rows)


def time_over(skua: Row, other: Row, limit: float) -> str:
    if not skua.values:
        return f"**{plain(skua.outcome)}**"
    times = times_the_cost(skua, other)
    text = "< 0.01" if times.value < 0.01 else "≈ " * times.straddles(limit) + f"{times.value:.2f}"
    return f"**{text}**" if times.low > limit else plain(text) if other.values else "-"


def fast_and_slow(by_trip: dict[str, str]) -> str:
    return " / ".join(by_trip[state] for state in sorted(by_trip))


def solvers(run: Run) -> Iterator[str]:
    columns: dict[str, dict[str, dict[str, str]]] = {}  # by heading, size and trip
    for rival in RIVALS:
        for skua, other in sorted(solver_pairs(run, rival), key=lambda two: two[0].heat.threads):
            solver, _, size = skua.heat.workload.name.rpartition("-")
            column = columns.setdefault(f"{solver}, {rival.heading}", {})
            column.setdefault(size, {})[skua.heat.trip] = time_over(skua, other, rival.limit)
    if not columns:
        return
    yield "## Solvers"
    yield prose(
        "A solver runs thousands of short loops and sums over the same grid: `cg` is conjugate "
        "gradient, `jacobi` a stencil with a residual, and `search` goes level by level. Each "
        "figure is Skua's time over a rival's. In the *calm* columns that is the better of serial "
        "code and the best OpenMP schedule. In the others a busy neighbour process competes, and "
        "the rival is *GCC*'s or *LLVM*'s OpenMP. Bold misses the target, ≈ ties with it, and "
        "a dash means that only Skua finished in time. Two figures are for a fast and a slow trip."
    )
    sizes = dict.fromkeys(size for column in columns.values() for size in column)
    lines = (
        [plain(size), *(fast_and_slow(c.get(size, {})) for c in columns.values())] for size in sizes
    )
    yield table(["Cells", *map(plain, columns)], lines)


def task_sizes(run: Run) -> Iterator[str]:
    if not (shapes := sweeps(run)):
        return
    yield "## The smallest useful task"
    yield "![Speed-up over serial code, by task size](images/bench-grain.svg)"
    yield prose(
        "The table gives the task size from which each runtime beats serial code, interpolated "
        "between the sizes that were measured."
    )
    lines = (
        [plain(name)] + [break_even(s.curves[name]) if name in s.curves else "" for s in shapes]
        for name in in_order(name for sweep in shapes for name in sweep.curves)
    )
    yield table(["Runtime", *(plain(sweep.title) for sweep in shapes)], lines)


def ways_in(run: Run) -> Iterator[str]:
    if not (rows := widest(run.section("ways"))):
        return
    ways = list(dict.fromkeys(row.way for row in rows))
    has_trips = bool(trip(rows))
    lines = []
    for its_rows in group(rows, lambda row: row.heat.workload).values():
        forms = group(its_rows, lambda row: (row.form, row.heat.compiler, row.heat.trip))
        for place, ((form, compiler, _), entered) in enumerate(sorted(forms.items())):
            at = {row.way: row for row in entered}
            label = [measure(entered[0].heat) if place == 0 else "", form, plain(compiler)]
            lines.append(label + [trip(entered)] * has_trips + [cell(at.get(way)) for way in ways])
    yield "## Ways in which Skua is linked and called"
    yield prose(
        "Speed should not depend on how a program reaches Skua, so these rows repeat the same work "
        "with each compiler and in [each way](internals/benchmarking.md#ways-in)."
    )
    heads = ["Workload", "Form", "Compiler"] + ["Trip"] * has_trips
    yield table([*heads, *map(plain, ways)], lines, len(heads))


def bad_weather(run: Run) -> Iterator[str]:
    if rows := run.section("weather"):
        yield "## Bad weather: more threads than free CPUs"
        yield prose(
            "These rows compare Skua with the strongest peers when there are more threads than "
            "CPUs, when a busy *neighbour* process competes, and when all threads share *one-cpu*."
        )
        yield race_table(rows)


def memory(run: Run) -> Iterator[str]:
    pairs = group(memory_pairs(run), lambda pair: pair[0].heat.workload.family)
    worst = [
        max(p, key=lambda two: ratio(two[0].peak_kib, two[1].peak_kib)) for p in pairs.values()
    ]
    if worst:
        yield "## Peak memory"
        yield prose(
            "Each figure is the peak size of the whole process, in MiB. From each family of "
            "workloads, the table shows the one in which Skua compares worst."
        )
        lines = (
            [plain(skua.heat.workload.name), *(number(row.peak_kib / 1024) for row in (tbb, skua))]
            for skua, tbb in worst
        )
        yield table(["Workload", "oneTBB", "Skua"], lines)


def figure_list(rows: list[Row]) -> str:
    """For rows that have no peer, but further figures."""
    lines = (
        [
            plain(row.heat.workload.summary),
            plain(f"{row.heat.workload.name}, {row.heat.setting}"),
            plain(f"{figure(row)} {unit(row.heat.workload)}"),
            plain("; ".join(f"{name}: {number(value)}" for name, value in row.figures.items())),
            number(row.peak_kib / 1024),
        ]
        for row in rows
    )
    return table(["Work", "Row", "Result", "Besides", "Peak MiB"], lines, 4)


def programs(run: Run) -> Iterator[str]:
    if rows := run.section("programs"):
        yield "## Real programs"
        yield prose(
            "These rows compare the [examples](../examples/README.md) with the usual tools, and "
            "FFTW and libjxl [on Skua](adapters.md) with the same libraries on their own threads."
        )
        yield race_table(rows)


def sizing(run: Run) -> Iterator[str]:
    if not (rows := run.section("sizing")):
        return
    yield "## Sizing and timers"
    yield prose(
        "These rows test the advice in [Size a pool](sizing.md), and show what timing, idle "
        "workers and timers cost. The jobs that block wait 50 ms and compute 5 ms. The `search` "
        "rows compare ways to [stop a search](recursion.md#stop-a-search)."
    )
    if any(row.heat.workload.name == "size-arrivals" and row.values for row in rows):
        yield "![Throughput and p99 latency against pool size](images/bench-sizes.svg)"
    if listed := [row for row in rows if row.heat.workload.name not in DRAWN]:
        yield figure_list(listed)


def counts(run: Run) -> Iterator[str]:
    if not (counted := [row for row in run.section("counts") if row.values]):
        return
    yield "## Many workers, by count"
    yield "![Steals, wake-ups and system calls, by number of workers](images/bench-counts.svg)"
    yield prose(
        f"Timings on {run.machine.usable_cpus} CPUs cannot show how a larger machine would do, so "
        "these rows count events per million tasks, loops or jobs as workers are added. "
        "[Many cores](scaling.md) has simulated timings."
    )
    lines = (
        [measure(row.heat) if row is rows[0] else "", str(row.heat.threads), figure(row)]
        + [number(value) for value in row.figures.values()]
        for rows in group(counted, lambda row: row.heat.workload).values()
        for row in (rows[0], rows[len(rows) // 2], rows[-1])
    )
    yield table(["Load", "Workers", "For each", *map(plain, counted[0].figures)], lines)


def duel_table(listed: list[Duel]) -> str:
    lines = (
        [
            measure(duel.skua.heat),
            plain(setting(duel.skua)),
            plain(f"{duel.skua.contestant} {figure(duel.skua)}"),
            plain(f"{duel.peer.contestant} {figure(duel.peer)}"),
            plain(interval(duel.behind)),
            str(duel.behind.rounds),
        ]
        for duel in listed
    )
    return table(["Workload", "On", "Skua", "Best peer", "Times behind", "Rounds"], lines, 4)


def lost_rows(run: Run) -> Iterator[str]:
    yield "## Where Skua loses"
    if lost := losses(run):
        yield prose(
            "This table lists every row in which Skua is more than 1% behind the best peer, beyond "
            "the noise, worst first."
        )
        yield duel_table(lost)
    else:
        yield "In no row of this run is Skua more than 1% behind a peer, beyond the noise."
    tied = ties(run)
    if undecided := [duel for duel in tied if duel.behind.value > OPEN_TIE]:
        yield prose(
            f"Of the {len(tied)} ties, these lean more than 5% against Skua. They were too noisy "
            "to decide in the time that the run had."
        )
        yield duel_table(undecided)


def measured_separately(_: Run) -> Iterator[str]:
    yield "## Measured separately"
    yield (
        "These figures need special builds, or peers that Debian does not package, so "
        "`scripts/bench` does not measure them again. The peers ran on two threads, in the same "
        "run as Skua."
    )
    lines = [
        [
            "A plain `fib` task that is not declared `static inline`, under GCC",
            "Time, against the same task declared so",
            "1.8",
        ],
        [
            "A typed `fib` in a shared library, on musl and x86-64",
            "Instructions by Callgrind's count, against the same code in the program",
            "1.6",
        ],
        ["The same, compiled with GCC's `-mtls-dialect=gnu2`", "The same", "1.04"],
        [
            "Building the four large graphs",
            "Time of Taskflow 4.1, the best of three ways, against Skua's",
            "1.9 to 2.3",
        ],
        ["Running them", "The same", "3.8 to 27"],
        ["Running the graph with nodes of 1 µs", "The same", "1.07"],
        [
            "Sorting 10^7 random numbers by key",
            "Time of the better of ParlayLib's integer sort and vqsort, against Skua's",
            "1.8 to 2.2",
        ],
        ["The same for records of 16 and of 72 bytes", "The same", "1.4 and 4.1"],
        [
            "A typed `fib`, under GCC 12 and Clang 19",
            "Time of Lace 1.4, against Skua's",
            "1.26 and 1.00",
        ],
        ["Queens in three forms, under both", "The same", "0.94 to 0.99"],
    ]
    yield table(["Case", "Measure", "Ratio"], lines, 2)


def write_page(run: Run, docs: Path) -> None:
    (docs / "images").mkdir(parents=True, exist_ok=True)
    blocks = list(introduction(run))
    blocks += headlines(run, write_charts(run, docs / "images"))
    parts = conditions, targets, families, run_ahead, openmp, solvers, programs, task_sizes, ways_in
    for part in (*parts, bad_weather, memory, sizing, counts, measured_separately, lost_rows):
        blocks += part(run)
    (docs / "benchmarks.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
