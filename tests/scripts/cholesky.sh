#!/usr/bin/env bash
# Run examples/cholesky, which checks itself, and read its timeline. Usage: cholesky.sh CHOLESKY
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/examples.sh
source "$(dirname "$0")/examples.sh"

cholesky=$1

# factors THREADS TILES SIDE: rightly, and in as many tasks as the loop nest has calls.
factors() {
    SKUA_THREADS=$1 "$cholesky" "$2" "$3" >"$scratch/output" &&
        grep -E "^  all, ever .* 0 +$(($2 * ($2 + 1) * ($2 + 2) / 6)) " "$scratch/output"
}

names_its_tasks() {
    SKUA_TRACE=$scratch/trace factors 2 6 32 &&
        jq --exit-status '[.traceEvents[] | select(.cat == "task" or .cat == "user") | .name]
            | group_by(.) | map({(.[0]): length}) | add
            == {potrf: 6, trsm: 15, syrk: 15, gemm: 20, "LAPACK, 192 rows": 1}' "$scratch/trace"
}

check "one element" factors 2 1 1
check "one thread" factors 1 7 33
check "large tiles" factors 2 4 160
# Without serial_openblas.h, threads share a work buffer in this one.
check "many small tiles" factors 8 64 16
check "the timeline names each task" names_its_tasks
for arguments in 0 4x '4 -1' '200 200' '1 1 1'; do
    # shellcheck disable=SC2086 # they are several
    check "'$arguments' is refused" fails_with 2 usage "$cholesky" $arguments
done

finish
