# One Criterion program for each name, built from <name>.c. Keep the list sorted.
unit_tests = [
  'cpu_count',
  'deque',
  'doorbell',
  'queue',
  'support',
]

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

# These can make the library's allocations fail.
algorithm_rig_dep = declare_dependency(
  link_whole: static_library(
    'algorithm-rig',
    'algorithm_rig.c',
    include_directories: [public_includes, test_includes],
  ),
  link_args: ['-Wl,--wrap=malloc,--wrap=aligned_alloc'],
  dependencies: cc.find_library('m'),
)
algorithm_tests = ['fp_mode', 'loop_options', 'reduce', 'scan', 'sort', 'tiles']

foreach name : unit_tests + algorithm_tests
  rig = name in algorithm_tests ? [algorithm_rig_dep] : []
  test(
    name,
    executable(
      name,
      name + '.c',
      link_args: name == 'doorbell' ? '-Wl,--wrap=clock_gettime,--wrap=syscall' : [],
      link_whole: unit_main,
      dependencies: [criterion_dep, skua_internal_dep, support_dep, rig],
    ),
    kwargs: criterion_test,
  )
endforeach

subdir('sched')
subdir('executor')
subdir('observe')
