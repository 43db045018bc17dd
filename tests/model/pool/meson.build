# bridge.cpp answers the instrumentation of GCC, not that of Clang.
if cpp.get_id() != 'gcc'
  subdir_done()
endif

fs = import('fs')
unmodelled = ['api', 'observe', 'algorithms', 'os']
modelled_sources = []
foreach source : skua_sources
  folder = fs.name(fs.parent(source))
  if folder == 'parallel' ? fs.stem(source) != 'tiles' : folder not in unmodelled
    modelled_sources += source
  endif
endforeach

pool_includes = include_directories('.', '..')
# The scheduler's headers leave the casts of void pointers implicit.
lenient = ['-fpermissive', '-w']
pool_options = model_options + ['optimization=1']

modelled_pool = static_library(
  'pool',
  modelled_sources,
  'bridge.cpp',
  'threads.cpp',
  c_args: [
    '-include', meson.current_source_dir() / 'seam.h',
    '-fsanitize=thread',
    '--param=tsan-instrument-func-entry-exit=0',
    '-w',
  ],
  cpp_args: lenient,
  include_directories: pool_includes,
  dependencies: model_dep,
  override_options: pool_options,
  build_by_default: false,
)

foreach name : ['active_bits', 'dependencies', 'compose', 'future', 'gang_loops', 'gangs', 'jobs', 'restraint', 'streams', 'tasks', 'teams', 'tied_tasks', 'waits']
  test(
    'model-' + name,
    executable(
      name,
      name + '.cpp',
      cpp_args: lenient,
      include_directories: pool_includes,
      link_with: [modelled_pool, seam],
      link_args: ['-Wl,--wrap=event_count_notify,--wrap=wake_more,--wrap=search_try'],
      dependencies: model_dep,
      override_options: pool_options,
      build_by_default: false,
    ),
    protocol: 'tap',
    suite: 'model',
    timeout: 1800,
  )
endforeach
