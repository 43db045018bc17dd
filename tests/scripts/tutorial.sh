#!/usr/bin/env bash
# Follow docs/tutorial.md: apply its ```diff blocks to the serial program, and after each step check
# that the program prints what the serial one does.
# Usage: tutorial.sh SOURCE_ROOT SHARED_LIBRARY COMPILER...
set -uo pipefail
shopt -s nullglob
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"

root=$(realpath "$1")
library=$(realpath "$2")
compiler=("${@:3}")

# Write each block to <step>-<line of its fence>.diff.
extract_edits() {
    awk '
        /^## Step / { step = $3 + 0 }
        /^```diff$/ { edit = sprintf("%d-%04d.diff", step, FNR); next }
        /^```/ { edit = "" }
        edit { print >edit }
    ' "$root/docs/tutorial.md"
}

# apply EDIT: a reader has no line numbers to go by, so the old text must occur exactly once.
apply() {
    local program old new
    program=$(<typos.c)
    old=$(sed '/^+/d; s/^.//' "$1")
    new=$(sed '/^-/d; s/^.//' "$1")
    if [[ $program != *"$old"* || $program == *"$old"*"$old"* ]]; then
        printf 'typos.c should have exactly one of this:\n%s\n' "$old"
        return 1
    fi
    printf '%s\n' "${program%%"$old"*}$new${program#*"$old"}" >typos.c
}

build() {
    "${compiler[@]}" -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -pthread -I"$root/include" \
        typos.c "$library" -Wl,-rpath,"$(dirname "$library")" -o typos
}

finds_planted_typo() {
    build && ./typos text >expected && grep -x 'albatrosss -> albatross' expected
}

step_matches_serial() {
    local edit threads
    for edit in "$1"-*.diff; do
        apply "$edit" || return
    done
    build || return
    for threads in 1 4; do
        SKUA_THREADS=$threads ./typos text | cmp - expected || return
    done
    ./typos /dev/null | cmp - /dev/null
}

cd "$scratch" || exit
cp "$root/examples/tutorial/typos.c" . && extract_edits || exit
{ cat "$root"/include/skua/*.h && echo albatross{,,,,s}; } >text

check "the serial program finds a planted typo" finds_planted_typo
for step in $(printf '%s\n' *.diff | cut -d- -f1 | uniq); do
    check "after step $step, the output is the serial program's" step_matches_serial "$step"
done
check "the result uses Skua" grep -q SKUA_FOR typos.c

finish
