#!/usr/bin/env bash
# SKUA_TRACE in a program that forks and executes others: no timeline replaces another.
# Usage: traced_family.sh PROGRAM
set -uo pipefail
here=$(dirname "$0")
# shellcheck source=tests/scripts/tap.sh
source "$here/../scripts/tap.sh"
program=$(realpath "$1")

pools_in() {
    jq --raw-output '[.traceEvents[] | select(.cat == "job") | .args.pool] | join("+")' "$@"
}

# leaves FIRST OTHERS STEP...: the pools in the named file, and those in the other files, sorted.
# An earlier run has left a file of that name.
leaves() (
    cd "$(mktemp --directory --tmpdir="$scratch")" || exit
    shopt -s nullglob
    SKUA_TRACE=trace "$program" earlier && SKUA_TRACE=trace "$program" "${@:3}" &&
        diff <(pools_in trace) - <<<"$1" &&
        diff <(pools_in trace.* </dev/null | sort | xargs) - <<<"$2"
)

check "a run replaces the file of an earlier one" leaves a+b "" a b
check "a daemon that forks first takes the name" leaves a "" fork daemon a end
check "a forked child writes beside its parent" leaves a+c b a fork b end c
check "so do the children of a server, one after another" leaves a "b c" fork a end fork b end c
check "an executed program writes beside its parent" leaves a+c b a fork exec b end c
check "a parent spares the file of a program that came first" leaves a b fork exec a end b
check "each image of one process has its own" leaves a "b c" a exec b exec c

finish
