#!/usr/bin/env bash
# Show that scripts/check-layers can fail, on mock trees.
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"

check_layers=$(dirname "$0")/../../scripts/check-layers

# exits STATUS FILE HEADER: the verdict on a tree in which FILE includes HEADER.
exits() {
    local tree=$scratch/$checks
    mkdir -p "$tree"/{os,sched/steal,api,"$(dirname "$2")"}
    touch "$tree"/{os/clock.h,sched/worker.h,sched/steal/join.h,api/pool.h}
    echo "#include $3" >"$tree/$2"
    "$check_layers" "$tree"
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

finish
