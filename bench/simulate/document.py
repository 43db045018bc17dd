"""docs/scaling.md and its charts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from page.charts import efficiency_by_cores, save
from page.document import plain, prose, table
from page.words import duration, number

from . import calibration
from .measure import COUNTS, ROOT, Machine, Result, simulate
from .report import counts, efficiency
from .workloads import RUNTIMES, Workload, select

CORES = 2, 8, 16, 32, 64, 128
TABULATED_CORES = 2, 16, 64, 128
CHARTS = {
    "tasks": (
        "Simulated efficiency of recursions, groups and jobs, by number of cores",
        ["tree-10us", "tree-100us", "tree-1ms", "group-10us", "jobs-1us", "jobs-10us"],
    ),
    "dependencies": (
        "Simulated efficiency of graphs and dataflow tasks, by number of cores",
        [
            *["graph-wavefront-10us", "graph-random-10us", "graph-cholesky-10us"],
            *["dataflow-wavefront-10us", "dataflow-random-10us", "dataflow-cholesky-10us"],
        ],
    ),
    "loops": (
        "Simulated efficiency of loops, by number of cores",
        [
            *["loop-10us", "loop-100us", "triangular-100us"],
            *["clumped-100us", "reduce-100us", "iterative-20us"],
        ],
    ),
}
MEETINGS = {
    "omp-region-100ns": "An OpenMP region",
    "omp-barrier-100ns": "An OpenMP barrier",
    "gang-100ns": "`skua_gang_run`",
    "gang-barrier-100ns": "`skua_gang_barrier`",
    "fixed:gang-100ns": "Fixed shares",
}

Rows = dict[Workload, list[Result]]


def on(row: list[Result], cores: int) -> Result:
    return row[CORES.index(cores)]


def curve(row: list[Result]) -> dict[int, float]:
    return {result.machine.cores: result.efficiency for result in row}


def curves(name: str, one_socket: Rows, two_sockets: Rows) -> dict[str, dict[int, float]]:
    (ours,) = select([name])
    rivals = [workload for workload in one_socket if workload.name.endswith(f":{name}")]
    return {"Skua": curve(one_socket[ours]), "Skua, two sockets": curve(two_sockets[ours])} | {
        RUNTIMES[rival.runtime]: curve(one_socket[rival]) for rival in rivals
    }


def introduction() -> Iterator[str]:
    yield "<!-- Written by `scripts/simulate page`. To change the text, edit bench/simulate. -->"
    yield "# Many cores, simulated"
    yield prose(
        "**Every figure on this page is simulated, unless it is marked as real.** Skua has been "
        "[timed](benchmarks.md) on two cores only. To see how it behaves on more, the project runs "
        "the library's own source on a model of a larger machine. The model shows which costs grow "
        "with the number of cores, but it cannot tell apart figures that differ by a few percent."
    )
    yield (
        "```sh\n"
        "scripts/simulate --cores 16,64,128 'tree-*' loop-50us\n"
        "scripts/simulate page    # write this page\n"
        "```"
    )


def results(one_socket: Rows, two_sockets: Rows) -> Iterator[str]:
    yield "## Efficiency"
    yield prose(
        "Efficiency is the share of the cores' time that goes into useful work, so 0.50 on 64 "
        "cores is a speed-up of 32. The pool has the default config, a worker for each core, and "
        "blocks its producers when the queue is full. Recursions and loops run back to back."
    )
    for name, (caption, _) in CHARTS.items():
        yield f"![{caption}](images/simulated-{name}.svg)"
    yield prose(
        "There are two baselines. The mutex pool is that of the benchmarks. *Fixed shares* is a "
        "team of threads that never sleep and never balance their work, which is the least that an "
        "even loop can cost. Figures in brackets are millions of jobs a second, and the cores of "
        "the producers are not counted."
    )
    yield prose(
        "No schedule of a graph or of dataflow tasks can beat its critical path, or each core's "
        "share of the work. These shapes grow with the cores so that the share is the larger, and "
        "their efficiency is therefore measured against that bound. A greedy scheduler that cost "
        "nothing would reach 0.96 to 0.98 on 64 cores, and Skua's target there is 0.85. The "
        "dataflow rows include the spawning, which one thread does."
    )
    lines = [
        [
            f"`{w.name}`",
            w.summary if w.runtime == "skua" else RUNTIMES[w.runtime],
            *(efficiency(on(row, cores)) for cores in TABULATED_CORES),
            efficiency(on(two_sockets[w], 64)),
        ]
        for w, row in one_socket.items()
    ]
    heads = [f"{cores} cores" for cores in TABULATED_CORES]
    yield table(["Workload", "Work", *heads, "64 on two sockets"], lines, 2)

    yield "## Regions and barriers"
    yield prose(
        "This is the time from one region or barrier to the next, with 100 ns of work for each "
        "thread between them. Skua's target is 1.5 times that of fixed shares on 64 cores."
    )
    lines = [
        [label, *(duration(w.size_ns / on(one_socket[w], n).efficiency) for n in TABULATED_CORES)]
        for name, label in MEETINGS.items()
        for w in select([name])
    ]
    yield table(["Meeting", *heads], lines)

    yield "## Counts"
    yield prose(
        "These are the events in one recursion, group, graph or loop, or in 1,000 jobs, on 64 "
        "cores. The test suite fails if a change lowers the efficiency there, or adds steals, "
        "barriers or thread starts."
    )
    lines = [
        [f"`{w.name}`", *counts(on(row, 64))]
        for w, row in one_socket.items()
        if w.runtime == "skua"
    ]
    yield table(["Workload", *(title.capitalize() for title in COUNTS.values())], lines)


def method() -> Iterator[str]:
    header = (ROOT / "bench/manycore/simulated/costs.h").read_text()
    cost = {name: float(text) for name, text in re.findall(r"#define (\w+) +([\d.e]+)", header)}

    def times(*names: str) -> str:
        return "; ".join(duration(cost[f"{name}_NS"]) for name in names)

    yield "## Method"
    yield prose(
        "The library is compiled so that each load, store, atomic operation and prefetch calls the "
        "simulator. Every thread has a core and a clock of its own, and the thread whose clock is "
        "earliest runs next. The simulator knows which cores hold each cache line. A core that "
        "lacks a line waits for it, and the transfers of one line take turns, which is what makes "
        "contention costly. A prefetch starts a transfer without waiting for it. Clocks, futexes, "
        "threads and the allocator are simulated too, so a run repeats exactly."
    )
    line_ns = Machine(1).line_ns
    across = number(line_ns * cost["ACROSS_SOCKETS"])
    lines = [
        ["A line moves within a socket; between sockets", f"{line_ns} ns; {across} ns"],
        ["A cache hit; a call; a read-modify-write that hits", times("HIT", "CALL", "LOCKED")],
        ["A `pause`; reading the clock; a system call", times("PAUSE", "CLOCK", "SYSCALL")],
        ["A wake-up: for the waker; until the sleeper runs", times("WAKER", "WAKE_UP")],
        [
            "`membarrier`: for the caller; more for each running thread; for each of those",
            times("BARRIER", "BARRIER_PER_CORE", "INTERRUPT"),
        ],
        ["A new thread: for its starter; until it runs", times("THREAD_CREATE", "THREAD_START")],
    ]
    yield table(["Event", "Cost"], lines, 2)
    yield prose(
        "[`costs.h`](../bench/manycore/simulated/costs.h) has every cost with its reason. They are "
        "assumptions, not measurements. [Benchmarking](internals/benchmarking.md#the-simulator) "
        "explains how to run the simulator and read its profile."
    )


def errors() -> Iterator[str]:
    yield "## Calibration"
    how = (
        "`scripts/simulate calibrate` runs the same workloads on two real cores, measures the cost "
        "of a line there, and simulates two cores with that cost. Nothing else is fitted."
    )
    if not calibration.RECORD.exists():
        yield prose(f"{how} No calibration has been recorded, so the error is not known.")
        return
    recorded = json.loads(calibration.RECORD.read_text())
    yield prose(
        f"{how} The real figures are from the processor *{plain(recorded['processor'])}*, and each "
        f"row is the median of {recorded['rounds']} rounds. Jobs have one worker and one producer. "
        f"{calibration.verdict(recorded)}"
    )
    heads, *lines = calibration.table(recorded)
    yield table(heads, ([f"`{name}`", *figures] for name, *figures in lines))


def limits() -> Iterator[str]:
    yield "## Limits"
    points = (
        "Two real cores cannot check what the model says of contention among many.",
        "Caches never fill, and neither memory nor the interconnect has a limit on its bandwidth. "
        "A loop that is bound by memory will scale worse than any shown here.",
        "A core waits for one read at a time, where a real one overlaps independent reads. "
        "Arithmetic and mispredicted branches cost nothing.",
        "No thread is ever preempted or moved, and no core is shared. Threads beyond the pool's "
        "size get further cores, and threads are dealt to the two sockets in turn.",
        "All cores of a socket are equally far apart, which is untrue of processors made of "
        "several dies.",
        "The simulator sees a workload's data only where the workload declares it, and does not "
        "see inside liburcu or the kernel.",
        "Memory is sequentially consistent, so the simulator finds no faults of ordering. "
        "[Verification](internals/verification.md) describes what does.",
    )
    yield "\n".join("- " + prose(point).replace("\n", "\n  ") for point in points)


def write_page(program: Path, docs: Path) -> None:
    one_socket, two_sockets = (
        simulate(program, select(["*"]), [Machine(cores, sockets) for cores in CORES])
        for sockets in (1, 2)
    )
    (docs / "images").mkdir(parents=True, exist_ok=True)
    for chart, (_, names) in CHARTS.items():
        panels = {name: curves(name, one_socket, two_sockets) for name in names}
        save(efficiency_by_cores(panels), docs / f"images/simulated-{chart}.svg")
    blocks = *introduction(), *results(one_socket, two_sockets), *method(), *errors(), *limits()
    (docs / "scaling.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
