# The rest of this folder belongs to tests/scripts/install.sh.
test(
  'older-structs',
  executable('older-structs', 'older_structs.c', dependencies: [skua_dep, support_dep]),
  suite: 'unit',
)
test('consumer', executable('consumer-in-tree', 'consumer/consumer.c', dependencies: skua_dep), suite: 'unit')
