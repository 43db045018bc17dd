#!/bin/sh
# Usage: cargo.sh CARGO FOLDER VERB [ARGUMENT...]
# Run Cargo on the manifest in FOLDER, with Debian's crates and no network. After `build`, the
# library is FOLDER/libcontestant.a.
set -eu
cargo=$1 verb=$3
cd "$2"
shift 3

CARGO_TARGET_DIR=target "$cargo" "$verb" --quiet --offline \
    --config 'source.crates-io.replace-with="debian"' \
    --config 'source.debian.directory="/usr/share/cargo/registry"' "$@"
if [ "$verb" = build ]; then
    cp target/release/libcontestant.a .
fi
