skua_counts = executable(
  'skua-bench-counts',
  'loads.c',
  'main.c',
  'syscalls.c',
  dependencies: [harness, jansson, skua_dep, dependency('dl')],
  override_options: same_level,
)

# A sanitizer replaces the same functions of the C library as syscalls.c does.
if get_option('b_sanitize') == 'none'
  test('counts-quick', skua_counts, args: '--quick', suite: 'bench', timeout: 120)
endif
