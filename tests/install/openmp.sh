# shellcheck shell=bash
# Sourced by install.sh: the ways by which an OpenMP program gets Skua, and does not unless it asks.

omp=${scratch:?}/omp
omp_source=${consumer:?}/openmp.c
skua_omp=${prefix:?}/bin/skua-omp

# is_on Skua|another COMMAND...: with nothing on standard error.
is_on() {
    local answer
    answer=$(timeout 60 "${@:2}" 2>&1) && [[ $answer == "9 on $1" ]] && return
    echo "${*:2}: $answer"
    return 1
}

# ends_with STATUS PATTERN COMMAND...
ends_with() {
    local output status=0
    output=$(timeout 60 "${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $output =~ $2 ]] && return
    echo "${*:3}: status $status: $output"
    return 1
}

# The wheel has its own libgomp, under a name of the same length, as auditwheel leaves it.
builds_openmp_programs() {
    local gcc=(gcc -fopenmp -fPIC "$omp_source") system
    system=$(realpath "$(gcc -print-file-name=libgomp.so.1)")
    mkdir -p "$omp/own" && cp "$system" "$omp/own/libgomp.so.1" &&
        LC_ALL=C sed 's/libgomp\.so\.1/libgomp-a.so/' "$system" >"$omp/own/libgomp-a.so" &&
        "${gcc[@]}" -o "$omp/plain" &&
        "${gcc[@]}" -shared -o "$omp/module.so" &&
        "${gcc[@]}" -Wl,--enable-new-dtags,-rpath,"$omp/own" -o "$omp/runpath" &&
        "${gcc[@]}" -Wl,--disable-new-dtags,-rpath,"\$ORIGIN/own" -o "$omp/rpath" &&
        "${gcc[@]}" -shared "$omp/own/libgomp-a.so" -Wl,-rpath,"$omp/own" -o "$omp/wheel.so" &&
        echo 'int main(void) { return 7; }' | gcc -static -x c - -o "$omp/static"
}

launches_only_on_request() {
    is_on Skua "$skua_omp" "$omp/plain" &&
        PATH=$omp:$PATH is_on Skua "$skua_omp" -- plain &&
        is_on Skua "$skua_omp" sh -c "$omp/plain; true" &&
        LD_LIBRARY_PATH=$prefix/lib is_on another "$omp/plain"
}

launcher_overrides_search_paths() {
    LD_LIBRARY_PATH=$omp/own is_on Skua "$skua_omp" "$omp/plain" &&
        is_on Skua "$skua_omp" "$omp/runpath" &&
        ln -s "$omp/rpath" "$scratch/link-to-rpath" &&
        PATH=$scratch:$PATH is_on Skua "$skua_omp" link-to-rpath
}

launcher_serves_python() {
    local python=(python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1]).main()')
    is_on Skua "$skua_omp" "${python[@]}" "$omp/module.so" &&
        is_on another "$skua_omp" "${python[@]}" "$omp/wheel.so" &&
        is_on Skua "$skua_omp" --preload "${python[@]}" "$omp/wheel.so"
}

launcher_changes_one_variable() {
    local own
    own=$(realpath "$prefix/lib/skua")
    ends_with 0 "^LD_LIBRARY_PATH=$own:/old$" env -i LD_LIBRARY_PATH=/old "$skua_omp" env &&
        ends_with 0 "^LD_LIBRARY_PATH=$own$" env -i LD_LIBRARY_PATH= "$skua_omp" env
}

launcher_gives_statuses() {
    cp "$skua_omp" "$omp/alone" &&
        ends_with 3 '^a b --help$' "$skua_omp" sh -c 'echo "$@"; exit 3' sh 'a b' --help &&
        ends_with 0 '^Usage: skua-omp' "$skua_omp" --help &&
        ends_with 0 "^skua-omp ${version:?}.*/skua/libgomp.so.1$" "$skua_omp" --version &&
        ends_with 125 'no program' "$skua_omp" &&
        ends_with 125 'unknown option --fast' "$skua_omp" --fast true &&
        ends_with 125 'cannot find .*libgomp.so.1' "$omp/alone" true &&
        ends_with 126 'cannot run .*Permission denied' "$skua_omp" "$omp_source" &&
        ends_with 127 'cannot run no-such-program' "$skua_omp" no-such-program
}

launcher_warns_of_static() {
    ends_with 7 'warning: .* is linked statically' "$skua_omp" "$omp/static"
}

launcher_warns_of_privileges() {
    install --group=1 --mode=2755 "$omp/plain" "$omp/setgid" &&
        ends_with 0 'warning: .* other privileges' "$skua_omp" "$omp/setgid"
}

launcher_leaves_llvm_alone() {
    clang -fopenmp -fPIC "$omp_source" -o "$omp/llvm" &&
        ends_with 0 "warning: .* LLVM's.*9 on another$" "$skua_omp" --preload "$omp/llvm"
}

# links_openmp LIBDIR OPTION...
links_openmp() {
    compile "$(flags_from "$@" skua-omp)" -fPIC "$omp_source" && is_on Skua "${program:?}"
}

clang_refuses_the_flags() {
    local flags
    read -ra flags <<<"$(flags_from "$prefix/lib" skua-omp)"
    ends_with 1 foffload clang "$omp_source" "${flags[@]}" -o "$omp/mixed"
}

# serves_openmp_programs ROOT: the Debian package's files are under ROOT.
serves_openmp_programs() {
    is_on Skua "$1/usr/bin/skua-omp" "$omp/plain" && is_on another "$omp/plain" &&
        links_openmp "$1/usr/lib/$(gcc -print-multiarch)" --define-variable=prefix="$1/usr"
}

# The other release is this one, with another version in the name of its private node.
refuses_another_release() {
    local other=${version//[0-9]/9}
    mkdir "$omp/other" &&
        LC_ALL=C sed "s/SKUA_PRIVATE_$version/SKUA_PRIVATE_$other/" "$prefix/lib/libskua.so.1" \
            >"$omp/other/libskua.so.1" &&
        LD_LIBRARY_PATH=$omp/other ends_with 1 "SKUA_PRIVATE_$version' not found" \
            "$skua_omp" "$omp/plain"
}

check_openmp() {
    check "OpenMP: programs for the system's libgomp build" builds_openmp_programs
    check "skua-omp: a program and its children are on Skua, and no others" launches_only_on_request
    check "skua-omp: it overrides LD_LIBRARY_PATH, RUNPATH and RPATH" launcher_overrides_search_paths
    check "skua-omp: Python's modules, and wheels with --preload" launcher_serves_python
    check "skua-omp: it changes one variable" launcher_changes_one_variable
    check "skua-omp: messages and exit statuses" launcher_gives_statuses
    check "skua-omp: it warns of a static program" launcher_warns_of_static
    if ((EUID == 0)); then
        check "skua-omp: it warns of a set-group-ID program" launcher_warns_of_privileges
    else
        skip "skua-omp: it warns of a set-group-ID program" "needs root"
    fi
    check "skua-omp: it leaves a program on LLVM's runtime" launcher_leaves_llvm_alone
    check "pkg-config: skua-omp" links_openmp "$prefix/lib"
    check "pkg-config: skua-omp stops Clang from mixing two runtimes" clang_refuses_the_flags
    check "libgomp.so.1 refuses the libskua of another release" refuses_another_release
}
