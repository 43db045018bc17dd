skua_sizing = executable(
  'skua-sizing',
  'advice.c',
  'costs.c',
  'lab.c',
  'main.c',
  'mixed.c',
  'sweep.c',
  'timeline.c',
  dependencies: [harness, skua_dep],
  override_options: same_level,
)

test('sizing-quick', skua_sizing, args: '--quick', suite: 'bench', timeout: 120)
