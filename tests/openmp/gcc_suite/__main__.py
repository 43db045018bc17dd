"""Run GCC's tests of libgomp on Skua's library, and print the results as TAP.

A run that fails is repeated on the system's libgomp, and skipped if it fails there too.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .programs import Program, build, find_programs, unpack


def read_exceptions() -> dict[str, str]:
    lines = Path(__file__).with_name("exceptions.txt").read_text().splitlines()
    entries = (line.split(maxsplit=1) for line in lines if line and not line.startswith("#"))
    return {name: reason for name, reason in entries}


def run(program: Program, library: Path | None, threads: int, seconds: float) -> str | None:
    """Return what went wrong, if anything did."""
    environment = {"OMP_NUM_THREADS": str(threads), **program.directives.environment}
    if library:
        environment["LD_LIBRARY_PATH"] = str(library)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            program.binary,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return f"no end after {seconds:g} s"
        log.seek(0)
        output = log.read().decode(errors="replace")
    if (status != 0) != program.directives.should_fail:
        return f"status {status}: {output.strip()[-160:]!r}"
    if not re.search(program.directives.output, output, re.DOTALL):
        return f"wrong output: {output.strip()[-160:]!r}"
    return None


def judge(program: Program, options: argparse.Namespace) -> tuple[str, str]:
    """Return "passed", "skipped" or "failed", and why."""
    if complaint := build(program, options.cache):
        return "failed", f"does not build: {complaint.strip()[:160]!r}"
    is_fixed = "OMP_NUM_THREADS" in program.directives.environment
    verdict = "passed", ""
    for threads in options.threads[:1] if is_fixed else options.threads:
        if fault := run(program, options.library, threads, options.seconds):
            if not options.library or not run(program, None, threads, options.seconds):
                return "failed", f"with {threads} threads, {fault}"
            verdict = "skipped", f"with {threads} threads, it fails on libgomp too"
    return verdict


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="gcc_suite", description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default="", help="a regular expression, for names such as c/task-1.c")
    add("--cache", type=Path, required=True, help="a folder for the sources and the binaries")
    add("--library", type=Path, help="the folder of libgomp.so.1; by default, the system's")
    add("--threads", type=lambda text: [int(n) for n in text.split(",")], default=[1, 2, 8])
    add("--seconds", type=float, default=120, help="the limit for one run")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--host-only", action="store_true", help="leave out the tests of target constructs")
    add("--built-only", action="store_true", help="leave out the tests that are not yet built")
    options = parser.parse_args()
    options.cache = options.cache.resolve()
    if options.library:
        options.library = options.library.resolve()
        if not (options.library / "libgomp.so.1").exists():
            parser.error(f"there is no libgomp.so.1 in {options.library}")
    return options


def main() -> int:
    options = parse_arguments()
    unpack(options.cache)
    programs = [
        program
        for program in find_programs(options.cache)
        if re.search(options.filter, program.name)
        and not (options.host_only and program.has_target)
        and not (options.built_only and not program.binary.exists())
    ]
    exceptions = read_exceptions()
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = pool.map(lambda program: judge(program, options), programs)
        for number, (program, (verdict, why)) in enumerate(zip(programs, verdicts, strict=True), 1):
            if verdict == "failed" and program.name in exceptions:
                verdict, why = "skipped", exceptions[program.name]
            counts[verdict] += 1
            title = f"ok {number} - {program.name}"
            lines = {"failed": f"not {title}: {why}", "skipped": f"{title} # SKIP {why}"}
            print(lines.get(verdict, title), flush=True)
    print(f"1..{len(programs)}")
    print("#", ", ".join(f"{counts[each]} {each}" for each in ("passed", "skipped", "failed")))
    return 0 if programs and not counts["failed"] else 1


sys.exit(main())
