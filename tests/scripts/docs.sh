#!/usr/bin/env bash
# Check the code and the links of every page. A ```c block is a whole program, which is built and
# run, unless it follows the line <!-- From PATH -->: then it is an excerpt of that file.
# Usage: docs.sh SOURCE_ROOT SHARED_LIBRARY COMPILER...
set -uo pipefail
shopt -s nullglob
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"

root=$1
library=$(realpath "$2")
compiler=("${@:3}")

# extract PAGE FOLDER: write each program to FOLDER/<line of its fence>.c, so that errors point at
# the page, and each excerpt to FOLDER/<line of its fence>.excerpt, after the path of its source.
extract() {
    awk -v folder="$2" '
        /^[ \t]*```c(pp)?[ \t\r]*$/ {
            block = folder "/" FNR (source ? ".excerpt" : /cpp/ ? ".cpp" : ".c")
            print (source ? source : "#line " (FNR + 1) " \"" FILENAME "\"") >block
            next
        }
        /^[ \t]*```/ { block = "" }
        block { print >block }
        { source = /^<!-- From [^ ]+ -->$/ ? $3 : "" }
    ' "$1"
}

builds_and_runs() {
    local language=(-std=c11) runtime=()
    [[ $1 == *.c ]] || language=(-std=c++17) runtime=(-lstdc++)
    "${compiler[@]}" "${language[@]}" -O2 -Wall -Wextra -Wpedantic -Werror -pthread -Iinclude \
        "$1" "$library" -Wl,-rpath,"$(dirname "$library")" "${runtime[@]}" -lm -o "$1.out" &&
        (cd "$scratch" && timeout 60 "$1.out" </dev/null)
}

is_in_its_source() {
    [[ $(<"$(head -n 1 "$1")") == *"$(tail -n +2 "$1")"* ]]
}

# prose PAGE: all but its code blocks.
prose() {
    awk '/^[ \t]*```/ { in_code = !in_code; next } !in_code' "$1"
}

# anchors PAGE: the names that GitHub gives to its headings.
anchors() {
    prose "$1" | sed -En '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

links_lead_somewhere() {
    local path anchor file status=0
    while IFS='#' read -r path anchor; do
        file=$(dirname "$1")/${path:-$(basename "$1")}
        [[ -e $file ]] && { [[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors "$file"); } && continue
        echo "$1: nothing is at $path${anchor:+#$anchor}"
        status=1
    done < <(prose "$1" | grep -oE '\]\([^):]+\)' | sed -E 's/^..(.*).$/\1/')
    return $status
}

cd "$root" || exit
for page in *.md examples/*.md docs/*.md docs/internals/*.md; do
    mkdir -p "$scratch/$page"
    extract "$page" "$scratch/$page" || exit
    for program in "$scratch/$page"/*.c{,pp}; do
        check "$page:$(basename "${program%.*}")" builds_and_runs "$program"
    done
    for excerpt in "$scratch/$page"/*.excerpt; do
        check "$page:$(basename "$excerpt" .excerpt)" is_in_its_source "$excerpt"
    done
    check "$page: links" links_lead_somewhere "$page"
done

finish
