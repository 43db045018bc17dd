# Helpers for every kind of test, included as "support/gate.h". None of them needs Criterion.
support_lib = static_library(
  'support',
  'check.c',
  'gate.c',
  'poll.c',
  'rng.c',
  'sizes.c',
  'threads.c',
  'watchdog.c',
  implicit_include_directories: false, # poll.h and threads.h must not hide the system's
  include_directories: test_includes,
  dependencies: dependency('threads'),
)

support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: test_includes,
  dependencies: dependency('threads'),
)
