#!/usr/bin/env bash
# Compare examples/treesum with sha256sum(1). Usage: treesum.sh TREESUM
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/examples.sh
source "$(dirname "$0")/examples.sh"
export LC_ALL=C

treesum=$(realpath "$1")
headers=$(realpath "$(dirname "$0")/../../include")
cd "$scratch" || exit

# matches_sha256sum DIRECTORY [THREADS]
matches_sha256sum() {
    SKUA_THREADS=${2:-2} "$treesum" "$1" >sums &&
        sha256sum --check --strict --quiet sums &&
        find -H "$1" -type f -exec sha256sum {} + | sort | cmp - <(sort sums)
}

# lists DIRECTORY PATH...: exactly these, in this order.
lists() {
    "$treesum" "$1" | cut -c 67- | cmp - <((($# == 1)) || printf '%s\n' "${@:2}")
}

# Root reads whatever the mode says, unless it gives up the capabilities that allow it.
obeying_modes() {
    if ((EUID == 0)); then
        setpriv --bounding-set=-dac_override,-dac_read_search "$@"
    else
        "$@"
    fi
}

# reports_only MESSAGE DIRECTORY: that one line, status 1, and the sums of a and z all the same.
reports_only() {
    obeying_modes "$treesum" "$2" >sums 2>error
    [[ $? == 1 ]] && diff error <(printf 'treesum: %s\n' "$1") && cmp sums <(sha256sum "$2"/[az])
}

omits_its_output() {
    mkdir own && touch own/file && "$treesum" own >own/sums 2>own/log &&
        cmp own/sums <(sha256sum own/file)
}

memory_is_flat() {
    local small large
    mkdir small large && truncate -s 1M small/file && truncate -s 256M large/file &&
        small=$(peak_kib sums "$treesum" small) && large=$(peak_kib sums "$treesum" large) &&
        grew_by_less 32 "$small" "$large"
}

mkdir empty
check "an empty directory" lists empty

mkdir -p order/b && touch order/{c,a,B} order/b/{2,10}
check "names in byte order" lists order order/B order/a order/b/10 order/b/2 order/c
check "a trailing slash" lists order/b/ order/b/10 order/b/2
check "the output and the error log are not listed" omits_its_output
check "a real tree" matches_sha256sum "$headers"

mkdir -p odd/$'new\nline' odd/'back\slash'
for name in 'a\b' 'a\n' $'a\nb' $'a\rb' $'end\n' $'\xff\xfe' $'\xc3' é ' lead' 'trail ' '*' - %s .dot; do
    echo "$name" | tee "odd/$name" odd/$'new\nline'/"$name" >"odd/back\\slash/$name"
done
check "odd names" matches_sha256sum odd

mkdir sizes
for size in 0 1 262143 262144 262145 524288 524289 3000000; do
    seq 500000 | head -c "$size" >"sizes/$size"
done
seq 300 | split --lines=1 - sizes/tiny-
for threads in 1 2 8; do
    check "sizes around a chunk, many files, SKUA_THREADS=$threads" matches_sha256sum sizes "$threads"
done
check "a large file takes no more memory" memory_is_flat

mkdir special && touch special/file && mkfifo special/fifo
ln -s file special/link && ln -s . special/loop && ln -s absent special/dangling
ln -s special linked
check "links and FIFOs are passed over" lists special special/file
check "the argument may be a link" lists linked linked/file

mkdir -p locked-file locked-folder/m && touch locked-{file,folder}/{a,z} locked-file/$'m\nm'
chmod 0 locked-file/m* locked-folder/m
if obeying_modes test ! -r locked-folder/m; then
    check "an unreadable file" reports_only 'locked-file/m\nm: Permission denied' locked-file
    check "an unreadable directory" reports_only 'locked-folder/m: Permission denied' locked-folder
else
    skip "unreadable files" "this user can read everything"
fi
chmod 700 locked-folder/m

check "no argument" fails_with 2 "usage: treesum" "$treesum"
check "a missing directory" fails_with 1 "absent: No such file" "$treesum" absent
check "an empty name" fails_with 1 "No such file" "$treesum" ""
check "a file" fails_with 1 "order/a: Not a directory" "$treesum" order/a
check "a bad thread count" fails_with 2 SKUA_THREADS env SKUA_THREADS=many "$treesum" order
check "a full disk, short output" fails_with 2 "No space left" into /dev/full "$treesum" order
check "a full disk, long output" fails_with 2 "No space left" into /dev/full "$treesum" sizes

finish
