test('layers', find_program('layers.sh'), protocol: 'tap', suite: 'scripts')

if is_variable('psort')
  test('psort', find_program('psort.sh'), args: psort, protocol: 'tap', suite: 'examples', timeout: 120)
endif

# A sanitized library runs only in a program that was built with the same sanitizers.
if get_option('b_sanitize') == 'none'
  test(
    'docs',
    find_program('docs.sh'),
    args: [meson.project_source_root(), skua_libraries.get_shared_lib(), cc.cmd_array()],
    protocol: 'tap',
    suite: 'docs',
    timeout: 300,
  )
endif
