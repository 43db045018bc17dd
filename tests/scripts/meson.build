archives = [skua_objects]
if is_variable('openmp_library')
  archives += static_library('openmp-objects', objects: openmp_library.extract_all_objects(recursive: false))
endif
test('layers', find_program('layers.sh'), args: archives, protocol: 'tap', suite: 'scripts')

if is_variable('psort')
  test('psort', find_program('psort.sh'), args: psort, protocol: 'tap', suite: 'examples', timeout: 120)
endif

foreach name, programs : {
  'cholesky': ['cholesky'],
  'hashd': ['hashd', 'hashd_load'],
  'pgz': ['pgz'],
  'sat': ['sat'],
  'suffixes': ['suffixes'],
  'treesum': ['treesum'],
}
  if is_variable(name)
    arguments = []
    foreach program : programs
      arguments += get_variable(program)
    endforeach
    test(name, find_program(name + '.sh'), args: arguments, protocol: 'tap', suite: 'examples', timeout: 120)
  endif
endforeach

# A sanitized library runs only in a program that was built with the same sanitizers.
if get_option('b_sanitize') == 'none'
  foreach name : ['docs', 'tutorial']
    test(
      name,
      find_program(name + '.sh'),
      args: [meson.project_source_root(), skua_libraries.get_shared_lib(), cc.cmd_array()],
      protocol: 'tap',
      suite: 'docs',
      timeout: 300,
    )
  endforeach
  test(
    'typed-loops',
    find_program('typed_loops.sh'),
    args: [meson.project_source_root(), skua_libraries.get_shared_lib()],
    protocol: 'tap',
    suite: 'scripts',
    timeout: 300,
  )
  test(
    'typed-tasks',
    find_program('typed.sh'),
    args: [meson.project_source_root(), skua_libraries.get_shared_lib()],
    protocol: 'tap',
    suite: 'scripts',
    timeout: 300,
  )
endif
