#!/usr/bin/env bash
# Compare examples/psort with sort(1). Usage: psort.sh PSORT
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
export LC_ALL=C

psort=$1
seed=${SKUA_TEST_SEED:-$RANDOM}
echo "SKUA_TEST_SEED=$seed" >&2

# matches_sort FILE [THREADS]
matches_sort() {
    SKUA_THREADS=${2:-2} "$psort" "$1" | cmp - <(sort "$1")
}

# sorts BYTES: the input is given with the escapes of printf.
sorts() {
    printf %b "$1" >"$scratch/small" && matches_sort "$scratch/small"
}

# sorts_a_pipe FILE NAME: NAME is what psort is told to read.
sorts_a_pipe() {
    "$psort" "$2" < <(cat "$1") | cmp - <(sort "$1")
}

# shellcheck disable=SC2094 # that is the test
appends_once() {
    cp "$1" "$scratch/own" && "$psort" "$scratch/own" >>"$scratch/own" &&
        cmp "$scratch/own" <(cat "$1" && sort "$1")
}

# fails_with MESSAGE OUTPUT ARGUMENT...
fails_with() {
    local message=$1 output=$2
    shift 2
    "$psort" "$@" >"$output" 2>"$scratch/error"
    [[ $? == 2 ]] && grep -F "$message" "$scratch/error"
}

# random_lines COUNT: few distinct bytes, so that lines often tie or share a long beginning.
random_lines() {
    awk -v seed="$seed" -v count="$1" 'BEGIN {
        srand(seed)
        for (i = 0; i < count; i++) {
            line = rand() < 0.3 ? "a shared beginning" : ""
            for (left = int(rand() * 14); left > 0; left--)
                line = line substr("012345", 1 + int(rand() * 6), 1)
            print line
        }
    }' | tr 0123 '\000\r\200\377'
}

check "an empty file" sorts ''
check "one empty line" sorts '\n'
check "empty lines" sorts 'b\n\n\na\n\n'
check "no last newline" sorts 'b\nc\na'
check "CRLF" sorts 'b\r\na\r\na\nab\r\na\t\r\n\r'
check "NUL bytes" sorts 'a\0b\na\0\0\na\0a\na\na\0\n\0\n\n\0'
check "bytes above 127" sorts '\xff\n\xc3\xa9\nz\n\x80\n\x7f\n'
check "lines that differ after eight bytes" sorts '12345678b\n12345678\n12345678a\n1234567\nx\n'
check "a beginning that all lines share" sorts '/usr/lib\n/usr/bin/b\n/usr\n/usr/bin/a\n/usq\n'

for size in 65535 65536 65537; do
    head -c "$size" /dev/zero >"$scratch/unended"
    check "$size bytes with no newline" matches_sort "$scratch/unended"
done

random_lines 200000 >"$scratch/random"
for threads in 1 2 3 8 64; do
    check "random lines, SKUA_THREADS=$threads" matches_sort "$scratch/random" "$threads"
done
sort "$scratch/random" >"$scratch/sorted"
check "sorted lines" matches_sort "$scratch/sorted"
sort -r "$scratch/random" >"$scratch/reversed"
check "reversed lines" matches_sort "$scratch/reversed"
yes same | head -n 50000 >"$scratch/equal"
check "equal lines" matches_sort "$scratch/equal"

check "a pipe as -" sorts_a_pipe "$scratch/random" -
check "a pipe by name" sorts_a_pipe "$scratch/random" /dev/stdin
check "output that is appended to the input is not read" appends_once "$scratch/random"

check "no argument" fails_with "usage: psort FILE" /dev/null
check "a missing file" fails_with "$scratch/absent: No such file" /dev/null "$scratch/absent"
check "a directory" fails_with "$scratch: Is a directory" /dev/null "$scratch"
check "a full disk, short output" fails_with "No space left" /dev/full "$scratch/small"
check "a full disk, long output" fails_with "No space left" /dev/full "$scratch/random"

finish
