# The folders mirror src/. One Criterion program for each name, built from <name>.c.
unit_tests = ['deque/deque', 'inject/draws', 'inject/queue', 'os/cpu_count', 'os/event_count', 'support']

criterion_dep = dependency('criterion', required: get_option('tests'))
if not criterion_dep.found()
  subdir_done()
endif

unit_main = static_library('unit-main', 'main.c', dependencies: [criterion_dep, support_dep])

# Criterion ignores the exit status of a test that has already passed, which is how a leak is
# reported, but it does not ignore an abort.
unit_env = {
  'ASAN_OPTIONS': 'abort_on_error=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
}

criterion_test = {
  'args': ['--tap', '--jobs=1'], # Meson runs the programs in parallel
  'protocol': 'tap',
  'env': unit_env,
  'suite': 'unit',
  'timeout': 300, # a backstop: main.c limits each test
}

# These can make the library's allocations fail, and hide vector instructions from it.
algorithm_rig_dep = declare_dependency(
  link_whole: static_library(
    'algorithm-rig',
    'algorithms/algorithm_rig.c',
    include_directories: [public_includes, private_includes, test_includes],
  ),
  link_args: ['-Wl,--wrap=malloc,--wrap=aligned_alloc,--wrap=vectors_available'],
  dependencies: cc.find_library('m'),
)
algorithm_tests = [
  'algorithms/accumulate',
  'algorithms/filter',
  'algorithms/find',
  'algorithms/reduce',
  'algorithms/scan',
  'algorithms/sort',
  'algorithms/sort_by_key',
  'algorithms/typed_loops',
  'os/fp_mode',
  'parallel/loop_options',
  'parallel/tiles',
]

wrapped_calls = {
  'os/event_count': '-Wl,--wrap=clock_gettime,--wrap=syscall',
}

foreach name : unit_tests + algorithm_tests
  rig = name in algorithm_tests ? [algorithm_rig_dep] : []
  test(
    name.replace('/', '-'),
    executable(
      name.replace('/', '-'),
      name + '.c',
      link_args: wrapped_calls.get(name, []),
      link_whole: unit_main,
      dependencies: [criterion_dep, skua_internal_dep, support_dep, rig],
    ),
    kwargs: criterion_test,
  )
endforeach

subdir('sched')
subdir('executor')
subdir('observe')
