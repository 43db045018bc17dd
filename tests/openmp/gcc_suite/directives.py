"""What a test of GCC's asks for in its DejaGnu directives, such as { dg-do run }."""

import fnmatch
import platform
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

# A word of Tcl: a string, or a list in braces.
Word = str | list["Word"]

TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"|([{}])|([^\s{}]+)')
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass
class Directives:
    runs: bool = True
    should_fail: bool = False
    output: str = ""  # a regular expression
    options: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def parse_list(text: str) -> list[Word]:
    """The words of the list that `text` starts with."""
    open_lists: list[list[Word]] = []
    for token in TOKEN.finditer(text):
        quoted, brace, bare = token.groups()
        if brace == "{":
            open_lists.append([])
        elif brace == "}":
            closed = open_lists.pop()
            if not open_lists:
                return closed
            open_lists[-1].append(closed)
        else:
            word = re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), quoted or "")
            open_lists[-1].append(bare or word)
    return []


@cache
def features() -> set[str]:
    """The effective targets that hold here. Those of offloading do not."""
    found = {"fd_truncate", "fpic", "large_long_double", "lp64", "lto", "shared", "size32plus"}
    found |= {"sync_int_long", "tls", "tls_runtime"}
    if platform.machine() == "x86_64":
        found |= {"__float128", "sse2_runtime", "vect_simd_clones"}
        if "avx" in Path("/proc/cpuinfo").read_text().split():
            found.add("avx_runtime")
    return found


def holds(selector: Word, language: str) -> bool:
    match selector:
        case str(name):
            triple = f"{platform.machine()}-pc-linux-gnu"
            return name == language or name in features() or fnmatch.fnmatch(triple, name)
        case ["target", *rest]:
            return holds(rest, language)
        case ["!", operand]:
            return not holds(operand, language)
        case [left, "&&", *rest]:
            return holds(left, language) and holds(rest, language)
    return any(holds(choice, language) for choice in selector)


def read_directives(source: Path, language: str) -> Directives:
    found = Directives()
    text = source.read_text(errors="replace")
    for directive in re.finditer(r"\{\s*dg-.*", text):
        match parse_list(directive[0]):
            case ["dg-do", action, *selector]:
                found.runs &= action == "run" and (not selector or holds(selector, language))
            case ["dg-require-effective-target", feature, *_]:
                found.runs &= holds(feature, language)
            case ["dg-skip-if", _, selector]:
                found.runs &= not holds(selector, language)
            case ["dg-options" | "dg-additional-options", str(options), *selector]:
                if not selector or holds(selector, language):
                    found.options += options.split()
            case ["dg-additional-sources", str(sources)]:
                found.sources += sources.split()
            case ["dg-set-target-env-var", str(name), str(value)]:
                found.environment[name] = value
            case ["dg-shouldfail", *_]:
                found.should_fail = True
            case ["dg-output", str(pattern), *selector]:
                if not selector or holds(selector, language):
                    found.output += pattern
    return found
