#!/usr/bin/env bash
# Give examples/sat formulas whose answers are known. Usage: sat.sh SAT
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/examples.sh
source "$(dirname "$0")/examples.sh"

sat=$1
seed=${SKUA_TEST_SEED:-$RANDOM}
echo "# seed $seed"

# pigeons PIGEONS HOLES: each in a hole of its own.
pigeons() {
    awk -v p="$1" -v h="$2" 'BEGIN {
        print "p cnf", p * h, p + h * p * (p - 1) / 2
        for (i = 0; i < p; i++) {
            for (k = 1; k <= h; k++) printf "%d ", i * h + k
            print 0
            for (j = 0; j < i; j++) for (k = 1; k <= h; k++) print -(i * h + k), -(j * h + k), 0
        }
    }'
}

# planted VARIABLES CLAUSES: random clauses of three literals, which all suit one hidden assignment.
planted() {
    awk -v n="$1" -v m="$2" -v seed="$seed" 'BEGIN {
        srand(seed % 1000003)
        print "p cnf", n, m
        for (v = 1; v <= n; v++) hidden[rand() < 0.5 ? v : -v]
        while (m > 0) {
            for (k = 0; k < 3; k++) l[k] = (1 + int(rand() * n)) * (rand() < 0.5 ? 1 : -1)
            if (l[0] in hidden || l[1] in hidden || l[2] in hidden) { print l[0], l[1], l[2], 0; m-- }
        }
    }'
}

# solves COMMAND...: what sat prints makes every clause of the command's formula true.
solves() {
    "$@" >"$scratch/formula" && "$sat" <"$scratch/formula" >"$scratch/answer" &&
        grep -x 's SATISFIABLE' "$scratch/answer" &&
        awk '$1 == "v" { for (i = 2; i < NF; i++) holds[$i] }
            $1 ~ /[0-9]/ { for (i = 1; i < NF; i++) if ($i in holds) next; exit 1 }' \
            "$scratch/answer" "$scratch/formula"
}

refutes() {
    "$@" | "$sat" >"$scratch/answer"
    [[ $? == 1 && $(<"$scratch/answer") == 's UNSATISFIABLE' ]]
}

# refuses MESSAGE FORMULA
refuses() {
    printf '%b' "$2" | fails_with 2 "$1" "$sat"
}

for threads in 1 2 8; do
    export SKUA_THREADS=$threads
    check "$threads threads: a planted solution" solves planted 128 540
    check "$threads threads: 11 pigeons fit 11 holes" solves pigeons 11 11
    check "$threads threads: 8 do not fit 7" refutes pigeons 8 7
done
check "no clauses" solves printf 'c a comment\np cnf 0 0\n'
check "an empty clause" refutes printf 'p cnf 1 1\n0\n'
check "too many variables" refuses "from 0 to 128" 'p cnf 129 0\n'
check "an unknown variable" refuses "from -2 to 2" 'p cnf 2 1\n3 0\n'
check "a word" refuses "expected a number" 'p cnf 2 1\n1x 0\n'
check "no header" refuses "not announced" '1 0\n'
check "too many clauses" refuses "not announced" 'p cnf 1 1\n1 0 1 0\n'
check "too few" refuses "ends early" 'p cnf 1 2\n1 0\n'
check "an argument" fails_with 2 usage "$sat" file

finish
