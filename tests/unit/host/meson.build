# What a host program may do around fork/join, loops, groups and streams.
if not criterion_dep.found()
  subdir_done()
endif

# The library with a call at the head of each basic block, which growth.c counts.
counted_dep = declare_dependency(
  link_with: static_library(
    'skua-counted',
    c_args: '-fsanitize-coverage=trace-pc',
    override_options: ['optimization=1', 'debug=false'],
    build_by_default: false,
    kwargs: skua_compilation,
  ),
  include_directories: [public_includes, private_includes],
  dependencies: [skua_needs, support_dep],
)

# Name: [sources, what they link].
host_programs = {
  'fibers': [['fibers.c', '../../hostile/child.c'], [rig_dep]],
  'growth': [['growth.c', 'workloads.c'], [counted_dep]],
  'rounding': [['rounding.c'], [rig_dep, cc.find_library('m')]],
  'stalls': [
    ['stalls.c'],
    [rig_dep, skua_internal_dep, declare_dependency(link_args: '-Wl,--wrap=injector_recall_idle_permit')],
  ],
}
if add_languages('cpp', native: false, required: get_option('tests'))
  exported = declare_dependency(
    link_args: '-Wl,--defsym=exported_sync=skua_sync,--defsym=exported_join=skua_join',
  )
  host_programs += {
    'unwinding': [['unwinding.c', 'callbacks.c', 'throw.cpp', '../../hostile/child.c'], [rig_dep, exported]],
  }
endif

foreach name, program : host_programs
  test(
    'host-' + name,
    executable(
      'host-' + name,
      program[0],
      link_whole: unit_main,
      dependencies: [criterion_dep, program[1]],
    ),
    kwargs: criterion_test,
  )
endforeach
