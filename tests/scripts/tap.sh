# shellcheck shell=bash
# Sourced by the test scripts: a scratch folder, and results in the Test Anything Protocol.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

checks=0
failures=0

# check NAME COMMAND...: one test, which passes if the command does.
check() {
    local name=$1
    shift
    checks=$((checks + 1))
    if "$@" >&2; then
        echo "ok $checks - $name"
    else
        echo "not ok $checks - $name"
        failures=$((failures + 1))
    fi
}

# skip NAME REASON: a test that cannot run here.
skip() {
    checks=$((checks + 1))
    echo "ok $checks - $1 # SKIP $2"
}

# The last command of a script. One that checked nothing has failed.
finish() {
    echo "1..$checks"
    ((checks > 0 && failures == 0))
}
