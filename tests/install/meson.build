# The rest of this folder belongs to tests/scripts/install.sh.
foreach name : ['growth', 'leading_fields']
  title = name.replace('_', '-')
  test('structs-' + title, executable('structs-' + title, name + '.c', dependencies: [skua_dep, support_dep]), suite: 'unit')
endforeach
test('consumer', executable('consumer-in-tree', 'consumer/consumer.c', dependencies: skua_dep), suite: 'unit')
