#!/usr/bin/env bash
# Check examples/pgz against gzip(1) and pigz(1). Usage: pgz.sh PGZ
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/examples.sh
source "$(dirname "$0")/examples.sh"

pgz=$(realpath "$1")
seed=${SKUA_TEST_SEED:-$RANDOM}
echo "SKUA_TEST_SEED=$seed" >&2
cd "$scratch" || exit

# restores FILE OPTION...
restores() {
    "$pgz" "${@:2}" "$1" | gzip -dc | cmp - "$1"
}

# gives ARCHIVE COMMAND...
gives() {
    "${@:2}" | cmp - "$1"
}

# as_small_as_pigz FILE LEVEL: within half a per cent.
as_small_as_pigz() {
    local ours theirs
    ours=$("$pgz" "$2" <"$1" | wc -c) && theirs=$(pigz "$2" <"$1" | wc -c) &&
        echo "$ours bytes against $theirs" && ((ours * 200 <= theirs * 201))
}

# The reader takes a few bytes at a time, far more slowly than they are made.
peak_kib_into_slow_pipe() {
    yes | head -c "$1" | peak_kib >(dd bs=2 of=/dev/null status=none) "$pgz" -1 -p 2
}

memory_is_flat() {
    grew_by_less 8 "$(peak_kib_into_slow_pipe 4M)" "$(peak_kib_into_slow_pipe 64M)"
}

# The input is endless, so only the error can end it.
into_closed_pipe() {
    "$pgz" -1 </dev/zero | true
}

# on_terminal COMMAND_LINE: it may use $pgz.
on_terminal() {
    pgz=$pgz SHELL=/bin/sh script --quiet --return --command "$1" /dev/null </dev/null
}

shows_progress() {
    on_terminal "\"\$pgz\" text >shown.gz" | grep -E '[0-9] MB of [0-9.]+ MB' && cmp shown.gz text.gz
}

is_silent() {
    "$pgz" text 2>&1 >/dev/null | cmp - /dev/null
}

spares_a_terminal() {
    ! on_terminal "\"\$pgz\" text" >screen && grep "usage: pgz" screen
}

# spares_its_input COMMAND_LINE: it may use $pgz. The limit ends one that feeds on its output.
spares_its_input() {
    cp noise own &&
        pgz=$pgz fails_with 2 "is also the output" timeout 60 sh -c "ulimit -f 20000; $1" &&
        cmp own noise
}

# Words from a vocabulary that fills much of the window, so that a block needs the one before.
awk -v seed="$seed" 'BEGIN {
    srand(seed)
    for (i = 0; i < 1000; i++) word[i] = rand() rand()
    for (i = 0; i < 200000; i++) print word[int(rand() * 1000)]
}' >text
gzip -1 <text >noise
"$pgz" -p 1 text >text.gz

for size in 0 1 32768 131071 131072 131073 262144; do
    head -c "$size" text >part
    check "$size bytes" restores part
done
check "text" restores text
check "bytes that do not compress" restores noise
for level in -1 -6 -9; do
    check "level $level" restores text "$level"
    if command -v pigz >/dev/null; then
        check "level $level is as small as pigz's" as_small_as_pigz text "$level"
    else
        skip "level $level is as small as pigz's" "pigz is not installed"
    fi
done

for threads in 2 3 8 64; do
    check "the same bytes on $threads threads" gives text.gz "$pgz" -p "$threads" text
done
check "the same bytes from a pipe" gives text.gz "$pgz" < <(dd if=text bs=1000 status=none)
check "the same bytes from -" gives text.gz "$pgz" - <text
check "memory is flat into a slow pipe" memory_is_flat

check "progress on a terminal" shows_progress
check "no progress elsewhere" is_silent
check "no archive on a terminal" spares_a_terminal

touch own && ln own link && mkfifo fifo
for line in "own >>own" "<own >>own" "own >>link" "own 1<>own" "<>fifo >fifo"; do
    check "pgz $line is refused" spares_its_input "\"\$pgz\" $line"
done
check "a device may be both input and output" into /dev/null "$pgz" /dev/null

check "a full disk, short output" fails_with 2 "No space left" into /dev/full "$pgz" /dev/null
check "a full disk, endless input" fails_with 2 "No space left" into /dev/full "$pgz" /dev/zero
check "a closed pipe" fails_with 2 "Broken pipe" into_closed_pipe
check "a missing file" fails_with 2 "absent: No such file" "$pgz" absent
check "a directory" fails_with 2 "cannot read .: Is a directory" "$pgz" .
check "two files" fails_with 2 "usage: pgz" "$pgz" text noise
check "an unknown option" fails_with 2 "usage: pgz" "$pgz" -d text
check "a bad thread count" fails_with 2 "-p takes a number" "$pgz" -p 0 text

finish
