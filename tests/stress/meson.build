# A seeded random program with its own main(), so that it runs under ThreadSanitizer.
stress = executable(
  'stress',
  'fork_join.c',
  'jobs.c',
  'main.c',
  'operations.c',
  dependencies: [skua_static_dep, support_dep],
)

# The time-out is a backstop: the watchdog limits each round.
test('stress', stress, suite: 'stress', timeout: 300)
test('stress-one-cpu', stress, args: '--one-cpu', suite: 'stress', timeout: 300)

test(
  'conservation',
  executable('conservation', 'conservation.c', dependencies: [skua_static_dep, support_dep]),
  suite: 'stress',
  timeout: 1800,
)
