"""Take GCC's tests from Debian's package of its source, and build each once."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .directives import Directives, read_directives

COMPILERS = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}

# Each folder, with the files in it that are tests and the language that they are built in.
FOLDERS = [
    ("libgomp.c", "*.c", "c"),
    ("libgomp.c-c++-common", "*.c", "c"),
    ("libgomp.c++", "*.C", "c++"),
    ("libgomp.fortran", "*.[fF]*", "fortran"),
]

DEVICE_CONSTRUCT = re.compile(r"\bomp\s+(declare\s+)?target\b|\bomp_target_", re.IGNORECASE)


@dataclass
class Program:
    name: str
    source: Path
    language: str
    directives: Directives
    binary: Path
    has_target: bool


def unpack(cache: Path) -> None:
    """Only the tests, and the two headers of declarations that some of them include."""
    if (cache / "source").exists():
        return
    version = subprocess.check_output(["gcc", "-dumpversion"], text=True).strip()
    archive = next(Path(f"/usr/src/gcc-{version}").glob("gcc-*.tar.*"), None)
    if archive is None:
        raise SystemExit(f"GCC's tests are missing: install gcc-{version}-source")
    partial = cache / "source.partial"
    partial.mkdir(parents=True, exist_ok=True)
    members = ["*/libgomp/testsuite", "*/libgomp/libgomp_g.h", "*/include/gomp-constants.h"]
    options = ["--wildcards", "--strip-components=1", "--directory", str(partial)]
    subprocess.run(["tar", "--extract", "--file", str(archive), *options, *members], check=True)
    # In place of two headers that GCC's own build generates.
    (partial / "include/config.h").write_text("#define HAVE_PTHREAD_AFFINITY_NP 1\n")
    (partial / "include/gstdint.h").write_text("#include <stdint.h>\n")
    partial.rename(cache / "source")


def find_programs(cache: Path) -> Iterator[Program]:
    """Those that are meant to run on a machine with no other device."""
    suite = cache / "source/libgomp/testsuite"
    for folder, pattern, language in FOLDERS:
        for source in sorted((suite / folder).rglob(pattern)):
            directives = read_directives(source, language)
            if directives.runs:
                name = str(source.relative_to(suite)).removeprefix("libgomp.")
                has_target = bool(DEVICE_CONSTRUCT.search(source.read_text(errors="replace")))
                yield Program(name, source, language, directives, cache / "bin" / name, has_target)


def build(program: Program, cache: Path) -> str | None:
    """Return the compiler's complaint, if it has one. Several processes may share the cache."""
    if program.binary.exists():
        return None
    work = program.binary.with_name(f"{program.binary.name}.{os.getpid()}")
    work.mkdir(parents=True, exist_ok=True)
    sources = [program.source, *(program.source.parent / s for s in program.directives.sources)]
    options = [option for option in program.directives.options if not option.startswith("-fdump")]
    includes = [f"-I{cache}/source/{folder}" for folder in ("include", "libgomp")]
    compiler = [COMPILERS[program.language], "-fopenmp", "-O1", "-w", *includes]
    command = [*compiler, *map(str, sources), *options, "-lgomp", "-lm"]
    result = subprocess.run(command, cwd=work, capture_output=True, text=True)
    if result.returncode == 0:
        (work / "a.out").rename(program.binary)
    shutil.rmtree(work)
    return result.stderr if result.returncode != 0 else None
