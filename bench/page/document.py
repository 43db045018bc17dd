"""benchmarks.md, from one run. A part for which the run has no rows is left out."""

import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from .charts import write_charts
from .grain import break_even, sweeps
from .results import Heat, Row, Run, best_peer, group, heats, ratio, serial_row, widest
from .summary import round_trips
from .targets import LOSS, judge, losses, memory_pairs
from .words import by_runtime, figure, in_order, number, runtime, unit

FAMILIES = {
    "Fine-grained fork/join": ("fork-fine",),
    "Coarse fork/join": ("fork-coarse",),
    "Loops": ("loop", "loop-memory"),
    "Algorithms": ("algorithm",),
    "Streams": ("stream",),
    "Jobs": ("jobs", "latency"),
    "Mixed work": ("mixed",),
    "The cost of idling": ("idle",),
}
DRAWN = "size-arrivals", "timeline"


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


def cell(row: Row | None, peer: Row | None = None) -> str:
    if not row:
        return ""
    lost = row.is_skua and peer and ratio(row.cost, peer.cost) > LOSS
    return f"**{plain(figure(row))}**" if lost else plain(figure(row))


def race_table(rows: list[Row]) -> str:
    """A line for each heat, and a column for each runtime."""
    columns = in_order(runtime(row.contestant) for row in rows)
    varied = len({heat.setting for heat in heats(rows)}) > 1
    lines = []
    for workload, its_heats in group(heats(rows).items(), lambda item: item[0].workload).items():
        serial = [row for row in [serial_row(rows, workload)] if row]
        for place, (heat, rivals) in enumerate(its_heats):
            entered = by_runtime(rivals + (serial if place == 0 else []))
            cells = [cell(entered.get(name), best_peer(rivals)) for name in columns]
            label = [measure(heat) if place == 0 else ""] + [plain(heat.setting)] * varied
            lines.append(label + cells)
    return table(["Workload"] + ["On"] * varied + [*map(plain, columns)], lines, 1 + varied)


def introduction(run: Run) -> Iterator[str]:
    yield "<!-- Written by `scripts/bench page`. To change the text, edit bench/page. -->"
    yield "# Benchmarks"
    yield prose(
        "Skua against serial code, a mutex pool and the runtimes that Debian packages, from one "
        "run. [Benchmarking](internals/benchmarking.md) gives the rules, the workloads and the "
        "contestants. [Scaling](internals/scaling.md) is a projection to 64 and 256 cores."
    )
    if run.quick:
        yield "**This run used tiny sizes, to check results: its figures mean nothing.**"


def conditions(run: Run) -> Iterator[str]:
    machine = run.machine
    peers = {runtime(row.contestant): run.versions.get(row.contestant) for row in run.rows}
    peers = {name: version for name, version in peers.items() if not name.startswith("Skua,")}
    facts = {
        "Machine": f"{machine.usable_cpus} CPUs of {machine.cpu}, "
        f"{machine.memory_bytes / 2**30:.0f} GiB, Linux {machine.kernel}",
        "Compilers": ", ".join(run.compilers),
        "Versions": ", ".join(f"{name} {peers[name]}" for name in in_order(peers) if peers[name]),
        "Command": shlex.join(run.command),
        "Date": run.date[:10],
    }
    yield "## Figures"
    yield table(["", ""], ([name, plain(fact)] for name, fact in facts.items() if fact), 2)
    yield prose(
        f"Each figure is the median of its rounds ({run.rounds} at most), on "
        f"{machine.usable_cpus} threads unless it says otherwise. "
        "Less is better, except where marked ↑. Bold marks a row in "
        "which Skua is more than 1% behind the best peer. OpenMP is shown with its best schedule "
        "for each row. In fork/join, plain *Skua* is the typed form."
    )
    yield prose(f"{round_trips(run)} Rows that pass lines between cores follow it.")


def targets(run: Run) -> Iterator[str]:
    lines = [
        [name, plain(f"{found[0].case}: {found[0].result}"), f"{met} of {len(found)}"]
        for name, found in judge(run).items()
        for met in [sum(finding.met for finding in found)]
    ]
    if lines:
        yield "## Targets"
        yield '"1.1 of" means at most 1.1 times as long, or as large.'
        yield table(["Target", "Worst case", "Met"], lines, 2)


def families(run: Run) -> Iterator[str]:
    for title, members in FAMILIES.items():
        rows = [row for row in run.section("field") if row.heat.workload.family in members]
        if heats(rows):
            yield f"## {title}"
            yield race_table(rows)


def task_sizes(run: Run) -> Iterator[str]:
    if not (shapes := sweeps(run)):
        return
    yield "## The smallest useful task"
    yield "![Speed-up over serial code, by task size](images/bench-grain.svg)"
    yield "The task size from which each runtime beats serial code, interpolated between sizes:"
    lines = (
        [plain(name)] + [break_even(s.curves[name]) if name in s.curves else "" for s in shapes]
        for name in in_order(name for sweep in shapes for name in sweep.curves)
    )
    yield table(["Runtime", *(plain(sweep.title) for sweep in shapes)], lines)


def ways_in(run: Run) -> Iterator[str]:
    if not (rows := widest(run.section("ways"))):
        return
    ways = list(dict.fromkeys(row.way for row in rows))
    lines = []
    for its_rows in group(rows, lambda row: row.heat.workload).values():
        forms = group(its_rows, lambda row: (row.form, row.heat.compiler))
        for place, ((form, compiler), entered) in enumerate(sorted(forms.items())):
            at = {row.way: row for row in entered}
            label = [measure(entered[0].heat) if place == 0 else "", form, plain(compiler)]
            lines.append(label + [cell(at.get(way)) for way in ways])
    yield "## Ways in"
    yield "The same work, [linked and called in each way](internals/benchmarking.md#ways-in)."
    yield table(["Workload", "Form", "Compiler", *map(plain, ways)], lines, 3)


def bad_weather(run: Run) -> Iterator[str]:
    if rows := run.section("weather"):
        yield "## Bad weather"
        yield prose(
            "More threads than CPUs, a busy *neighbour* process, and all threads on *one-cpu*, "
            "against the strongest peers."
        )
        yield race_table(rows)


def memory(run: Run) -> Iterator[str]:
    pairs = group(memory_pairs(run), lambda pair: pair[0].heat.workload.family)
    worst = [
        max(p, key=lambda two: ratio(two[0].peak_kib, two[1].peak_kib)) for p in pairs.values()
    ]
    if worst:
        yield "## Peak memory"
        yield "The whole process, in MiB, on the workload of each family that suits Skua least."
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
        yield "The [examples](examples.md), and libraries through their [adapters](adapters.md)."
        yield race_table(rows)


def sizing(run: Run) -> Iterator[str]:
    if rows := [row for row in run.section("sizing") if row.heat.workload.name not in DRAWN]:
        yield "## Sizing and timers"
        yield "[Sizing](sizing.md) explains these, and shows throughput against a pool's size."
        yield figure_list(rows)


def counts(run: Run) -> Iterator[str]:
    if not (counted := [row for row in run.section("counts") if row.values]):
        return
    yield "## Many workers, by count"
    yield "![Steals, wake-ups and system calls, by number of workers](images/bench-counts.svg)"
    yield prose(
        f"Events per million tasks, loops or jobs, with all workers on {run.machine.usable_cpus} "
        "CPUs. [Scaling](internals/scaling.md) argues from these."
    )
    lines = (
        [measure(row.heat) if row is rows[0] else "", str(row.heat.threads), figure(row)]
        + [number(value) for value in row.figures.values()]
        for rows in group(counted, lambda row: row.heat.workload).values()
        for row in (rows[0], rows[len(rows) // 2], rows[-1])
    )
    yield table(["Load", "Workers", "For each", *map(plain, counted[0].figures)], lines)


def lost_rows(run: Run) -> Iterator[str]:
    yield "## Where Skua loses"
    if not (lost := losses(run)):
        yield "In no row of this run is Skua more than 1% behind a peer."
        return
    yield prose(
        "Every row in which Skua is more than 1% behind the best peer, worst first. "
        "A ~ means that the two sides' rounds overlap."
    )
    lines = (
        [
            measure(duel.skua.heat),
            plain(duel.skua.heat.setting),
            plain(f"{duel.skua.contestant} {figure(duel.skua)}"),
            plain(f"{duel.peer.contestant} {figure(duel.peer)}"),
            "~ " * (min(duel.skua.costs) <= max(duel.peer.costs)) + number(duel.behind),
        ]
        for duel in lost
    )
    yield table(["Workload", "On", "Skua", "Best peer", "Times behind"], lines, 4)


def write_page(run: Run, docs: Path) -> None:
    (docs / "images").mkdir(parents=True, exist_ok=True)
    blocks = list(introduction(run))
    if "headline" in write_charts(run, docs / "images"):
        blocks.append("![Skua and the best peers on six workloads](images/bench-headline.svg)")
    parts = conditions, targets, families, programs, task_sizes, ways_in, bad_weather, memory
    for part in (*parts, sizing, counts, lost_rows):
        blocks += part(run)
    (docs / "benchmarks.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
