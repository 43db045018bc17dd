#!/usr/bin/env bash
# Typed loops under each compiler: they work, they vectorise, and a mistake gets a short error.
# Usage: typed_loops.sh SOURCE_ROOT SHARED_LIBRARY
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/compilers.sh
source "$(dirname "$0")/compilers.sh"

library=$(realpath "$2")
cd "$1" || exit

# The sum that it prints must not depend on the compiler, or on whether that vectorised.
# cases_work LEVEL
cases_work() {
    compile - "$1" -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror -x none "$library" \
        -iquote tests/unit/algorithms -Wl,-rpath,"$(dirname "$library")" -o "$scratch/program" <<END &&
#include <assert.h>
#include <stdio.h>
#define CHECK assert
#include "typed_loop_cases.h"
int main(void)
{
    for (size_t count = 0; count < 100000; count += count / 2 + 1)
        check_typed_loops(NULL, count, count * 12345 / 7);
    printf("%a\n", (double)rough_sum(NULL, 0, 100003, 1));
}
END
        timeout 60 "$scratch/program" >>"$scratch/sums" && (($(sort -u "$scratch/sums" | wc -l) == 1))
}

# The loop's file has a vector instruction that matches, and calls nothing but Skua.
# vectorises X86_PATTERN AARCH64_PATTERN CALL LOOP
vectorises() {
    local code
    code=$(compile - -O2 -fno-stack-protector -S -o - <<END
#include <skua/typed_loops.h>
static float square(float x) { return x * x; }
$4
void use(size_t n, float *x, float *y, volatile double *result) { $3; }
END
    ) && grep -Eq "^\s($1|$2)" <<<"$code" &&
        ! grep -E '^\s(callq?|bl|blr)\s' <<<"$code" | grep -Ev 'skua_|_range_|memset'
}

check_vectorises() {
    check "$compiler, $language: vectorises ${4%%(*}" vectorises "$@"
}

# The first error has the words, and all that the compiler says is short.
# refuses WORDS LOOP
refuses() {
    local errors
    errors=$(compile - -fsyntax-only 2>&1 <<END
#include <skua/typed_loops.h>
typedef int triple[3];
typedef struct { char bytes[SKUA_SMALL_VALUE_BYTES + 1]; } large;
large join(large a, large b);
$2
END
    )
    echo "$(wc -l <<<"$errors") lines"
    [[ $(grep -m1 'error:' <<<"$errors") == *"$1"* ]] && (($(wc -l <<<"$errors") <= MOST_LINES)) ||
        ! echo "$errors"
}
MOST_LINES=20

check_refusal() {
    check "$compiler, $language: refuses $2" refuses "$@"
}

for compiler in gcc clang; do
    for language in c c++; do
        if ! command -v "${drivers[$compiler $language]}" >/dev/null; then
            skip "$compiler, $language" "it is not installed"
            continue
        fi
        level=-O2
        [[ $language == c && ${SKUA_TEST_LONG-} != 1 ]] && level=-O0 # the unit test is optimised C
        check "$compiler, $language: the cases work at $level" cases_work $level

        check_vectorises 'v?mulps' 'fmul\sv' 'f(NULL, 0, n, x, y)' \
            'SKUA_FOR(f, i, (float *, x)(const float *, y)) { x[i] = square(y[i]); }'
        check_vectorises 'v?mulps' 'fm(ul|la)\sv' '*result = f(NULL, 0, n, x, y)' \
            'SKUA_SUM(float, f, i, (float *, x)(const float *, y)) { return x[i] = square(y[i]); }'
        check_vectorises 'v?paddd' 'add\sv' '*result = f(NULL, 0, n, (int *)x)' \
            'SKUA_SUM(int, f, i, (const int *, x)) { return x[i]; }'
        check_vectorises 'v?mulps' 'fmul\sv' '*result = f(NULL, 0, n, x)' \
            'SKUA_MIN(float, f, i, (const float *, x)) { return square(x[i]); }'
        check_vectorises 'v?mulps' 'fmul\sv' '*result = f(NULL, 0, n, x)' \
            'SKUA_FIND(f, i, (const float *, x)) { return square(x[i]) > 2; }'
        check_vectorises 'v?mulps' 'fmul\sv' '*result = f_filter(NULL, x, n, y)' \
            'SKUA_PREDICATE(float, f, x, (void)) { return square(x) > 2; }'

        check_refusal "and then pairs" 'SKUA_FOR(f, i, (int a, int b)) {}'
        check_refusal "and then pairs" 'SKUA_FOR(f, i, (int *a)) { a[i] = 0; }'
        check_refusal "and then pairs" 'SKUA_FIND(f, i, (int, a), (int, b)) { return i; }'
        check_refusal "and then pairs" 'SKUA_SUM(int, f, i, int a) { return 1; }'
        check_refusal "takes its type" 'SKUA_SUM(f, i, (int, a)) { return a; }'
        check_refusal "its index" 'SKUA_FOR(f, (int *, a)) { a[i] = 0; }'
        check_refusal "type of f must be" 'SKUA_SUM(bool, f, i, (void)) { return 1; }'
        check_refusal "type of f must be" 'SKUA_MIN(int *, f, i, (void)) { return 0; }'
        check_refusal "type of f must be" 'SKUA_MAX(void, f, i, (void)) { return 0; }'
        check_refusal "type of f must be" 'SKUA_ACCUMULATE(large, f, totals, i, (void)) {}'
        check_refusal "type of f must be" 'SKUA_REDUCE(large, f, join, i, (large *, a)) { return *a; }'
        check_refusal "type of f must be" 'SKUA_SCAN(large, f, join, i, sum, (void)) { return *sum; }'
        check_refusal "type of f must be" 'SKUA_PREDICATE(triple, f, x, (void)) { return x[0]; }'
        [[ $language == c ]] ||
            check_refusal "no reference: pass a pointer" 'SKUA_FOR(f, i, (int &, a)) {}'
    done
done

finish
