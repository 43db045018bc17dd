#!/usr/bin/env bash
# The library exports each symbol of GCC's libgomp, at the same version and with the same default,
# and nothing that is not OpenMP's or OpenACC's. Usage: exports.sh LIBRARY [GCC'S LIBRARY]
set -euo pipefail
export LC_ALL=C

theirs=${2:-$(gcc -print-file-name=libgomp.so.1)}
if [[ ! -f $theirs ]]; then
    echo "GCC's libgomp is not installed"
    exit 77
fi

exports_of() {
    nm --dynamic --defined-only --with-symbol-versions "$1" | awk '$2 != "A" { print $3 }' | sort
}

ours=$(exports_of "$1")
wanted=$(exports_of "$theirs")
grep -qx 'GOMP_parallel@@GOMP_4.0' <<<"$wanted"

# Releases after GCC 14 have further versions, which a program must name to use.
later='@(G?OMP_([6-9]|5\.[2-9]\.)|OACC_2\.6\.|OACC_[3-9]|GOMP_PLUGIN_1\.[5-9])'
missing=$(comm -13 <(echo "$ours") <(echo "$wanted") | grep -Ev "$later" || true)
stray=$(grep -Ev '^(GOMP|omp|GOACC|acc)_\w+@' <<<"$ours" || true)

[[ -z $missing ]] || echo "These are missing: $missing"
[[ -z $stray ]] || echo "These should be local: $stray"
[[ -z $missing$stray ]]
