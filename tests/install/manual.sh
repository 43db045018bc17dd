# shellcheck shell=bash
# Sourced by install.sh: the installed manual.

manual=${prefix:?}/share/man

# Doxygen makes a page only for a function that has a comment.
functions_have_pages() {
    local name target names status=0
    names=$({ exported_names && declared_functions static; } | grep -v '_$') || return
    for name in $names; do
        if ! read -r _ target <"$manual/man3/$name.3" || ! grep -qw "$name" "$manual/$target"; then
            echo "$name has no page"
            status=1
        fi
    done
    return $status
}

overview_matches_pages() {
    local name links
    links=$(sed -En 's/\\-/-/; s/^\.BR (skua\S+) \(3\).*/\1/p' "$manual/man7/skua.7")
    for name in $links; do
        stat "$manual/man3/$name.3" >/dev/null || return
    done
    ! basename --suffix=.3 "$manual"/man3/skua-* | grep -Fxv -e "$links" -e skua-merge -e skua-params -e skua-port
}

pages_render() {
    local warnings
    warnings=$(LC_ALL=C.UTF-8 MANWIDTH=100 man --warnings --local-file \
        "$manual"/man3/skua-*.3 "$manual/man7/skua.7" "$manual/man1/skua-omp.1" 2>&1 >/dev/null) &&
        ! grep . <<<"$warnings"
}

overview_example_runs() {
    sed '1,/^\.EX/d; /^\.EE/,$d' "$manual/man7/skua.7" >"${scratch:?}/overview.c" &&
        compile "$(flags_from "$prefix/lib" skua-static)" "$scratch/overview.c" &&
        timeout 60 "${program:?}"
}
