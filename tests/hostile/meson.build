# Skua under hostile conditions. Nothing here is built until its tests are run.
if not criterion_dep.found()
  subdir_done()
endif

hostile_includes = [public_includes, private_includes, test_includes]

# The library with assertions, and with a call before each atomic step.
with_steps = ['-include', meson.current_source_dir() / 'steps.h']
stepped_dep = declare_dependency(
  link_with: static_library(
    'skua-stepped',
    skua_sources,
    c_args: with_steps + '-UNDEBUG',
    include_directories: hostile_includes,
    dependencies: skua_needs,
    override_options: ['optimization=1', 'debug=false'],
    build_by_default: false,
  ),
  include_directories: hostile_includes,
  dependencies: skua_needs,
)

hostile_rig = static_library(
  'hostile-rig',
  'child.c',
  'tour_jobs.c',
  'tour_tasks.c',
  include_directories: hostile_includes,
  build_by_default: false,
)

freezer = static_library('freezer', 'freezer.c', dependencies: support_dep, build_by_default: false)

# One Criterion program for each name, built from <name>.c. `wraps` are the calls that it intercepts.
hostile_tests = {
  'churn': {},
  'faults': {
    'wraps': 'aligned_alloc calloc eventfd free malloc pthread_create reallocarray strdup'.split(),
  },
  'forks': {},
  'forks_at_random': {},
  'frozen_deque': {'stepped': true},
  'frozen_jobs': {'stepped': true},
  'invalid': {},
  'misuse': {'stepped': true},
  'signals': {'wraps': ['clock_gettime', 'syscall']},
  'tangles': {'wraps': ['sched_getaffinity']},
}

foreach name, needs : hostile_tests
  wraps = []
  foreach function : needs.get('wraps', [])
    wraps += '-Wl,--wrap=' + function
  endforeach
  stepped = needs.get('stepped', false)
  test(
    'hostile-' + name,
    executable(
      name,
      name + '.c',
      c_args: stepped ? with_steps : [],
      link_args: wraps,
      link_whole: [unit_main, stepped ? freezer : []],
      link_with: hostile_rig,
      dependencies: [criterion_dep, stepped ? stepped_dep : skua_internal_dep, support_dep],
      build_by_default: false,
    ),
    args: ['--tap', '--jobs=1'],
    protocol: 'tap',
    env: unit_env,
    suite: name == 'faults' ? ['hostile', 'faults'] : 'hostile',
    timeout: 300,
  )
endforeach

flavors = [dependency('liburcu'), dependency('liburcu-mb'), dependency('liburcu-qsbr')]
test(
  'hostile-daemons',
  executable(
    'daemons',
    'daemons.c',
    link_args: '-Wl,--wrap=backoff_wait',
    link_with: hostile_rig,
    dependencies: [dependency('dl'), flavors, skua_internal_dep, support_dep],
    build_by_default: false,
  ),
  suite: 'hostile',
  timeout: 1800,
)

# tests/install/musl.sh builds this too.
test(
  'hostile-any-libc',
  executable(
    'any_libc',
    'any_libc.c',
    link_args: ['-Wl,--wrap=pthread_key_create', '-Wl,--wrap=syscall'],
    link_with: hostile_rig,
    dependencies: [skua_static_dep, support_dep],
    build_by_default: false,
  ),
  suite: 'hostile',
  timeout: 300,
)

test(
  'traced-family',
  find_program('traced_family.sh'),
  args: executable(
    'traced_family',
    'traced_family.c',
    dependencies: [skua_static_dep, support_dep],
    build_by_default: false,
  ),
  protocol: 'tap',
  suite: 'hostile',
)

unload = executable(
  'unload',
  'unload.c',
  dependencies: [dependency('dl'), support_dep],
  build_by_default: false,
)
foreach linking, library : {'shared': skua_dep, 'static': archive_dep}
  plugin = shared_module(
    'plugin-' + linking,
    'plugin.c',
    link_with: hostile_rig,
    dependencies: [library, support_dep],
    build_by_default: false,
  )
  test('unload-' + linking, unload, args: plugin, suite: 'hostile', timeout: 300)
endforeach

test(
  'stress-without-membarrier',
  executable(
    'without_membarrier',
    'without_membarrier.c',
    dependencies: support_dep,
    build_by_default: false,
  ),
  args: stress,
  suite: 'hostile',
  timeout: 300,
)

yields = static_library('yields', 'yields.c', dependencies: support_dep, build_by_default: false)
foreach name, sources : {
  'stress': stress_sources,
  'conservation': conservation_sources,
  'pipelines': files('../stress/pipelines.c'),
  'waits': files('../stress/waits.c'),
}
  test(
    name + '-with-yields',
    executable(
      name + '-with-yields',
      sources,
      c_args: with_steps,
      link_args: name == 'waits' ? '-Wl,--wrap=pthread_create' : [],
      link_whole: yields,
      dependencies: [stepped_dep, support_dep],
      build_by_default: false,
    ),
    suite: ['hostile', 'yields'],
    timeout: 300,
  )
endforeach

if is_variable('skua_tsan')
  test(
    'tsan-for-users',
    find_program('tsan.sh'),
    args: [meson.project_build_root() / 'meson-uninstalled'],
    depends: skua_tsan,
    protocol: 'tap',
    suite: 'hostile',
    timeout: 300,
  )

  # The tsan stage uses clang, which checks fewer accesses to the stack than gcc does.
  test(
    'stress-with-skua-tsan',
    executable(
      'stress-with-skua-tsan',
      stress_sources,
      dependencies: [skua_tsan_dep, support_dep],
      build_by_default: false,
    ),
    env: {'TSAN_OPTIONS': 'halt_on_error=1'},
    suite: 'hostile',
    timeout: 300,
  )
endif
