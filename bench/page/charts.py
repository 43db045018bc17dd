"""The page's charts. They have no background, and greys that show on white and on black."""

from pathlib import Path
from typing import Any

# Debian's matplotlib has no type stubs.
import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

from .grain import sweeps
from .headlines import HEADLINES, headline_heats
from .results import Run, group, serial_row
from .words import RUNTIMES, by_runtime, duration, figure, in_order, unit

INK = "#77808a"
SKUA = "#e8702a"
COLOURS = ("#3b8eea", "#2ea56b", "#a371f7", "#d6549b", "#1aa7b3", "#b39500", INK)
MARKERS = "osD^vPX"
WIDTH_INCHES = 9.0
HEADLINE_PANELS = 6
HEADLINE_PEERS = 3

matplotlib.rcdefaults()  # a user's own style would change the files
matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "skua",
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "font.size": 9,
        "text.color": INK,
        "text.parse_math": False,
        "axes.edgecolor": INK,
        "axes.labelcolor": INK,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 9.5,
        "axes.titleweight": "bold",
        "xtick.color": INK,
        "ytick.color": INK,
        "legend.frameon": False,
        "savefig.transparent": True,
    }
)


def _panels(count: int, per_row: int, row_inches: float) -> tuple[Figure, list[Any]]:
    columns = min(count, per_row)
    rows = -(-count // columns)
    chart = Figure((WIDTH_INCHES, rows * row_inches), layout="constrained")
    return chart, [chart.add_subplot(rows, columns, place + 1) for place in range(count)]


def _bars(run: Run, section: str, caption: str) -> Figure | None:
    titles = dict(list(HEADLINES[section].items())[:HEADLINE_PANELS])
    shown = [its[-1] for name, its in headline_heats(run, section).items() if name in titles]
    if not shown:
        return None
    chart, panels = _panels(len(shown), 3, 2.15)
    chart.get_layout_engine().set(hspace=0.1)
    chart.suptitle(f"{caption}, measured on {run.machine.usable_cpus} real cores")
    for panel, rivals in zip(panels, shown, strict=True):
        heat, finished = rivals[0].heat, [row for row in rivals if row.values]
        workload = heat.workload
        peers = by_runtime(row for row in finished if row.is_peer).values()
        rows = sorted(peers, key=lambda row: row.cost)[:HEADLINE_PEERS]
        rows += [row for row in finished if row.contestant in ("skua", "skua-join", "skua-omp")]
        rows += [row for row in [serial_row(run.section(section), workload)] if row and row.values]
        bars = dict(sorted(by_runtime(rows).items(), key=lambda bar: -bar[1].cost))
        drawn = panel.barh(
            list(bars),
            [row.median for row in bars.values()],
            color=[SKUA if row.is_skua else INK for row in bars.values()],
            height=0.65,
        )
        panel.bar_label(drawn, [figure(row) for row in bars.values()], padding=3)
        better = "more" if workload.higher_is_better else "less"
        panel.set_title(titles[workload.name], loc="right", pad=18)
        scale = f"{unit(workload)}; {better} is better" + f"; {heat.trip} trip" * bool(heat.trip)
        panel.text(1, 1.03, scale, transform=panel.transAxes, horizontalalignment="right")
        panel.set(xticks=[], xmargin=0.3)
        panel.spines["bottom"].set_visible(False)
        panel.tick_params(left=False)
    return chart


def headline(run: Run) -> Figure | None:
    return _bars(run, "field", "Programs written for each runtime")


def openmp(run: Run) -> Figure | None:
    return _bars(run, "openmp", "One unchanged OpenMP binary on each runtime")


def _style(place: int) -> dict[str, object]:
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}


def _log_x(panel: Any, ticks: dict[int, str], label: str) -> None:  # noqa: ANN401
    panel.set(xscale="log", xlabel=label)
    panel.set_xticks(list(ticks), list(ticks.values()))
    panel.minorticks_off()


def _legend(panel: Any, lines: dict[str, Any]) -> None:  # noqa: ANN401
    panel.legend(lines.values(), lines.keys(), loc="center left", bbox_to_anchor=(1, 0.5))


def grain(run: Run) -> Figure | None:
    if not (shapes := sweeps(run)):
        return None
    dashes = {RUNTIMES["skua"]: "-", RUNTIMES["skua-join"]: "--", RUNTIMES["skua-spawn"]: ":"}
    runtimes = in_order(name for sweep in shapes for name in sweep.curves)
    chart, panels = _panels(len(shapes), 2, 3.3)
    lines = {}
    for panel, sweep in zip(panels, shapes, strict=True):
        panel.axhline(1, color=INK, linewidth=0.6)
        for name, curve in sweep.curves.items():
            style = _style(runtimes.index(name)) | {"linewidth": 1, "markersize": 3}
            if name in dashes:
                style = {"color": SKUA, "linewidth": 2.2, "linestyle": dashes[name]}
            (lines[name],) = panel.plot(*zip(*curve, strict=True), **style)
        _log_x(panel, {10**power: duration(10**power) for power in range(1, 7)}, "task size")
        panel.set(title=sweep.title, ylim=(0, None))
    panels[0].set_ylabel(f"speed-up over serial, on {shapes[0].threads} threads")
    _legend(panels[-1], {name: lines[name] for name in reversed(runtimes)})
    return chart


def counts(run: Run) -> Figure | None:
    if not (counted := [row for row in run.section("counts") if row.values]):
        return None
    events = "steals", "wake-ups", "system calls"
    chart, panels = _panels(len(events), 3, 2.8)
    lines = {}
    loads = group(counted, lambda row: row.heat.workload.name.removeprefix("count-"))
    for panel, event in zip(panels, events, strict=True):
        for place, (load, rows) in enumerate(loads.items()):
            points = [row.heat.threads for row in rows], [row.figures[event] for row in rows]
            (lines[load],) = panel.plot(*points, markersize=3, **_style(place))
        panel.set_yscale("symlog", linthresh=1)
        most = max(1, *(row.figures[event] for row in counted))
        panel.set(title=event.capitalize(), ylim=(0, 2 * most))
        panel.yaxis.set_major_formatter("{x:,.0f}")
        _log_x(panel, {workers: str(workers) for workers in (2, 8, 32, 128, 512)}, "workers")
    panels[0].set_ylabel("per million tasks, loops or jobs")
    _legend(panels[-1], lines)
    return chart


def sizes(run: Run) -> Figure | None:
    rows = [r for r in run.rows if r.heat.workload.name == "size-arrivals" and r.values]
    if not rows:
        return None
    chart, panels = _panels(2, 2, 2.8)
    curves = {
        "Jobs a second": [row.figures["jobs a second"] for row in rows],
        "p99 latency, ms": [row.median for row in rows],
    }
    for panel, (title, curve) in zip(panels, curves.items(), strict=True):
        panel.plot([row.heat.threads for row in rows], curve, color=SKUA, marker="o", markersize=3)
        panel.axvline(rows[0].figures["the formula's size"], color=INK, linestyle="--")
        panel.set(title=title, xlabel="threads; the dashes mark the formula's size", xlim=(0, None))
    panels[0].set_ylim(0, None)
    panels[1].set_yscale("log")
    return chart


def timeline(run: Run) -> Figure | None:
    if not run.timeline:
        return None
    heights = {"park": 0.1, "job": 0.75, "task": 0.45, "loop": 0.45, "blocking": 0.45}
    threads = sorted({span.thread for span in run.timeline}, reverse=True)
    kinds = group(run.timeline, lambda span: span.kind)
    chart, (panel,) = _panels(1, 1, 3.0)
    marks = {}
    for (kind, height), colour in zip(heights.items(), (INK, *COLOURS), strict=False):
        if spans := kinds.get(kind):
            rows = [threads.index(span.thread) for span in spans]
            lengths, starts = [span.length_ms for span in spans], [span.start_ms for span in spans]
            marks[kind] = panel.barh(rows, lengths, height, starts, color=colour)
    if steals := kinds.get("steal"):
        places = [span.start_ms for span in steals], [threads.index(s.thread) for s in steals]
        (marks["steal"],) = panel.plot(*places, "D", color=SKUA, markersize=4)
    panel.set_yticks(range(len(threads)), threads)
    panel.set(title="Four items, fetched by an I/O pool and digested by a CPU pool", xlabel="ms")
    _legend(panel, marks)
    return chart


def efficiency_by_cores(titled: dict[str, dict[str, dict[int, float]]]) -> Figure:
    """A panel for each title, with a curve for each runtime. Skua's are the first."""
    chart, panels = _panels(len(titled), 3, 2.2)
    lines: dict[str, Any] = {}
    for panel, (title, curves) in zip(panels, titled.items(), strict=True):
        for name, curve in curves.items():
            style = _style([*lines, name].index(name)) | {"linewidth": 1, "markersize": 3}
            if name.startswith("Skua"):
                style = {"color": SKUA, "linewidth": 2, "linestyle": "-" if name == "Skua" else ":"}
            (lines[name],) = panel.plot(list(curve), list(curve.values()), **style)
        _log_x(panel, {cores: str(cores) for cores in curve}, "simulated cores")
        panel.set(title=title, ylim=(0, 1.03))
    for panel in panels[::3]:
        panel.set_ylabel("efficiency")
    _legend(panels[-1], lines)
    return chart


def save(chart: Figure, path: Path) -> None:
    chart.savefig(path, metadata={"Date": None, "Creator": None})


def write_charts(run: Run, folder: Path) -> set[str]:
    """Write bench-NAME.svg for each chart that the run has rows for, and return those names."""
    written = set()
    for draw in headline, openmp, grain, counts, sizes, timeline:
        if chart := draw(run):
            save(chart, folder / f"bench-{draw.__name__}.svg")
            written.add(draw.__name__)
    return written
