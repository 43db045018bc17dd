#!/usr/bin/env bash
# scripts/bench, from a real quick run to its page, its summary and a comparison.
# Usage: bench.sh SOURCE_ROOT BUILD_FOLDER
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"

script=$(realpath "$1/scripts/bench")
build=$(realpath "$2")
cd "$scratch" || exit

# ends STATUS PATTERN ARGUMENT...: scripts/bench ends with that status, and prints a match.
ends() {
    "$script" "${@:3}" >output 2>&1
    [[ $? == "$1" ]] && grep -qE -- "$2" output && ! grep -q Traceback output && return
    cat output
    return 1
}

holds() {
    jq --exit-status "$1" run.json >/dev/null
}

# plant FILE [WORKLOAD CONTESTANT VALUES]...: the run, with rounds of 9, 10 and 11 for all others.
plant() {
    local file=$1
    jq '.races[].results[] |= . + {values: [9, 10, 11], round_trips_ns: [], round_trips_after_ns: []}' \
        run.json >"$file"
    for ((i = 2; i < $#; i += 3)); do
        jq --args '$ARGS.positional as [$w, $c, $v]
            | (.races[].results[] | select(.workload == $w and .contestant == $c)) |=
                if $v == "failed" then .outcome = $v else .values = ($v | fromjson) end' \
            "${@:i:3}" <"$file" >planted && mv planted "$file"
    done
}

page_has() {
    local line
    for line in "${@:2}"; do
        grep -qF -- "$line" "$1/benchmarks.md" || { echo "missing: $line" && return 1; }
    done
}

draws_alike() {
    "$script" page run.json --docs one && "$script" page run.json --docs two && diff -r one two &&
        [[ $(grep -l '<svg' one/images/bench-{headline,openmp,grain,counts,sizes,timeline}.svg | wc -l) == 6 ]]
}

loads_its_runtime() {
    local name
    local -A library=([libgomp]='/libgomp.so.1.0' [libomp]='/libomp' [skua-omp]='/src/openmp/')
    for name in "${!library[@]}"; do
        LD_DEBUG=libs "$build/bench/run-$name" 2>&1 >/dev/null |
            awk '/calling init.*libgomp/ { print $NF }' | xargs realpath |
            grep -qF "${library[$name]}" || return
    done
}

check "a quick run covers every section" ends 0 'Wrote run.json' --quick --build "$build" \
    -s field,openmp,grain,solvers,ways,weather,programs,sizing,counts -t 2 -j run.json \
    -w 'fib,stencil,submit-1p-0us,grain-10ns,grain-1us,cg-40k' \
    -w 'graph-run-chain,dataflow-chain,ordered-*,barrier,*-cop*,sparse' \
    -w 'gzip-1,size-arrivals,timers-1e3,timeline,count-fib' \
    -c serial,mutex,skua,skua-join,skua-static,tools,skua-examples,skua-lab,skua-counts \
    -c omp-llvm-static,omp-llvm,libgomp,libomp,skua-omp
check "it records each weather" holds '[.races[].weather] | unique == ["calm", "neighbour", "one-cpu"]'
check "it holds only the chosen rows" holds \
    '[.races[].results[] | select(.contestant != "serial").threads] | unique == [2]'
check "a repeat pairs the rows in doubt" ends 0 'round 2/2: stencil' --quick --build "$build" -r 3 \
    -s field -w stencil -c mutex,skua -j repeated.json
check "and stops at the cap" jq --exit-status '[.races[].rounds] == [1, 2]' repeated.json
check "each OpenMP runtime is the one that it claims to be" loads_its_runtime
check "each round has its round trip" holds \
    '[.races[].results[] | (.round_trips_ns | length) == (.values | length)] | all'
check "the page and its charts come out the same twice" draws_alike
check "the page has its parts" page_has one 'mean nothing' '## Figures' '## Targets' '## Loops' \
    '## Ways in' '## Bad weather' '## Real programs' '## Many workers' '| fib, ms |' \
    'ns to cancel: ' '## Graphs' '## Dataflow tasks' '## A spawner that runs ahead' \
    '## Unchanged OpenMP programs' '| GCC libgomp | LLVM libomp | Skua, as libgomp |'

plant base.json
plant slower.json fib skua-join '[18, 20, 22]' grain-10ns skua '[20]' \
    grain-1us serial '[1000]' grain-1us skua '[666.67]' cg-40k serial '[7.2, 8, 8.8]' \
    stencil skua '[10, 10, 10]'
plant noisy.json fib skua-join '[8, 13, 14]'
plant fewer-jobs.json submit-1p-0us skua '[4, 5, 6]'
plant more-jobs.json submit-1p-0us skua '[19, 20, 21]'
plant slow-peer.json fib mutex '[27, 30, 33]' fib omp-llvm '[40]'
plant broken.json fib skua failed

"$script" page slower.json --docs slower
check "the page shows a loss, and where a sweep breaks even" page_has slower '**20.0**' \
    '| skua-join 20.0 | mutex 10.0 | 2.00 | 6 |' '| ≈ 10.0 |' '| Skua | 100 ns |'
check "it judges a solver by the better of its rivals" page_has slower \
    '| Cells | cg, calm | cg, LLVM |' '| 40k | **1.25** | 1.00 |'
check "the summary shows a miss" ends 0 'MISS fib, skua-join.* 0.500 times as fast as mutex' \
    summary slower.json
check "and a later run's pass" ends 0 'ok +fib, skua-join.* 3.00 times as fast as mutex' \
    summary slower.json slow-peer.json

jq '(.races[].results[] | select(.workload == "ordered-1e5")).peak_kib = 2048
    | (.races[].results[] | select(.workload == "ordered-1e7")).peak_kib = 3072' run.json >grown.json
check "dataflow tasks must be far ahead" ends 0 'MISS dataflow-chain.* 1.00 times as fast as omp-llvm' \
    summary base.json
check "and their memory flat" ends 0 'MISS ordered-1e7.* 1.50 of 100,000 tasks' summary grown.json
plant crowded.json two-copies skua-omp '[27, 30, 33]'
check "two copies are judged against one" ends 0 'MISS two-copies.* 3.00 of one alone' summary crowded.json

jq '.command = ["again"] | .races[].results |= map(select(.workload == "fib"))' slow-peer.json >fib.json
jq '.hardware.cpu = "another"' fib.json >elsewhere.json
"$script" page base.json fib.json --docs merged
check "a later run adds to the page" page_has merged '| 30.0 |' '## Loops' '; again |'
check "but not from another machine" ends 2 'different machines' page base.json elsewhere.json --docs merged

check "an identical run passes" ends 0 ' 0 regressed' compare run.json run.json
check "a slower row is flagged" ends 1 'REGRESSED field: fib, skua-join' compare base.json slower.json
check "so is a lower rate" ends 1 'REGRESSED field: submit-1p-0us' compare base.json fewer-jobs.json
check "so is a row that now fails" ends 1 'REGRESSED.*failed' compare base.json broken.json
check "a higher rate passes" ends 0 'improved.*submit-1p-0us' compare base.json more-jobs.json
check "rounds that overlap pass" ends 0 ' 0 regressed' compare base.json noisy.json
check "a slower peer passes" ends 0 ' 0 regressed' compare base.json slow-peer.json

echo '{"date": ' >cut.json
echo '[1, 2]' >list.json
echo '{}' >empty.json
plant text.json fib skua '["fast"]'
jq '.quick = false' run.json >full.json
jq '.races[].results |= map(select(.contestant == "mutex"))' run.json >peers.json
check "a missing file" ends 2 'No such file.*absent.json' compare run.json absent.json
check "a cut file" ends 2 'cut.json is not JSON' compare cut.json run.json
check "other JSON" ends 2 'list.json is not a benchmark run' summary list.json
check "a missing field" ends 2 "lacks 'hardware'" summary empty.json
check "a value that is no number" ends 2 "'fast' is not a measurement" compare run.json text.json
check "runs of different sizes" ends 2 'only one of the runs' compare run.json full.json
check "runs with nothing in common" ends 2 'in common' compare run.json peers.json
check "an unknown section" ends 2 "'moon' is none of" -s moon
check "an unknown workload" ends 2 "no workload matches 'fob'" --build "$build" -w fob
check "a choice that leaves nothing" ends 2 'nothing to run' --build "$build" -s grain -w fib

finish
