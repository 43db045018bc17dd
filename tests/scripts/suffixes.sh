#!/usr/bin/env bash
# Compare examples/suffixes with sort(1). Usage: suffixes.sh SUFFIXES
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/examples.sh
source "$(dirname "$0")/examples.sh"

suffixes=$1
export LC_ALL=C

# agrees FILE: with a sort of the suffixes in hex. None of its repeats is over 200 bytes long.
agrees() {
    od -An -v -tx1 "$1" | tr -d ' \n' |
        awk '{ for (i = 0; 2 * i < length($0); i++) print substr($0, 2 * i + 1, 400), i }' |
        sort | cut -d ' ' -f 2 >"$scratch/expected" &&
        "$suffixes" <"$1" >"$scratch/found" && cmp "$scratch/expected" "$scratch/found"
}

# In a run of one byte, every suffix ties until the last rounds.
sorts_zeros() {
    head -c "$1" /dev/zero | "$suffixes" | cmp - <(seq $(($1 - 1)) -1 0)
}

printf '' >"$scratch/nothing"
printf 'banana' >"$scratch/banana"
printf '\0\377\0\0\200\377\0\0' >"$scratch/binary"
seq 12000 >"$scratch/numbers"
for name in nothing banana binary; do
    check "$name" agrees "$scratch/$name"
done
for threads in 1 2 8; do
    export SKUA_THREADS=$threads
    check "$threads threads: numbers" agrees "$scratch/numbers"
    check "$threads threads: zeros" sorts_zeros 20000
done
check "a directory" fails_with 2 "cannot read" "$suffixes" <"$scratch"
check "an argument" fails_with 2 usage "$suffixes" file

finish
