"""The command line of scripts/bench."""

import argparse
import math
import os
import subprocess
import sys
from pathlib import Path

from .arguments import count, counts, names
from .compare import compare
from .headlines import HEADLINES
from .results import BenchError, load, merge
from .sections import GENERAL_SECTIONS, SECTIONS, Request, run_sections
from .summary import summarize
from .trips import by_round_trip

ROOT = Path(__file__).resolve().parents[2]
MOST_ROUNDS = 21
MINUTES = 19
HEADLINE_MINUTES = 2.75


def sections(text: str) -> list[str]:
    for name in names(text):
        if name not in SECTIONS:
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(SECTIONS)}")
    return names(text)


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 up")
    return float(text)


def build(compiler: str) -> Path:
    script = subprocess.run([ROOT / "scripts/bench", "build", compiler], stdout=subprocess.PIPE)
    if script.returncode != 0:
        raise BenchError(f"the build with {compiler} failed")
    return Path(os.fsdecode(script.stdout.rstrip(b"\n")))


def run_command(args: argparse.Namespace) -> int:
    if args.headline:
        args.section = args.section or list(HEADLINES)
        args.workload = [*(name for its in HEADLINES.values() for name in its), *args.workload]
    usual_minutes = HEADLINE_MINUTES if args.headline else MINUTES
    narrowed = args.workload or args.contestant or args.threads
    default_sections = list(GENERAL_SECTIONS if narrowed else SECTIONS)
    request = Request(
        sections=args.section or default_sections,
        workloads=args.workload,
        contestants=args.contestant,
        threads=args.threads,
        most_rounds=args.rounds or (1 if args.quick else MOST_ROUNDS),
        minutes=usual_minutes if args.minutes is None else args.minutes,
        quick=args.quick,
    )
    command = ["scripts/bench", *sys.argv[1:]]
    right = run_sections(request, lambda cc: args.build or build(cc), command, args.json)
    lines = summarize(by_round_trip(load(args.json)), everything=False)
    print("", *lines, f"Wrote {args.json}", sep="\n")
    return 0 if right else 1


def summary_command(args: argparse.Namespace) -> int:
    print(*summarize(by_round_trip(merge([load(path) for path in args.runs])), args.all), sep="\n")
    return 0


def page_command(args: argparse.Namespace) -> int:
    from .document import write_page  # only this command needs matplotlib

    runs = [load(path) for path in args.runs]
    if len({(run.machine.cpu, run.machine.usable_cpus) for run in runs}) > 1:
        raise BenchError("the runs are from different machines, and the page names only one")
    write_page(by_round_trip(merge(runs)), args.docs)
    return 0


def compare_command(args: argparse.Namespace) -> int:
    return 1 if compare(load(args.old), load(args.new), args.margin) else 0


def add_run_options(run: argparse.ArgumentParser) -> None:
    for short, long, parse, text in (
        ("-s", "--section", sections, f"of {', '.join(SECTIONS)} (default: all, or the first four "
         "with -w, -c or -t)"),
        ("-w", "--workload", names, "names or globs, separated by commas"),
        ("-c", "--contestant", names, "the same, for contestants"),
        ("-t", "--threads", counts, "thread counts, instead of each section's own"),
    ):  # fmt: skip
        run.add_argument(
            short, long, type=parse, action="extend", default=[], metavar="LIST", help=text
        )
    run.add_argument("--headline", action="store_true", help="only the README's rows")
    run.add_argument(
        "-r",
        "--rounds",
        type=count,
        metavar="N",
        help=f"of a row, at most (default: {MOST_ROUNDS})",
    )
    run.add_argument(
        "-m",
        "--minutes",
        type=amount,
        help=f"after which no row is repeated (default: {MINUTES}, or {HEADLINE_MINUTES} with "
        "--headline)",
    )
    run.add_argument("-q", "--quick", action="store_true", help="one round at tiny sizes")
    run.add_argument(
        "-j",
        "--json",
        type=Path,
        default=Path(os.environ["SKUA_BUILD_DIR"], "bench.json"),
        metavar="FILE",
        help="where the results go (default: %(default)s)",
    )
    run.add_argument("--build", type=Path, metavar="FOLDER", help="use this one build as it is")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("scripts/bench", epilog="See docs/internals/benchmarking.md.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="install the peers, build and measure (the default)")
    run.set_defaults(command=run_command)
    add_run_options(run)

    summary = commands.add_parser("summary", help="judge a run against the targets, worst first")
    summary.set_defaults(command=summary_command)
    summary.add_argument("runs", type=Path, nargs="+", metavar="RUN.json", help="later rows win")
    summary.add_argument("-a", "--all", action="store_true", help="leave no row out")

    page = commands.add_parser("page", help="write benchmarks.md and its charts")
    page.set_defaults(command=page_command)
    page.add_argument("runs", type=Path, nargs="+", metavar="RUN.json", help="later rows win")
    page.add_argument("--docs", type=Path, default=ROOT / "docs", metavar="FOLDER")

    changes = commands.add_parser("compare", help="flag Skua's regressions, with exit status 1")
    changes.set_defaults(command=compare_command)
    changes.add_argument("old", type=Path, metavar="OLD.json")
    changes.add_argument("new", type=Path, metavar="NEW.json")
    changes.add_argument(
        "--margin",
        type=amount,
        default=5,
        metavar="PERCENT",
        help="the gap, beyond the noise, that counts as a change (default: 5)",
    )
    return top


def main() -> int:
    words = sys.argv[1:]
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words = ["run", *words]
    args = parser().parse_args(words)
    try:
        return int(args.command(args))
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


sys.exit(main())
