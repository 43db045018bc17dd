#!/usr/bin/env bash
# What a timeline calls a job in programs that are built in different ways.
# Usage: function_names.sh SOURCE_ROOT SHARED_LIBRARY
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/../../scripts/tap.sh"

include=$(realpath "$1/include")
library=$(realpath "$2")
cd "$scratch" || exit

cat >job.c <<'END'
#include <skua.h>
#include <stdio.h>

static int private_job(void *arg) { return arg != NULL; }

/* Arguments ask for a file to be renamed before the timeline is written. */
int run_job(int argc, char **argv)
{
    skua_span_end(skua_span_begin(), "before any pool");
    return skua_execute(NULL, private_job, NULL) != SKUA_OK ||
           skua_await_idle(NULL, SKUA_FOREVER) != SKUA_OK || (argc == 3 && rename(argv[1], argv[2]));
}
END
echo 'int run_job(int, char **); int main(int c, char **v) { return run_job(c, v); }' >main.c

# build OUTPUT COMPILER ARGUMENT...
build() {
    "${@:2}" -I"$include" -x none "$library" -Wl,-rpath,"${library%/*}:$scratch" -o "$1"
}

# name_in CATEGORY COMMAND...
name_in() {
    SKUA_TRACE=trace "${@:2}" &&
        jq --raw-output --arg kind "$1" '.traceEvents[] | select(.cat == $kind) | .name' trace
}

# is_called NAME COMPILER ARGUMENT...
is_called() {
    build program "${@:2}" && diff <(echo "$1") <(name_in job ./program)
}

is_found_in_a_library() {
    build 'lib job.so' cc -shared -fPIC job.c && is_called private_job cc main.c './lib job.so'
}

is_left_to_addr2line() {
    local name
    build program cc main.c job.c && strip -o stripped program && name=$(name_in job ./stripped) &&
        [[ $name == stripped+0x* && $(addr2line -fe program "${name#*+}") == private_job$'\n'* ]]
}

# The field e_shoff, at byte 40, is made to point beyond the file.
needs_no_sections() {
    cp program damaged && printf '\377\377\377\177' |
        dd of=damaged bs=1 seek=40 conv=notrunc status=none &&
        [[ $(name_in job ./damaged) == damaged+0x* ]]
}

is_not_taken_from_a_newer_file() {
    cp program old && cp program new && [[ $(name_in job ./old new old) == job ]]
}

check "a static function has its name" is_called private_job cc main.c job.c
check "a span starts SKUA_TRACE" diff <(echo "before any pool") <(name_in user ./program)
check "at a fixed address" is_called private_job cc -no-pie -fno-pie main.c job.c
check "in C++" is_called 'private_job(void*)' c++ -Wl,--no-as-needed -x c++ main.c job.c
check "in a shared library" is_found_in_a_library
check "a stripped program gives an address for addr2line" is_left_to_addr2line
check "so does one whose section headers are wrong" needs_no_sections
check "a program that has been replaced gives no name" is_not_taken_from_a_newer_file

finish
