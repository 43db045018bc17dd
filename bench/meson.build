wanted = get_option('bench')
jansson = dependency('jansson', version: '>= 2.13', required: wanted)
crypto = dependency('libcrypto', required: wanted)
if not (jansson.found() and crypto.found())
  message('Skipping the benchmarks, which need jansson and libcrypto')
  subdir_done()
endif

bench_includes = include_directories('.')

# Fixed levels, so that every build type runs the same race.
# Without the alignment, a loop's speed depends on where each program's link happens to put it.
aligned = cc.get_supported_arguments('-falign-functions=64', '-falign-loops=64')
kernels = static_library(
  'kernels',
  'workloads/kernels.c',
  'workloads/selection_kernels.c',
  c_args: aligned,
  override_options: ['optimization=3'],
)
# Solvers are built for the machine that runs them, but Valgrind cannot run AVX-512.
native = meson.is_cross_build() ? [] : cc.get_supported_arguments('-march=native', '-mno-avx512f')
solver_kernels = static_library(
  'solver-kernels',
  'workloads/solver_kernels.c',
  c_args: [aligned, native, '-fopenmp-simd'],
  override_options: ['optimization=3'],
)
same_level = ['optimization=2']

# Debian keeps each build of OpenBLAS in a folder of its own, and pkg-config prefers a threaded one.
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
openblas = '/usr/lib' / multiarch / 'openblas-serial/libopenblas.so.0'
if not import('fs').exists(openblas)
  assert(not wanted.enabled(), 'The benchmarks need libopenblas-serial-dev')
  message('Skipping the Cholesky benchmarks, which need libopenblas-serial-dev')
  openblas = ''
endif

harness_needs = [crypto, dependency('threads'), dependency('dl'), cc.find_library('m', required: false)]
harness = declare_dependency(
  include_directories: bench_includes,
  dependencies: harness_needs,
  # The library must see the program's versions of these. examples/serial_openblas.h says why.
  link_args: openblas == '' ? [] : ['-Wl,--export-dynamic-symbol=blas_memory_*'],
  link_with: static_library(
    'harness',
    'harness/support.c',
    'harness/timing.c',
    'harness/workload.c',
    'uts.c',
    'workloads/arrays.c',
    'workloads/checked_loop.c',
    'workloads/cholesky.c',
    'workloads/dag.c',
    'workloads/dependencies.c',
    'workloads/fork_join.c',
    'workloads/grain.c',
    'workloads/group.c',
    'workloads/idle.c',
    'workloads/latency.c',
    'workloads/matmul.c',
    'workloads/mergesort.c',
    'workloads/openblas.c',
    'workloads/pipeline.c',
    'workloads/rows.c',
    'workloads/run_ahead.c',
    'workloads/selection.c',
    'workloads/sharing.c',
    'workloads/solvers.c',
    'workloads/sort_elements.c',
    'workloads/sorting.c',
    'workloads/stencil.c',
    'workloads/stream.c',
    'workloads/sums.c',
    'workloads/throughput.c',
    'workloads/uneven.c',
    c_args: '-DOPENBLAS_PATH="@0@"'.format(openblas),
    dependencies: harness_needs,
    link_with: [kernels, solver_kernels],
    override_options: same_level,
  ),
)
runner = static_library('runner', 'harness/runner.c')

subdir('contestants')

roster = []
programs = []
foreach entry : contestants
  uses = entry.get('uses', [])
  built = true
  version = ''
  foreach dep : uses
    built = built and dep.found()
    if dep.type_name() in ['pkgconfig', 'internal'] and dep.version() != 'unknown'
      version = dep.version()
    endif
  endforeach

  if built
    programs += executable(
      'run-' + entry['name'],
      entry['sources'],
      c_args: entry.get('c_args', []),
      dependencies: [harness, uses],
      link_whole: entry.get('has_main', false) ? [] : runner,
      override_options: same_level,
    )
  endif
  roster += '{.name = "@0@", .summary = "@1@", .needs = "@2@", .version = "@3@", .built = @4@}'.format(
    entry['name'],
    entry['summary'],
    entry.get('needs', 'a full build'),
    version,
    built,
  )
endforeach

bench_config = configuration_data({'BENCH_ROSTER': ', '.join(roster)})
bench_config.set_quoted('BENCH_COMPILER', cc.get_id() + ' ' + cc.version())
bench_config.set_quoted('BENCH_BUILD_TYPE', get_option('buildtype'))

subdir('driver')
skua_bench = executable(
  'skua-bench',
  driver_sources,
  configure_file(output: 'bench_config.h', configuration: bench_config),
  dependencies: [harness, jansson, skua_dep],
)

# The peers' libraries are not instrumented, so a sanitizer would report on them, not on us.
# libgomp and libomp run the program of skua-omp, and bench-page starts them.
checked = get_option('b_sanitize') == 'none' ? '*,!libgomp,!libomp' : 'serial,mutex,skua*'
# ThreadSanitizer would otherwise sleep for a second at the end of each measurement.
quick_env = environment()
quick_env.append('TSAN_OPTIONS', 'atexit_sleep_ms=0', separator: ':')
# At tiny sizes, one row of each solver is much like another, and so are the sizes of the rest.
quick_workloads = ['*,!cg-*,!jacobi-*,!search-*,*-40k', '!cholesky-*,cholesky-16,!ordered-1e7']
quick_workloads += '!keyed-*,!inlined-*,!compared-*,keyed-*-skewed-1e7,inlined-*-random-*,compared-*-few-1e6'
quick_workloads += '!filter-*,!find-*,!histogram-*,filter-1e[35],find-1e[35],histogram-1e[35]'
test(
  'bench-quick',
  skua_bench,
  args: ['--quick', '--contestant', checked, '--workload', ','.join(quick_workloads)],
  depends: programs + get_variable('commands_run', []),
  env: quick_env,
  suite: 'bench',
  is_parallel: false,
  timeout: 120,
)

subdir('manycore')
subdir('page')
