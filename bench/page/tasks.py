"""Draw the tasks and arrows of a small timeline. Usage: python3 -m page.tasks PICTURE TRACE...

Of several traces it takes the shortest, which other processes have disturbed the least.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure  # type: ignore[import]

from .charts import COLOURS, INK, SKUA, WIDTH_INCHES, save

HEIGHT = 0.42  # of a task, in rows
ARROW = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
LABEL = {"color": "white", "size": 8, "ha": "center", "va": "center", "rotation": 90}

Point = tuple[float, float]


@dataclass(frozen=True)
class Task:
    name: str
    row: int
    start_ms: float
    end_ms: float

    def at(self, fraction: float) -> float:
        return self.start_ms + fraction * (self.end_ms - self.start_ms)


def read(events: list[Any]) -> tuple[list[str], list[Task], list[tuple[Task, Task]]]:
    """The names of the rows, the tasks, and the arrows between them."""
    spans = [event for event in events if event.get("cat") == "task"]
    threads = sorted({span["tid"] for span in spans})
    origin = min(span["ts"] for span in spans)

    def ms(microseconds: float) -> float:
        return float(microseconds - origin) / 1000

    tasks = [
        Task(s["name"], threads.index(s["tid"]), ms(s["ts"]), ms(s["ts"] + s["dur"])) for s in spans
    ]

    def around(end: dict[str, Any]) -> Task:
        row, time = threads.index(end["tid"]), ms(end["ts"])
        return next(t for t in tasks if t.row == row and t.start_ms <= time <= t.end_ms)

    tails = {event["id"]: around(event) for event in events if event["ph"] == "s"}
    arrows = [(tails[event["id"]], around(event)) for event in events if event["ph"] == "f"]
    names = {
        event["tid"]: event["args"]["name"]
        for event in events
        if event["ph"] == "M" and "tid" in event
    }
    return [names[thread] for thread in threads], tasks, arrows


def course(before: Task, after: Task) -> tuple[Point, Point, float]:
    """An arrow's tail, head and bend. One within a row leaves the middle to those that cross."""
    if before.row == after.row:
        outwards = 1 if before.row else -1
        tail_y = head_y = before.row + outwards * HEIGHT / 2
        bend = outwards * 0.18
    else:
        step = HEIGHT / 2 if after.row > before.row else -HEIGHT / 2
        tail_y, head_y, bend = before.row + step, after.row - step, 0
    return (before.at(0.85), tail_y), (after.at(0.15), head_y), bend


def draw(rows: list[str], tasks: list[Task], arrows: list[tuple[Task, Task]]) -> Figure:
    chart = Figure((WIDTH_INCHES, 1.4 * len(rows)), layout="constrained")
    panel = chart.add_subplot()
    kinds = list(dict.fromkeys(task.name for task in sorted(tasks, key=lambda t: t.start_ms)))
    colours = dict(zip(kinds, (SKUA, *COLOURS), strict=False))
    for task in tasks:
        length = task.end_ms - task.start_ms
        panel.barh(task.row, length, HEIGHT, task.start_ms, color=colours[task.name], ec="white")
        panel.text(task.at(0.5), task.row, task.name, **LABEL)
    for before, after in arrows:
        tail, head, bend = course(before, after)
        panel.annotate("", head, tail, arrowprops=ARROW | {"connectionstyle": f"arc3,rad={bend}"})
    panel.set_yticks(range(len(rows)), rows)
    panel.set(xlabel="ms", ylim=(len(rows) - 0.3, -0.7))
    return chart


if __name__ == "__main__":
    picture, *traces = map(Path, sys.argv[1:])
    runs = [read(json.loads(trace.read_text())["traceEvents"]) for trace in traces]
    save(draw(*min(runs, key=lambda run: max(task.end_ms for task in run[1]))), picture)
