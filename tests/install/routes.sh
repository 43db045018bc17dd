# shellcheck shell=bash
# Sourced by install.sh: the ways by which a program gets Skua.

consumer=$PWD/tests/install/consumer
repository=${scratch:?}/repository
prefix=$scratch/prefix
version= # these two are set by makes_archive
archive=

# quietly COMMAND...: show its output only if it fails.
quietly() {
    "$@" >"$scratch/output" 2>&1 && return
    cat "$scratch/output"
    return 1
}

# Meson releases and clones only commits, so commit the tree, with any changes, somewhere else.
commit_tree() {
    local git=(env GIT_CONFIG_GLOBAL=/dev/null git -c user.name=test -c user.email=test@localhost)
    "${git[@]}" init --quiet "$repository" &&
        "${git[@]}" --git-dir="$repository/.git" --work-tree=. add --all &&
        "${git[@]}" -C "$repository" commit --quiet --message=Snapshot &&
        "${git[@]}" -C "$repository" checkout --quiet -- .
}

makes_archive() {
    commit_tree &&
        meson setup "$scratch/dist" "$repository" -Dauto_features=disabled &&
        meson dist -C "$scratch/dist" --no-tests --formats gztar &&
        version=$(meson introspect --projectinfo "$scratch/dist" | jq --raw-output .version) &&
        archive=$scratch/dist/meson-dist/skua-$version.tar.gz
}

installs_from_archive() {
    tar -C "$scratch" -xf "$archive" &&
        CC=gcc meson setup "$scratch/build" "$scratch/skua-$version" --prefix "$prefix" \
            --libdir lib -D{tests,bench,examples}=disabled &&
        meson install -C "$scratch/build"
}

# gives_right_answers COMMAND...
gives_right_answers() {
    local answers
    answers=$(timeout 60 "$@") && [[ $answers == "fib 46368, sum 9999900000" ]]
}

# needs PROGRAM LIBRARY: whether it is linked to it dynamically.
needs() {
    [[ $(readelf --dynamic "$1") == *"Shared library: [$2.so."* ]]
}

# flags_from LIBDIR ARGUMENT...: what pkg-config says of the installation there.
flags_from() {
    PKG_CONFIG_PATH=$1/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH} \
        pkg-config --cflags --libs "${@:2}"
}

# compile FLAGS SOURCE...: make $program.
program=$scratch/program
compile() {
    local flags
    read -ra flags <<<"$1"
    rm -f "$program"
    gcc -O2 "${@:2}" "${flags[@]}" -o "$program"
}

# The next three take LIBDIR, and options for pkg-config.
links_shared() {
    compile "$(flags_from "$@" skua)" "$consumer/consumer.c" &&
        needs "$program" libskua &&
        LD_LIBRARY_PATH=$1 gives_right_answers "$program"
}

links_static() {
    compile "$(flags_from "$@" skua-static)" "$consumer/consumer.c" && runs_without_shared_skua
}

links_sanitized() {
    local launcher=()
    setarch --addr-no-randomize true 2>/dev/null && launcher=(setarch --addr-no-randomize)
    compile "$(flags_from "$@" skua-tsan)" "$consumer/consumer.c" &&
        [[ $(nm --undefined-only "$1/libskua-tsan.a") == *__tsan_atomic* ]] &&
        gives_right_answers "${launcher[@]}" "$program"
}

links_uninstalled() {
    local -x PKG_CONFIG_PATH=$scratch/build/meson-uninstalled
    local folder=$scratch/build/packaging
    links_shared "$folder" && links_static "$folder" && links_openmp "$folder"
}

runs_without_shared_skua() {
    ! needs "$program" libskua && needs "$program" liburcu-bp && gives_right_answers "$program"
}

links_by_private_fields() {
    local flags
    flags=$(flags_from "$prefix/lib" --static skua) &&
        compile "${flags/ -lskua / -l:libskua.a }" "$consumer/consumer.c" &&
        runs_without_shared_skua
}

# builds_with_cmake OPTION...
builds_with_cmake() {
    local folder
    folder=$(mktemp --directory --tmpdir="$scratch") &&
        cmake -S "$consumer" -B "$folder" -G Ninja -DVERSION="$version" "$@" &&
        cmake --build "$folder" &&
        gives_right_answers "$folder/consumer" &&
        is_on Skua "$folder/openmp"
}

cmake_finds_moved_prefix() {
    local status=0
    mv "$prefix" "$scratch/moved" || return
    builds_with_cmake -DCMAKE_PREFIX_PATH="$scratch/moved" || status=1
    is_on Skua "$scratch/moved/bin/skua-omp" "${omp:?}/plain" || status=1
    mv "$scratch/moved" "$prefix" && return $status
}

meson_finds_installation() {
    local folder=$scratch/meson
    meson setup "$folder" "$consumer" -Dpkg_config_path="$prefix/lib/pkgconfig" &&
        ninja -C "$folder" &&
        LD_LIBRARY_PATH=$prefix/lib gives_right_answers "$folder/consumer" &&
        is_on Skua "$folder/openmp" &&
        program=$folder/consumer-static runs_without_shared_skua
}

links_wholly_static() {
    compile "$(flags_from "$prefix/lib" --static skua)" -static "$consumer/consumer.c" &&
        gives_right_answers "$program"
}

# A tracer moves each probe by the distance from the base in its note to the section of that name.
probes_share_a_base() {
    local section
    section=$(readelf --wide --sections "$program" |
        sed -En 's/.* \.stapsdt\.base +PROGBITS +([0-9a-f]+) .*/\1/p') &&
        readelf --notes "$program" >"$scratch/notes" &&
        grep -q 'Provider: skua' "$scratch/notes" && grep -q 'Provider: consumer' "$scratch/notes" &&
        ! grep 'Base:' "$scratch/notes" | grep -v "Base: 0x$section"
}

# links_with_own_probes NAME OPTION...
links_with_own_probes() {
    compile "$(flags_from "$prefix/lib" "$1")" "${@:2}" "$consumer"/{consumer,probe}.c &&
        probes_share_a_base
}

# With no C++ compiler, and with pkg-config and CMake knowing of nothing else.
builds_as_subproject() {
    local project=$scratch/project name
    cp -r "$consumer" "$project" && mkdir "$project"/{subprojects,pkgconfig} || return
    for name in ck liburcu-bp; do
        cp "$(pkg-config --variable=pcfiledir $name)/$name.pc" "$project/pkgconfig" || return
    done
    cat >"$project/subprojects/skua.wrap" <<END
[wrap-git]
url = file://$repository
revision = HEAD

[provide]
dependency_names = skua, skua-omp
END
    local setup=(env CXX=false CMAKE=false PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR="$project/pkgconfig"
        meson setup --buildtype=plain -Dskua:openmp=enabled)
    "${setup[@]}" "$project/build" "$project" && ninja -C "$project/build" &&
        needs "$project/build/consumer" libskua &&
        gives_right_answers "$project/build/consumer" &&
        is_on Skua "$project/build/openmp" &&
        program=$project/build/consumer-static runs_without_shared_skua &&
        "${setup[@]}" --reconfigure "$project/build" "$project" -Dprograms=consumer-static \
            -Dskua:default_library=static &&
        ninja -C "$project/build" consumer-static &&
        program=$project/build/consumer-static runs_without_shared_skua
}
