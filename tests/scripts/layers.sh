#!/usr/bin/env bash
# Show that scripts/check-layers and check-circles can fail, on mock trees.
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"

scripts=$(dirname "$0")/../../scripts

# exits STATUS FILE HEADER [CODE]: the verdict on a tree in which FILE includes HEADER.
exits() {
    local tree=$scratch/$checks
    mkdir -p "$tree"/{os,sched/steal,api,"$(dirname "$2")"}
    touch "$tree"/{os/clock.h,sched/worker.h,sched/steal/join.h,api/pool.h}
    echo "#include $3 ${4:-}" >"$tree/$2"
    "$scripts/check-layers" "$tree"
    [[ $? == "$1" ]]
}

check "a lower layer is allowed" exits 0 sched/a.c '"os/clock.h"'
check "the same layer is allowed" exits 0 sched/a.c '"worker.h"'
check "a system header is allowed" exits 0 os/a.c '<sched.h>'
check "a higher layer is refused" exits 1 os/a.c '"sched/worker.h"'
check "a higher layer by a relative path is refused" exits 1 os/a.h '"../sched/worker.h"'
check "a sub-folder belongs to its layer" exits 0 sched/teams/a.c '"sched/steal/join.h"'
check "a higher layer from a sub-folder is refused" exits 1 sched/teams/a.c '<api/pool.h>'
check "a file at the top of src/ is refused" exits 1 a.c '<stdio.h>'
check "an unknown layer is refused" exits 1 other/a.c '<stdio.h>'
check "a layer may use its own fields" exits 0 sched/a.c '"sched/sched.h"' 'sched->lock'
check "another layer's fields are refused" exits 1 api/a.c '"sched/sched.h"' 'pool->sched.lock'

# circles_exit STATUS CALLER:CALLEE...: the verdict on a library with one file for each caller.
circles_exit() {
    local tree=$scratch/$checks call
    mkdir -p "$tree"
    for call in "${@:2}"; do
        echo "void ${call#*:}(void); void ${call%:*}(void) { ${call#*:}(); }" |
            cc -c -x c - -o "$tree/${call%:*}.o"
    done
    ar rc "$tree/mock.a" "$tree"/*.o
    "$scripts/check-circles" "$tree/mock.a" 2>/dev/null
    [[ $? == "$1" ]]
}

check "a chain of calls is allowed" circles_exit 0 a:b b:c c:d
check "a circle of calls is refused" circles_exit 1 a:b b:c c:a
for archive; do
    check "the files of ${archive##*/} form no circle" "$scripts/check-circles" "$archive"
done

finish
