"""The time lost to cache lines, by line of source."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from page.results import group

from .measure import ROOT, Result

# Their functions are inlined into the code that is to blame.
WRAPPERS = re.compile(r"src/os/(atomics|cache)\.h|/usr/")


@dataclass(frozen=True)
class Hotspot:
    source: str
    share_of_time: float
    transfers: float  # for one round


def locate(program: Path, return_addresses: list[int]) -> list[str]:
    listing = subprocess.run(
        ["addr2line", "--addresses", "--functions", "--inlines", "--exe", program],
        input="".join(f"{address - 1:#x}\n" for address in return_addresses),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    sources = []
    for answer in re.split(r"^0x[0-9a-f]+\n", listing, flags=re.MULTILINE)[1:]:
        lines = answer.splitlines()
        frames = [
            f"{os.path.normpath(place.partition(' (')[0]).removeprefix(f'{ROOT}/')} {function}"
            for function, place in zip(lines[::2], lines[1::2], strict=True)
        ]
        sources.append(next((frame for frame in frames if not WRAPPERS.match(frame)), frames[-1]))
    return sources


def hotspots(program: Path, result: Result) -> list[Hotspot]:
    """The worst first."""
    sites = result.output["sites"]
    located = zip(locate(program, [address for address, _, _ in sites]), sites, strict=True)
    spots = [
        Hotspot(
            source,
            sum(lost_ns for _, (_, _, lost_ns) in its_sites) / result.core_ns,
            sum(transfers for _, (_, transfers, _) in its_sites) / (result.output["rounds"] or 1),
        )
        for source, its_sites in group(located, lambda pair: pair[0]).items()
    ]
    return sorted(spots, key=lambda spot: -spot.share_of_time)
