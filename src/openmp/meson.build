# GCC's OpenMP ABI on Skua. It lies in a folder of its own, so that it shadows the system's library
# only for those who ask.

openmp_sources = files(
  'affinity_format.c',
  'affinity_routines.c',
  'allocated_set.c',
  'allocation.c',
  'allocator.c',
  'allocator_text.c',
  'binding.c',
  'cancel.c',
  'critical.c',
  'device.c',
  'device_copy.c',
  'doacross.c',
  'environment.c',
  'error.c',
  'fatal.c',
  'fortran.c',
  'locks.c',
  'loop.c',
  'loop_entries.c',
  'member.c',
  'ordered.c',
  'parallel.c',
  'places.c',
  'queries.c',
  'refused.c',
  'region.c',
  'scan.c',
  'single.c',
  'target.c',
  'task.c',
  'task_cancel.c',
  'task_reduction.c',
  'task_upkeep.c',
  'taskgroup.c',
  'taskloop.c',
  'teams.c',
  'workshare.c',
)
# These have no state to share with libskua.
openmp_sources += files('../os/affinity.c', '../os/topology.c')

openmp_library = shared_library(
  'gomp',
  openmp_sources,
  c_args: ['-DIMPORTS_PRIVATE_API', '-Wno-missing-prototypes'],
  include_directories: private_includes,
  dependencies: [skua_dep, dependency('ck'), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  link_args: [stay_loaded, '-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + meson.current_source_dir() / 'libgomp.map'],
  link_depends: 'libgomp.map',
  soversion: '1',
  install: true,
  install_dir: get_option('libdir') / 'skua',
  install_rpath: '$ORIGIN/..',
)

# The launcher finds the library by a relative path, so that an installation can be moved.
bin_parts = (get_option('prefix') / get_option('bindir')).strip('/').split('/')
library_parts = (get_option('prefix') / get_option('libdir') / 'skua').strip('/').split('/')
ups = []
downs = []
foreach i : range(bin_parts.length() + library_parts.length())
  if ups != [] or downs != [] or bin_parts.get(i, '') != library_parts.get(i, '')
    ups += i < bin_parts.length() ? '..' : []
    downs += library_parts.get(i, [])
  endif
endforeach

skua_omp = executable(
  'skua-omp',
  'launcher/linkage.c',
  'launcher/main.c',
  c_args: [
    '-DVERSION="@0@"'.format(meson.project_version()),
    '-DWAY_TO_LIBRARY="@0@"'.format('/'.join(['.'] + ups + downs)),
  ],
  include_directories: [public_includes, private_includes],
  install: true,
)

# For those who link it. Clang would call its own runtime for constructs and this one for routines,
# and compute nonsense. It refuses the second flag, which is true: target regions run on the host.
openmp_compile_args = ['-fopenmp', '-foffload=disable']
meson.override_dependency(
  'skua-omp',
  declare_dependency(compile_args: openmp_compile_args, link_with: openmp_library),
)
pkgconfig.generate(
  name: 'skua-omp',
  description: 'The OpenMP runtime of Skua, for programs that GCC compiles',
  extra_cflags: openmp_compile_args,
  libraries: ['-L${openmpdir}', '-Wl,-rpath,${openmpdir}', '-lgomp'],
  variables: 'openmpdir=${libdir}/skua',
  uninstalled_variables: {'openmpdir': meson.current_build_dir()},
)
