#!/usr/bin/env bash
# libgomp pins the main thread before main(). Workers must still get the CPUs of the process.
# Usage: openmp.sh SOURCE_ROOT SHARED_LIBRARY STATIC_LIBRARY
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$1/tests/scripts/tap.sh"

shared=$(realpath "$2")
static=$(realpath "$3")
read -ra needs <<<"$(pkg-config --libs ck liburcu-bp)"
compile=(gcc -O1 -D_GNU_SOURCE -fopenmp -I"$1/include" "$(dirname "$0")/openmp_user.c")
link=(gcc -pthread "-Wl,--no-as-needed,-rpath,$(dirname "$shared")" -o "$scratch/user")
unset "${!OMP_@}" "${!GOMP_@}"
cpus=$(nproc)
first=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)

# works_with LIBRARY...: in that order.
works_with() {
    "${link[@]}" "$scratch/user.o" "$@" "${needs[@]}" &&
        OMP_PROC_BIND=true "$scratch/user" "$cpus" &&
        OMP_PLACES="{$first}" "$scratch/user" "$cpus" &&
        GOMP_CPU_AFFINITY=$first "$scratch/user" "$cpus" &&
        OMP_PROC_BIND=true taskset --cpu-list "$first" "$scratch/user" 1
}

works_when_loaded_late() {
    "${compile[@]}" -shared -fPIC "$shared" "-Wl,-rpath,$(dirname "$shared")" \
        -o "$scratch/module.so" && "${compile[@]}" -DLATE -ldl -o "$scratch/host" &&
        OMP_PROC_BIND=true "$scratch/host" "$cpus" "$scratch/module.so"
}

"${compile[@]}" -c -o "$scratch/user.o" || exit
for skua in "$shared" "$static"; do
    for gomp in -l:libgomp.so -l:libgomp.a; do
        check "$(basename "$skua"), then $gomp" works_with "$skua" "$gomp"
        check "$gomp, then $(basename "$skua")" works_with "$gomp" "$skua"
    done
done
check "loaded after the binding" works_when_loaded_late

finish
