can_simulate = (
  host_machine.cpu_family() == 'x86_64'
  and not meson.is_cross_build()
  and get_option('b_sanitize') == 'none'
  and cc.has_header_symbol('sched.h', 'getcpu', args: '-D_GNU_SOURCE')
  and cc.has_header_symbol('features.h', '__GLIBC__')
)

gate_args = ['gate', '--skip', 'the simulator needs x86-64 and glibc, and no sanitizer']
gate_needs = []
if can_simulate
  # The figures must not depend on the type of build.
  fixed_build = {
    'override_options': same_level + ['b_lto=false'],
    'build_by_default': false,
  }
  instrument = [
    '-fsanitize=thread',
    '-g1', # for the profile
    '-DNDEBUG',
    '-U_FORTIFY_SOURCE',
    cc.get_supported_arguments('-Wno-tsan'),
  ]
  foreach name : ['memcpy', 'memmove', 'memset']
    instrument += '-D@0@=simulated_@0@'.format(name)
  endforeach

  overlay = include_directories('simulated/overlay')
  simulated_skua = static_library(
    'simulated-skua',
    c_args: instrument,
    kwargs: skua_compilation + fixed_build + {
      'include_directories': [overlay] + skua_compilation['include_directories'],
    },
  )

  workload_sources = files(
    '../contestants/mutex.c',
    '../contestants/mutex_pool.c',
    'main.c',
    'workloads/dependencies.c',
    'workloads/fixed_team.c',
    'workloads/gangs.c',
    'workloads/jobs.c',
    'workloads/loops.c',
    'workloads/recursions.c',
    'workloads/streams.c',
  )
  workload_args = ['-DMUTEX_TYPE=' + mutex_type]
  simulated_workloads = static_library(
    'simulated-workloads',
    workload_sources,
    c_args: workload_args + instrument,
    include_directories: [bench_includes, public_includes],
    kwargs: fixed_build,
  )

  simulated_openmp = []
  if is_variable('openmp_sources')
    instrumented = fixed_build + {
      'c_args': instrument + ['-Wno-missing-prototypes'],
      'include_directories': [overlay, bench_includes] + skua_compilation['include_directories'],
    }
    simulated_openmp = declare_dependency(
      link_whole: static_library('simulated-openmp-workloads', 'workloads/openmp.c', kwargs: instrumented),
      link_with: static_library('simulated-openmp', openmp_sources, kwargs: instrumented),
    )
  endif

  wrapped = '''
    aligned_alloc calloc free malloc posix_memalign realloc reallocarray
    fopen64 open64 opendir sysconf'''
  simulator = executable(
    'skua-simulated',
    'simulated/coherence.c',
    'simulated/cores.c',
    'simulated/fiber.c',
    'simulated/heap.c',
    'simulated/instrumentation.c',
    'simulated/kernel.c',
    'simulated/locks.c',
    'simulated/machine.c',
    'simulated/profile.c',
    'simulated/threads.c',
    custom_target(input: simulated_skua, output: 'simulated-skua.o', command: prelink),
    # Compilers and the linker call the hooks, and no header declares them.
    c_args: ['-Wno-missing-prototypes', '-U_FORTIFY_SOURCE', '-fcf-protection=none'],
    # Without -pie, static data has the same address in every run.
    link_args: ['-no-pie', '-Wl,--wrap=' + ',--wrap='.join(wrapped.split())],
    link_whole: simulated_workloads,
    dependencies: [harness, simulated_openmp, skua_needs, cc.find_library('dl', required: false)],
    pie: false,
    kwargs: fixed_build,
  )

  executable(
    'skua-real',
    workload_sources,
    'real.c',
    '../driver/cpus.c',
    c_args: workload_args,
    dependencies: [harness, skua_dep],
    kwargs: fixed_build,
  )

  if cc.get_id() == 'gcc'
    gate_args = ['gate', '--build', meson.project_build_root()]
    gate_needs = [simulator]
  else
    gate_args = ['gate', '--skip', 'the recorded figures are those of a build with GCC']
  endif
endif

python = find_program('/usr/bin/python3', required: wanted)
if python.found()
  test(
    'manycore-gate',
    python,
    args: ['-B', '-m', 'simulate', gate_args],
    env: {'PYTHONPATH': meson.project_source_root() / 'bench'},
    depends: gate_needs,
    protocol: 'tap',
    suite: 'manycore',
    is_parallel: false,
    timeout: 300,
  )
endif
