#!/usr/bin/env bash
# Measure and draw the pictures of docs/sizing.md.
# Usage: plot.sh SKUA_SIZING FOLDER [OPTION OF THE SWEEP]...
set -euo pipefail

if (($# < 2)); then
    echo "Usage: $0 SKUA_SIZING FOLDER [OPTION OF THE SWEEP]..." >&2
    exit 2
fi
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" "${@:3}" --data "$scratch/sweep" sweep
SKUA_TRACE=$scratch/trace "$1" timeline >/dev/null
jq --raw-output --from-file "$here/timeline.jq" "$scratch/trace" >"$scratch/timeline"

mkdir -p "$2"
for picture in sweep timeline; do
    gnuplot -c "$here/$picture.gnuplot" "$scratch/$picture" >"$scratch/$picture.svg"
    mv "$scratch/$picture.svg" "$2/"
done
