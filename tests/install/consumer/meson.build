project('consumer', 'c')

# The first request decides which kind of library a subproject builds by default.
foreach name : get_option('programs')
  kind = name == 'consumer' ? {} : {'static': true}
  executable(name, 'consumer.c', dependencies: dependency('skua', kwargs: kind))
endforeach

executable('openmp', 'openmp.c', dependencies: [dependency('skua-omp'), dependency('dl')])
