#!/usr/bin/env bash
# Measure pgz, treesum and hashd against their targets, in under a minute on a quiet machine.
# Usage: bench/examples.sh [TREE], where TREE is the input, /usr/include by default.
# The status is 1 if a target was missed.
set -euo pipefail
tree=$(realpath -e "${1:-/usr/include}")
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../scripts/lib/common.sh"
export LC_ALL=C

threads=2
export SKUA_THREADS=$threads
programs=$builds/examples/examples
missed=0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# report NAME FIGURE BASE UNIT COMPARISON BOUND: FIGURE / BASE should compare so with BOUND.
report() {
    awk -v name="$1" -v figure="$2" -v base="$3" -v unit="$4" -v target="$5 $6" "BEGIN {
        met = figure / base $5 $6
        printf \"%-36s %9.1f %9.1f %-4s %6.3f  %-8s %s\n\",
            name, figure, base, unit, figure / base, target, met ? \"met\" : \"MISSED\"
        exit !met
    }" || missed=1
}

# race RUNS OURS THEIRS: run the two in turn after a warm-up, and set their median times in ms.
race() {
    local -A times=()
    local run command start
    for ((run = 0; run <= $1; run++)); do
        for command in "$2" "$3"; do
            start=${EPOCHREALTIME/./}
            "$command" >/dev/null
            ((run == 0)) || times[$command]+="$((${EPOCHREALTIME/./} - start))e-3"$'\n'
        done
    done
    ours=$(printf %s "${times[$2]}" | median)
    theirs=$(printf %s "${times[$3]}" | median)
}

median() {
    sort -g | awk '{ sorted[NR] = $1 } END { print sorted[int((NR + 1) / 2)] }'
}

run_pgz() {
    "$programs/pgz" "-$level" -p "$threads" <"$scratch/input"
}

run_pigz() {
    pigz "-$level" -p "$threads" <"$scratch/input"
}

run_treesum() {
    "$programs/treesum" "$tree"
}

# Batches, so that both processes have work to the end.
run_xargs() {
    find "$tree" -type f -print0 | xargs -0r -n 256 -P "$threads" sha256sum
}

install_packages "${demo_packages[@]}" "${example_packages[@]}"
configure examples -Dexamples=enabled -Dtests=disabled -Dbench=disabled
output=$(meson compile -C "$builds/examples" pgz treesum hashd hashd-load 2>&1) || die "$output"

printf '%-36s %9s %9s %-4s %6s  %s\n' "$threads threads" figure against "" ratio target

head -c 48M <(tar -cf - -C "$tree" . 2>/dev/null) >"$scratch/input"
for level in 1 6; do
    race 7 run_pgz run_pigz
    report "pgz -$level / pigz: time" "$ours" "$theirs" ms '<=' 1.03
    report "pgz -$level / pigz: size" "$(run_pgz | wc -c)e-3" "$(run_pigz | wc -c)e-3" kB '<=' 1.005
done

race 7 run_treesum run_xargs
report "treesum / xargs sha256sum: time" "$ours" "$theirs" ms '<' 1

declare -A load
"$programs/hashd-load" "$programs/hashd" 5 >"$scratch/load"
while read -r name value; do load[$name]=$value; done <"$scratch/load"
report "hashd: offered / capacity" "${load[offered_per_s]}" "${load[capacity_per_s]}" /s '>=' 9.9
report "hashd: answered / requests" "$((load[served] + load[busy]))" "${load[requests]}" "" '==' 1
report "hashd: served / capacity" "${load[served_per_s]}" "${load[capacity_per_s]}" /s '>=' 0.9
report "hashd: p99 / time to drain" "${load[p99_ms]}" "${load[drain_ms]}" ms '<=' 2
report "hashd: memory, overload / capacity" "${load[overload_kib]}" "${load[capacity_kib]}" KiB '<=' 1.1

((missed == 0))
