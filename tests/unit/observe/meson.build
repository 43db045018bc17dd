# Statistics, sizing and the timeline: one Criterion program, with a suite or two in each file.
jansson_dep = dependency('jansson', required: get_option('tests'))
if not jansson_dep.found()
  subdir_done()
endif

test(
  'observe',
  executable(
    'observe',
    'arrows.c',
    'blocking.c',
    'formula.c',
    'governor.c',
    'names.c',
    'stats.c',
    'timeline.c',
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

# A sanitized library runs only in a program that was built with the same sanitizers.
if get_option('b_sanitize') == 'none'
  test(
    'function-names',
    find_program('function_names.sh'),
    args: [meson.project_source_root(), skua_libraries.get_shared_lib()],
    protocol: 'tap',
    suite: 'scripts',
    timeout: 120,
  )
endif
