# shellcheck shell=bash
# Sourced after tap.sh by the tests of the examples.

: "${scratch:?}"

# skip NAME REASON
skip() {
    check "$1 # SKIP $2" true
}

# into OUTPUT COMMAND...
into() {
    "${@:2}" >"$1"
}

# fails_with STATUS MESSAGE COMMAND...
fails_with() {
    "${@:3}" >/dev/null 2>"$scratch/error"
    [[ $? == "$1" ]] && grep -F -- "$2" "$scratch/error"
}

# AddressSanitizer holds on to freed memory, which would look like growth.
without_quarantine() {
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:quarantine_size_mb=0 "$@"
}

# peak_kib OUTPUT COMMAND...: print the most memory that the command held.
peak_kib() {
    without_quarantine into "$1" env time -f %M -o "$scratch/peak" "${@:2}" && cat "$scratch/peak"
}

# grew_by_less MIB BEFORE_KIB AFTER_KIB
grew_by_less() {
    echo "peak memory: $2 KiB, then $3 KiB"
    (($2 > 0 && $3 > 0 && $3 - $2 < $1 * 1024))
}
