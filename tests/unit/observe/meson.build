# Statistics, sizing and the timeline: one Criterion program, with a suite or two in each file.
jansson_dep = dependency('jansson', required: get_option('tests'))
if not jansson_dep.found()
  subdir_done()
endif

test(
  'observe',
  executable(
    'observe',
    'blocking.c',
    'formula.c',
    'governor.c',
    'stats.c',
    'timing.c',
    'trace.c',
    'two_pools.c',
    link_whole: unit_main,
    dependencies: [criterion_dep, jansson_dep, probe_dep, skua_internal_dep],
  ),
  kwargs: criterion_test,
)

test(
  'observe-formats',
  find_program('formats.sh'),
  args: executable('showcase', 'showcase.c', dependencies: [skua_static_dep, support_dep]),
  protocol: 'tap',
  suite: 'scripts',
  timeout: 120,
)
