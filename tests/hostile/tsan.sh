#!/usr/bin/env bash
# The steps of docs/sanitizers.md, from gcc and from clang, against one build of libskua-tsan.a.
# Usage: tsan.sh FOLDER_WITH_SKUA_TSAN_PC
set -uo pipefail
here=$(dirname "$0")
# shellcheck source=tests/scripts/tap.sh
source "$here/../scripts/tap.sh"

read -ra flags < <(PKG_CONFIG_PATH=$1 pkg-config --cflags --libs skua-tsan)
sources=(-D_GNU_SOURCE -I"$here/.."
    "$here"/{tsan_user,tour_jobs,tour_tasks}.c "$here"/../support/{check,poll,threads}.c)

is_quiet() {
    "$@" 2>"$scratch/report" && [[ ! -s $scratch/report ]] && return
    cat "$scratch/report"
    return 1
}

reports_race() {
    ! TSAN_OPTIONS=halt_on_error=1 "$@" 2>"$scratch/report" &&
        grep 'WARNING: ThreadSanitizer: data race' "$scratch/report" &&
        grep write_parcel "$scratch/report"
}

for compiler in gcc clang; do
    program=$scratch/$compiler
    check "$compiler builds against skua-tsan" \
        "$compiler" -g -O1 "${sources[@]}" "${flags[@]}" -o "$program"
    check "$compiler: a correct program gets no report" is_quiet "$program"
    check "$compiler: nor does one that leaves its pools standing" is_quiet "$program" abandon
    check "$compiler: a race with a task is found" reports_race "$program" task
    check "$compiler: a race with a job is found" reports_race "$program" job
done

finish
