project('consumer', 'c')

executable('consumer', 'consumer.c', dependencies: dependency('skua'))
executable('consumer-static', 'consumer.c', dependencies: dependency('skua', static: true))
