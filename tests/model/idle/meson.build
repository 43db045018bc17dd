# The scheduler leaves the casts of void pointers implicit, which only GCC lets C++ do.
if not cpp.has_argument('-fpermissive') or cpp.get_id() != 'gcc'
  subdir_done()
endif

# One unit for each file, as in the library, so that their private names do not meet.
fs = import('fs')
idle_units = []
foreach source : skua_sources
  layer = fs.name(fs.parent(source))
  if layer in ['deque', 'sched']
    idle_units += configure_file(
      input: 'unit.cpp.in',
      output: fs.stem(source) + '.cpp',
      configuration: {'source': layer / fs.name(source)},
    )
  endif
endforeach

test(
  'model-idle',
  executable(
    'idle',
    '../idle.cpp',
    'threads.cpp',
    idle_units,
    cpp_args: ['-fpermissive', '-w'],
    include_directories: include_directories('..'),
    link_with: seam,
    dependencies: model_dep,
    override_options: model_options + ['optimization=1'],
    build_by_default: false,
  ),
  protocol: 'tap',
  suite: 'model',
  timeout: 1800,
)
