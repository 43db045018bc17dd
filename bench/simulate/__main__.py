"""The command line of scripts/simulate."""

import argparse
import json
import sys
from pathlib import Path

from page.arguments import count, counts
from page.results import BenchError

from . import calibration, gate, report
from .measure import REAL, ROOT, SIMULATED, Machine, find_program, simulate
from .profile import hotspots
from .workloads import select


def run_command(args: argparse.Namespace) -> int:
    workloads = select(args.workloads or ["*"])
    program = find_program(SIMULATED, args.build)
    machines = [Machine(cores, args.sockets, args.line_ns, args.layout) for cores in args.cores]
    rows = simulate(program, workloads, machines)
    print(*report.overview(rows), sep="\n")
    entries = []
    for result in (result for row in rows.values() for result in row):
        spots = hotspots(program, result) if args.profile else None
        if spots is not None:
            print(*report.profile(result, spots), sep="\n")
        entries.append(report.as_json(result, spots))
    if args.json:
        args.json.write_text(json.dumps(entries, indent=2) + "\n")
    return 0


def list_command(_: argparse.Namespace) -> int:
    for workload in select(["*"]):
        print(f"{workload.name:24}{workload.summary}")
    print("\nAny other size will do too, as in tree-30us or mutex:loop-2ms.")
    return 0


def gate_command(args: argparse.Namespace) -> int:
    if args.skip:
        print(f"1..1\nok 1 - simulated cores # SKIP {args.skip}")
        return 0
    return 0 if gate.check(find_program(SIMULATED, args.build)) else 1


def record_command(args: argparse.Namespace) -> int:
    gate.record(find_program(SIMULATED, args.build))
    print(f"Wrote {gate.RECORD}")
    return 0


def calibrate_command(args: argparse.Namespace) -> int:
    real, simulated = (find_program(name, args.build) for name in (REAL, SIMULATED))
    found = calibration.calibrate(real, simulated, args.rounds)
    print(*report.columns([*calibration.table(found)]), calibration.verdict(found), sep="\n")
    args.json.write_text(json.dumps(found, indent=2) + "\n")
    print(f"Wrote {args.json}")
    return 0


def page_command(args: argparse.Namespace) -> int:
    from .document import write_page  # only this command needs matplotlib

    write_page(find_program(SIMULATED, args.build), args.docs)
    return 0


COMMANDS = {
    "run": (run_command, "simulate workloads (the default)"),
    "list": (list_command, "list the usual workloads"),
    "gate": (gate_command, "fail if Skua scales worse than the record says"),
    "record": (record_command, "rewrite that record"),
    "calibrate": (calibrate_command, "compare the simulator with two real, idle cores"),
    "page": (page_command, "write scaling.md and its charts"),
}


def add_run_options(run: argparse.ArgumentParser) -> None:
    usual = Machine(1)
    run.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="names or globs")
    run.add_argument(
        "--cores", type=counts, default=[16, 64, 128], metavar="LIST", help="default: 16,64,128"
    )
    run.add_argument("--sockets", type=int, choices=(1, 2), default=usual.sockets)
    for option, default, text in (
        ("--line-ns", usual.line_ns, "the time for a cache line to move within a socket"),
        ("--layout", usual.layout, "another layout of memory, to see what is down to chance"),
    ):
        run.add_argument(
            option, type=count, default=default, metavar="N", help=f"{text} (default: {default})"
        )
    run.add_argument("--profile", action="store_true", help="show the contended lines of source")
    run.add_argument("--json", type=Path, metavar="FILE", help="also write the results there")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("scripts/simulate", epilog="See docs/internals/benchmarking.md.")
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    commands = {
        name: subparsers.add_parser(name, help=text) for name, (_, text) in COMMANDS.items()
    }
    for name, command in commands.items():
        command.set_defaults(command=COMMANDS[name][0])
        command.add_argument("--build", type=Path, metavar="FOLDER", help="use this build as it is")
    add_run_options(commands["run"])
    commands["gate"].add_argument("--skip", metavar="REASON", help="report a skipped test")
    commands["calibrate"].add_argument("--rounds", type=count, default=5, metavar="N")
    commands["calibrate"].add_argument(
        "--json", type=Path, default=calibration.RECORD, metavar="FILE", help="default: the page's"
    )
    commands["page"].add_argument("--docs", type=Path, default=ROOT / "docs", metavar="FOLDER")
    return top


def main() -> int:
    words = sys.argv[1:]
    if not words or words[0] not in (*COMMANDS, "-h", "--help"):
        words = ["run", *words]
    args = parser().parse_args(words)
    try:
        return int(args.command(args))
    except (BenchError, OSError) as error:
        print(f"simulate: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


sys.exit(main())
