#!/usr/bin/env bash
# Check what Skua writes with the tools that read it. Usage: formats.sh SHOWCASE
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/../../scripts/tap.sh"

showcase=$1
odd_name=$'"a\\"} 1\\n# b\\\\\xef\xbf\xbd\xef\xbf\xbd"'

has_lines() {
    local line
    for line in "${@:2}"; do
        grep -qxF -- "$line" "$1" || {
            echo "missing: $line"
            return 1
        }
    done
}

passes_promtool() {
    "$showcase" prometheus >"$scratch/metrics" && promtool check metrics <"$scratch/metrics"
}

table_is_right() {
    "$showcase" table >"$scratch/table" &&
        has_lines "$scratch/table" \
            "  ended      5 done, 0 failed (0 unread), 0 cancelled, 0 dropped, 0 handed back" &&
        grep -qF "pool $odd_name on " "$scratch/table" &&
        grep -qE '^  callers +[0-9.]+ m?s +0 +4( +0){4}$' "$scratch/table" &&
        grep -qE '^  all, ever +[0-9.]+ m?s +5 +4 ' "$scratch/table" &&
        grep -qE '^  running +([0-9.]+ m?s +){2}[0-9.]+ m?s' "$scratch/table"
}

environment_traces_every_pool() {
    SKUA_TRACE=$scratch/trace "$showcase" table >/dev/null &&
        jq --exit-status '[.traceEvents[] | select(.cat == "job" and .dur >= 1000) | .args.pool]
            | group_by(.) | map(length) == [3, 5, 2]' "$scratch/trace"
}

bad_path_is_reported_once() {
    SKUA_TRACE=$scratch/none/trace "$showcase" table 2>"$scratch/errors" >/dev/null &&
        diff "$scratch/errors" - <<<"skua: SKUA_TRACE: cannot write \"$scratch/none/trace\": \
No such file or directory"
}

has_probes() {
    readelf --notes "$showcase" >"$scratch/notes" &&
        has_lines "$scratch/notes" "    Provider: skua" "    Name: begin" "    Name: end"
}

check "promtool accepts the metrics" passes_promtool
check "the metrics are right" has_lines "$scratch/metrics" \
    'skua_jobs_total{pool="io",outcome="done"} 5' \
    "skua_jobs_total{pool=$odd_name,outcome=\"done\"} 3" \
    'skua_tasks_total{pool="io"} 4' \
    'skua_caller_tasks_total{pool="io"} 4' \
    "skua_caller_busy_seconds_total{pool=$odd_name} 0.000000000" \
    'skua_threads{pool="skua"} 0' \
    'skua_run_seconds_bucket{pool="io",le="0.000262143"} 0' \
    'skua_run_seconds_bucket{pool="io",le="68.719476735"} 5' \
    'skua_queue_seconds_count{pool="io"} 5'
check "the table is right" table_is_right
check "SKUA_TRACE records every pool, up to the exit" environment_traces_every_pool
check "a path that cannot be written is reported" bad_path_is_reported_once
check "the USDT probes are there" has_probes

finish
