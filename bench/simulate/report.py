"""Results for a terminal, and as JSON."""

import dataclasses
from collections.abc import Iterator

from page.results import Json
from page.words import number

from .measure import COUNTS, Result
from .profile import Hotspot
from .workloads import Workload

HOTSPOTS_SHOWN = 12


def columns(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        figures = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))
        yield "  ".join([row[0].ljust(widths[0]), *figures])


def efficiency(result: Result) -> str:
    rate = f" ({result.million_jobs_a_second:.1f})" if result.workload.shape == "jobs" else ""
    return f"{result.efficiency:.2f}{rate}"


def counts(result: Result) -> list[str]:
    return [number(result.figures[name]) for name in COUNTS]


def overview(rows: dict[Workload, list[Result]]) -> Iterator[str]:
    """The efficiency on each machine, and the counts on the last."""
    cores = [str(result.machine.cores) for result in next(iter(rows.values()))]
    yield "Simulated efficiency by cores (and million jobs a second)."
    yield f"The counts are for one round, or for 1,000 jobs, on {cores[-1]} cores.\n"
    lines = [[w.name, *map(efficiency, row), *counts(row[-1])] for w, row in rows.items()]
    yield from columns([["", *cores, *COUNTS.values()], *lines])


def profile(result: Result, spots: list[Hotspot]) -> Iterator[str]:
    lost = sum(spot.share_of_time for spot in spots)
    yield (
        f"\n{result.workload.name} on {result.machine.cores} cores: "
        f"waits for lines take {lost:.1%} of the machine's time."
    )
    lines = [
        [spot.source, f"{spot.share_of_time:.2%}", number(spot.transfers)]
        for spot in spots[:HOTSPOTS_SHOWN]
    ]
    yield from columns([["", "time", "transfers a round"], *lines])


def as_json(result: Result, spots: list[Hotspot] | None) -> Json:
    entry: Json = {"workload": result.workload.name} | dataclasses.asdict(result.machine)
    entry |= result.figures
    if result.workload.is_jobs:
        entry["million_jobs_a_second"] = result.million_jobs_a_second
    if spots is not None:
        entry["profile"] = [dataclasses.asdict(spot) for spot in spots]
    return entry
