# GCC's OpenMP ABI on Skua. It lies in a folder of its own, so that it shadows the system's library
# only for those who ask.

openmp_sources = files(
  'affinity_format.c',
  'allocator.c',
  'allocator_text.c',
  'binding.c',
  'critical.c',
  'environment.c',
  'fatal.c',
  'locks.c',
  'parallel.c',
  'places.c',
  'queries.c',
  'region.c',
  'scan.c',
  'teams.c',
)
# These have no state to share with libskua.
openmp_sources += files('../os/affinity.c', '../os/topology.c')

openmp_library = shared_library(
  'gomp',
  openmp_sources,
  c_args: '-Wno-missing-prototypes',
  include_directories: private_includes,
  dependencies: [skua_dep, dependency('ck').partial_dependency(compile_args: true), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  link_args: [stay_loaded, '-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + meson.current_source_dir() / 'libgomp.map'],
  link_depends: 'libgomp.map',
  soversion: '1',
  install: true,
  install_dir: get_option('libdir') / 'skua',
  install_rpath: '$ORIGIN/..',
)
