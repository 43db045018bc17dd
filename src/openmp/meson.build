# GCC's OpenMP ABI on Skua. It lies in a folder of its own, so that it shadows the system's library
# only for those who ask.

openmp_sources = files(
  'fatal.c',
  'icvs.c',
  'parallel.c',
  'region.c',
)

openmp_library = shared_library(
  'gomp',
  openmp_sources,
  c_args: '-Wno-missing-prototypes',
  include_directories: private_includes,
  dependencies: [skua_dep, dependency('ck').partial_dependency(compile_args: true), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  link_args: [stay_loaded, '-Wl,--version-script=' + meson.current_source_dir() / 'libgomp.map'],
  link_depends: 'libgomp.map',
  soversion: '1',
  install: true,
  install_dir: get_option('libdir') / 'skua',
  install_rpath: '$ORIGIN/..',
)
