#!/usr/bin/env bash
# Build and run every ```c block of README.md and docs/. Each is a whole program.
# Usage: docs.sh SOURCE_ROOT SHARED_LIBRARY COMPILER...
set -uo pipefail
shopt -s nullglob
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"

root=$1
library=$(realpath "$2")
compiler=("${@:3}")

# extract PAGE FOLDER: write each block to FOLDER/<line of its fence>.c. Errors point at the page.
extract() {
    awk -v folder="$2" '
        /^[ \t]*```c[ \t\r]*$/ {
            program = folder "/" FNR ".c"
            printf "#line %d \"%s\"\n", FNR + 1, FILENAME >program
            next
        }
        /^[ \t]*```/ { program = "" }
        program { print >program }
    ' "$1"
}

builds_and_runs() {
    "${compiler[@]}" -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -pthread -Iinclude \
        "$1" "$library" -Wl,-rpath,"$(dirname "$library")" -lm -o "$1.out" &&
        (cd "$scratch" && timeout 60 "$1.out" </dev/null)
}

cd "$root" || exit
for page in README.md docs/*.md docs/internals/*.md; do
    mkdir -p "$scratch/$page"
    extract "$page" "$scratch/$page" || exit
    for program in "$scratch/$page"/*.c; do
        check "$page:$(basename "$program" .c)" builds_and_runs "$program"
    done
done

finish
