#!/usr/bin/env bash
# Run examples/mpi/mpi_uts under MPICH, on this machine alone. Usage: mpi.sh MPIEXEC MPI_UTS
set -uo pipefail

# The launcher listens on every interface, whatever its options, so give it only loopback.
isolate=(unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh)
PATH=$PATH:/usr/sbin
if ! "${isolate[@]}" true; then
    echo "1..0 # SKIP needs ip(8), and permission to create a network namespace"
    exit 0
fi

# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/../scripts/tap.sh"

mpiexec=$1
program=$2
unset SKUA_THREADS

# Ranks talk through shared memory, and the launcher through loopback. hwloc looks for no display.
export UCX_TLS=self,posix UCX_NET_DEVICES=lo HWLOC_COMPONENTS=-gl
local_only=(-launcher fork -rmk user -hosts 127.0.0.1 -localhost 127.0.0.1 -iface lo)

# launch TREE OPTION...
launch() {
    timeout 60 "${isolate[@]}" "$mpiexec" "${local_only[@]}" "${@:2}" "$program" "$1" \
        </dev/null >"$scratch/out" 2>&1
    local status=$?
    cat "$scratch/out"
    return $status
}

# counts TREE NODES RANKS OPTION...: the total is right, and each rank has done some of the work.
counts() {
    launch "$1" -n "$3" "${@:4}" && grep "^total: nodes $2, .* as expected" "$scratch/out" &&
        [[ $(grep -c '^rank .* nodes [1-9]' "$scratch/out") == "$3" ]]
}

# In the last launch.
threads_of_all_ranks() {
    awk '/^rank/ { sum += $4 } END { print sum }' "$scratch/out"
}

refuses_an_unknown_tree() {
    launch oak -n 2
    [[ $? == 2 ]] && grep -F "must name a tree" "$scratch/out"
}

check "one rank" counts small-binomial 9369 1
cpus=$(threads_of_all_ranks)

check "two ranks count T1" counts t1 4130071 2 -bind-to none
check "unbound ranks divide the CPUs" test "$(threads_of_all_ranks)" = $((cpus > 2 ? cpus : 2))

check "two bound ranks" counts small-binomial 9369 2 -bind-to hwthread
check "bound ranks keep to their CPU" test "$(threads_of_all_ranks)" = 2

check "an unknown tree" refuses_an_unknown_tree

finish
