# The installed libraries, and the files by which build systems find them.

# It rises when programs have to be built again, even if their source need not change.
soversion = '1'

prelink = [find_program('prelink'), '@INPUT@', '@OUTPUT@']
prelink += cc.cmd_array() + get_option('c_args') + (whole_program or get_option('b_lto') ? ['-flto'] : [])
prelink += whole_program ? ['-flto-partition=one'] : []
prelink += cc.get_supported_link_arguments(
  '-fno-sanitize=all', # the program brings the runtime
  '-flinker-output=nolto-rel', # objcopy needs machine code
)

private_map = configure_file(
  input: 'private.map.in',
  output: 'private.map',
  configuration: {'version': meson.project_version()},
)

skua_libraries = both_libraries(
  'skua',
  custom_target(input: skua_objects, output: 'skua.o', command: prelink),
  include_directories: public_includes, # for skua-uninstalled.pc
  dependencies: skua_needs,
  link_args: [
    stay_loaded,
    '-Wl,--version-script=' + meson.current_source_dir() / 'skua.map',
    '-Wl,--version-script=' + meson.current_build_dir() / 'private.map',
  ],
  link_depends: ['skua.map', private_map],
  soversion: soversion,
  install: true,
)

# Meson

skua_dep = declare_dependency(
  link_with: skua_libraries.get_shared_lib(),
  include_directories: public_includes,
)
archive_dep = declare_dependency(
  link_with: skua_libraries.get_static_lib(),
  include_directories: public_includes,
  link_args: stay_loaded,
)
# The first also serves a project that does not say which kind it wants.
foreach static : get_option('default_library') == 'static' ? [true, false] : [false, true]
  meson.override_dependency('skua', static ? archive_dep : skua_dep, static: static)
endforeach

# pkg-config

pkgconfig = import('pkgconfig')
description = 'A lock-free work-stealing runtime for C'

# Under static: true, Meson turns each -l into the path of an archive, and liburcu's licence is
# stricter for a program that links it statically. Meson leaves these flags to the linker, which
# meets them first, and takes the shared library unless the whole program is linked with -static.
needs_shared = []
foreach need : skua_needs
  if need.type_name() == 'pkgconfig'
    name = need.name().startswith('lib') ? need.name().substring(3) : need.name()
    if not cc.has_link_argument('-Wl,-l' + name)
      needs_shared += '-Wl,-L' + need.get_variable(pkgconfig: 'libdir')
    endif
    needs_shared += '-Wl,-l' + name
  endif
endforeach

pkgconfig.generate(
  skua_libraries.get_shared_lib(),
  description: description,
  libraries_private: needs_shared + stay_loaded,
)

# Where both libraries are installed, -lskua means the shared one, even with pkg-config --static.
pkgconfig.generate(
  name: 'skua-static',
  description: description + ', linked statically',
  libraries: ['-L${archivedir}', '-l:libskua.a', needs_shared, skua_needs, stay_loaded],
  extra_cflags: '-I${headerdir}',
  variables: {'archivedir': '${libdir}', 'headerdir': '${includedir}'},
  uninstalled_variables: {'archivedir': meson.current_build_dir(), 'headerdir': '${srcdir}/include'},
)

# CMake. Meson's own module for these files would need CMake at build time.

libdir = get_option('prefix') / get_option('libdir')
foreach name : ['skua-config.cmake', 'skua-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'libdir': libdir,
      'includedir': get_option('prefix') / get_option('includedir'),
      'version': meson.project_version(),
      'major': meson.project_version().split('.')[0],
      'soversion': soversion,
    },
    install_dir: libdir / 'cmake' / 'skua',
  )
endforeach

# ThreadSanitizer has to see Skua's atomics to know how a program's tasks are ordered.

sanitize = ['-fsanitize=thread']
tsan = get_option('tsan').disable_auto_if(meson.is_subproject())
tsan = tsan.require(get_option('b_sanitize') == 'none', error_message: 'b_sanitize is set')
tsan = tsan.require(
  tsan.allowed() and cc.has_multi_link_arguments(sanitize),
  error_message: 'the compiler cannot link with -fsanitize=thread',
)
if tsan.allowed()
  tsan_objects = static_library(
    'skua-tsan-objects',
    c_args: sanitize + cc.get_supported_arguments('-Wno-tsan'),
    kwargs: skua_compilation,
  )
  skua_tsan = static_library(
    'skua-tsan',
    custom_target(input: tsan_objects, output: 'skua-tsan.o', command: prelink),
    include_directories: public_includes,
    dependencies: skua_needs,
    install: true,
  )
  skua_tsan_dep = declare_dependency(
    link_with: skua_tsan,
    include_directories: public_includes,
    compile_args: sanitize,
    link_args: sanitize + stay_loaded,
  )
  pkgconfig.generate(
    skua_tsan,
    description: description + ', for programs under ThreadSanitizer',
    extra_cflags: sanitize,
    libraries: needs_shared + sanitize + stay_loaded,
  )
endif
