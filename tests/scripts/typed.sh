#!/usr/bin/env bash
# Typed tasks with unusual types: each works once stolen, or is refused with one error.
# Any other mistake in a macro gets a few lines.
# Usage: typed.sh SOURCE_ROOT SHARED_LIBRARY
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/compilers.sh
source "$(dirname "$0")/compilers.sh"

library=$(realpath "$2")
cd "$1" || exit

# builds SOURCE...: make $program.
program=$scratch/program
builds() {
    compile -O2 -Wall -Wextra -Wpedantic -Wconversion -Werror "$@" -x none "$library" \
        -Wl,-rpath,"$(dirname "$library")" -o "$program"
}

unusual_types_work() {
    builds tests/unit/sched/typed_{unusual,shared}.c && timeout 60 "$program"
}

# Clang shows up to six macros for each error, and no header can stop it.
declare -A most_lines=([gcc]=12 [clang]=60)

# diagnose TASK: what the compiler says, which must be short.
diagnose() {
    local output
    output=$(compile -fsyntax-only - 2>&1 <<END
#include <skua/sort.h>
#include <skua/typed.h>
typedef int triple[3];
typedef int function(int);
typedef struct { char bytes[SKUA_TASK_BYTES + 1]; } large;
typedef struct { __attribute__((aligned(32))) char byte; } aligned;
#ifdef __cplusplus
typedef const int &reference;
struct owner { ~owner(); int *data; };
struct movable { movable(movable &&) = default; int *data; };
#endif
$1
END
    )
    echo "$output"
    (($(wc -l <<<"$output") <= most_lines[$compiler]))
}

# explains WORDS TASK: in at most five errors.
explains() {
    local output
    output=$(diagnose "$2") && [[ $output == *"$1"* ]] &&
        (($(grep -c 'error:' <<<"$output") <= 5)) || ! echo "$output"
}

# check_mistake WORDS TASK
check_mistake() {
    check "$compiler, $language: explains $2" explains "$@"
}

# refuses WORDS TASK
refuses() {
    local errors
    errors=$(diagnose "$2" | grep 'error:') &&
        [[ $errors == *"$1"* && $errors != *$'\n'* ]] || ! echo "$errors"
}

# check_refusal WORDS TASK
check_refusal() {
    check "$compiler, $language: refuses $2" refuses "$@"
}

# exception_ends_the_process THIEF
exception_ends_the_process() {
    (
        ulimit -c 0
        timeout 60 "$program" "$1"
        [[ $? == $((128 + $(kill -l ABRT))) ]]
    ) 2>"$scratch/errors" && grep -E 'skua: a C\+\+ exception|terminat' "$scratch/errors"
}

for compiler in gcc clang; do
    for language in c c++; do
        if ! command -v "${drivers[$compiler $language]}" >/dev/null; then
            skip "$compiler, $language" "it is not installed"
            continue
        fi
        check "$compiler, $language: unusual types work" unusual_types_work

        check_refusal "arguments of f must" 'SKUA_VOID_TASK(f, (large, a)) {}'
        check_refusal "arguments of f must" 'SKUA_VOID_TASK(f, (aligned, a)) {}'
        check_refusal "result of f must" 'SKUA_TASK(large, f, (large *, a)) { return *a; }'
        check_refusal "not be an array" 'SKUA_TASK(triple, f, (int *, a)) { return a; }'
        check_refusal "a function" 'SKUA_TASK(function, f, (function, a)) { return a; }'
        check_refusal "SKUA_VOID_TASK" 'SKUA_TASK(void, f, (int, a)) {}'

        for list in '(int a)' '(int a, int b)' '(int, a), (int, b)' '(int, a, int, b)' 'int, a' \
            '(int, *a)' '(a, int)' '(void)(int, a)'; do
            check_mistake "(type, name) pairs" \
                "SKUA_TASK(int, f, $list) { f_task t = f_spawn(a); return f_sync(t) + a; }"
        done
        check_mistake "takes its result" 'SKUA_TASK(f, (int, a)) { return a; }'
        check_mistake "unless void" 'SKUA_VOID_TASK(void, f, (int, a)) {}'
        check_mistake f_scoped_ \
            'SKUA_TASK(int, f, (int, a)) { SKUA_SPAWN(t, f, a); return f_sync(t); }'
        check_mistake "parameters of f must" 'SKUA_SORT(int, f, a, b, (int c)) { return c; }'
        check_mistake "elements of f must" 'SKUA_SORT(const int, f, a, b, (void)) { return *a < *b; }'
        [[ $language == c++ ]] || continue

        check_mistake "elements of f must" 'SKUA_SORT(owner, f, a, b, (void)) { return a->data < b->data; }'

        for type in 'int &' 'int &&' reference 'triple &' 'function &' owner movable; do
            check_refusal "no reference: pass a pointer" "SKUA_VOID_TASK(f, (int, a)($type, b)) {}"
        done
        for type in 'int &' reference owner; do
            check_refusal "result of f must be plain data" \
                "SKUA_TASK($type, f, (int, a)) { throw; }"
        done

        check "$compiler: a task that throws builds" builds tests/unit/sched/typed_throw.cpp
        for thief in worker waiter; do
            check "$compiler: an exception ends the process, with a $thief as the thief" \
                exception_ends_the_process $thief
        done
    done
done

finish
