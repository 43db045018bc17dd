# shellcheck shell=bash
# Sourced by install.sh: Skua, built against musl and loaded by its dlopen().
# Concurrency Kit and liburcu are the system's, which musl can load although they are for glibc.

musl=${scratch:?}/musl
musl_flags=() # these two are set by builds_for_musl
musl_needs=()

# lend_to_musl NAME: describe the system's library without the flags that lead to glibc's files.
lend_to_musl() {
    local library loader
    library=$(pkg-config --variable=libdir "$1")/lib${1#lib}.so &&
        printf 'Name: %s\nDescription:\nVersion: 0\nLibs: %s\n' "$1" "$library" >"$musl/$1.pc" || return
    musl_needs+=("$library")
    # The missing names go in a library that passes for glibc's loader.
    loader=$(readelf --dynamic "$library" | grep -o 'ld-linux[^]]*') || return 0
    musl-gcc -shared -fPIC tests/install/glibc_names.c -o "$musl/$loader"
}

builds_for_musl() {
    local name
    mkdir "$musl" || return
    for name in $(PKG_CONFIG_PATH=${prefix:?}/lib/pkgconfig pkg-config --print-requires skua-static); do
        lend_to_musl "$name" || return
    done
    musl_flags=(-idirafter /usr/include -idirafter "/usr/include/$(gcc -print-multiarch)")
    CC=musl-gcc PKG_CONFIG_PATH=$musl meson setup "$musl/build" -Dauto_features=disabled \
        -Dopenmp=enabled -Dwerror=true -Doptimization=1 -Ddebug=false -Dc_args="${musl_flags[*]}" &&
        ninja -C "$musl/build" &&
        compile_for_musl tests/hostile/unload.c -o "$musl/unload"
}

compile_for_musl() {
    musl-gcc -O2 -D_GNU_SOURCE -Iinclude -Itests "${musl_flags[@]}" "$@" \
        tests/support/{check,gate,poll,sizes,threads,watchdog}.c
}

# musl_loads_module LIBRARY: a module that is linked to that file, in a host that is not.
musl_loads_module() {
    local folder=$musl/build/packaging
    compile_for_musl -shared -fPIC tests/hostile/{plugin,tour_*}.c "$folder/$1" "${musl_needs[@]}" \
        -Wl,-z,nodelete -o "$musl/module.so" &&
        timeout 120 env LD_LIBRARY_PATH="$musl:$folder:${musl_needs[0]%/*}" \
            "$musl/unload" "$musl/module.so"
}

musl_forks_and_exits() {
    compile_for_musl tests/hostile/{any_libc,child,tour_*}.c "$musl/build/packaging/libskua.a" \
        "${musl_needs[@]}" -Wl,--wrap=pthread_key_create,--wrap=syscall -o "$musl/any_libc" &&
        timeout 120 env LD_LIBRARY_PATH="$musl:${musl_needs[0]%/*}" "$musl/any_libc"
}

musl_runs_openmp() {
    local folder=$musl/build/src/openmp
    musl-gcc -fopenmp -fPIC -c "${consumer:?}/openmp.c" -o "$musl/openmp.o" &&
        musl-gcc "$musl/openmp.o" "$folder/libgomp.so.1" -Wl,--allow-shlib-undefined -o "$musl/openmp" &&
        is_on Skua env LD_LIBRARY_PATH="$musl:${musl_needs[0]%/*}" "$folder/skua-omp" "$musl/openmp"
}

# Each would be a call on every spawn and sync.
avoids_dynamic_tls() {
    compile "$(flags_from "$prefix/lib" skua)" -shared -fPIC "${consumer:?}/consumer.c" &&
        readelf --wide --relocs "${program:?}" "$prefix/lib/libskua.so" >"$scratch/relocations" &&
        ! grep -E 'DTPMOD|TLSDESC' "$scratch/relocations"
}

check_musl() {
    check "glibc: thread-local variables take no call to reach" avoids_dynamic_tls
    if ! command -v musl-gcc >/dev/null; then
        skip "musl" "needs musl-gcc"
        return
    fi
    check "musl: the library builds" quietly builds_for_musl
    check "musl: dlopen loads a module that uses the shared library" musl_loads_module libskua.so
    check "musl: dlopen loads a module that holds the static library" musl_loads_module libskua.a
    check "musl: neither pthread_exit nor a fork leaves a call hanging" musl_forks_and_exits
    check "musl: skua-omp runs an OpenMP program" quietly musl_runs_openmp
}
