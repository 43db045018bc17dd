# A seeded random program with its own main(), so that it runs under ThreadSanitizer.
stress_sources = files('algorithms.c', 'fork_join.c', 'jobs.c', 'main.c', 'operations.c')
stress = executable('stress', stress_sources, dependencies: [skua_static_dep, support_dep])

# The time-out is a backstop: the watchdog limits each round.
test('stress', stress, suite: ['stress', 'random'], timeout: 300)
test('stress-one-cpu', stress, args: '--one-cpu', suite: ['stress', 'random'], timeout: 300)

conservation_sources = files('conservation.c')
test(
  'conservation',
  executable('conservation', conservation_sources, dependencies: [skua_static_dep, support_dep]),
  suite: 'stress',
  timeout: 1800,
)

# Its long form takes 20 minutes, so it has a suite of its own.
soak_wanted = get_option('tests').disable_auto_if(meson.is_cross_build())
soak_crypto = dependency('libcrypto', required: soak_wanted)
if soak_crypto.found()
  test(
    'soak',
    executable(
      'soak',
      'soak.c',
      'soak_jobs.c',
      'soak_tasks.c',
      '../../bench/uts.c',
      include_directories: include_directories('../../bench'),
      dependencies: [skua_static_dep, support_dep, soak_crypto, cc.find_library('m')],
    ),
    suite: 'soak',
    timeout: 300,
  )
endif

foreach name : ['futures', 'pipelines', 'sorts', 'streams']
  test(
    'stress-' + name,
    executable('stress-' + name, name + '.c', dependencies: [skua_static_dep, support_dep]),
    suite: 'stress',
    timeout: 1800,
  )
endforeach

test(
  'stress-dependencies',
  executable(
    'stress-dependencies',
    'dependencies.c',
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=clock_now',
    dependencies: [skua_static_dep, support_dep],
  ),
  suite: 'stress',
  timeout: 1800,
)

test(
  'stress-waits',
  executable(
    'stress-waits',
    'waits.c',
    link_args: '-Wl,--wrap=pthread_create',
    dependencies: [skua_static_dep, support_dep],
  ),
  suite: 'stress',
  timeout: 1800,
)
