# A contestant has a name, a summary and sources. It is built if all that it `uses` is found;
# otherwise skua-bench skips it and says what it `needs`. Unless it `has_main`, it gets runner.c's.

absent = dependency('', required: false)

# glibc's adaptive mutex spins briefly before it sleeps, which makes the pool two to three times as
# fast under contention.
mutex_type = 'PTHREAD_MUTEX_ADAPTIVE_NP'
if not cc.has_header_symbol('pthread.h', mutex_type, args: '-D_GNU_SOURCE')
  mutex_type = 'PTHREAD_MUTEX_NORMAL'
endif

contestants = [
  {'name': 'serial', 'summary': 'ordinary functions and loops', 'sources': files('serial.c')},
  {
    'name': 'mutex',
    'summary': 'a pool with one mutex, whose waiters help',
    'sources': files('mutex.c', 'mutex_pool.c'),
    'c_args': ['-DMUTEX_TYPE=' + mutex_type],
  },
]

subdir('openmp')

has_cpp = add_languages('cpp', native: false, required: wanted)
ips4o = absent
if has_cpp and meson.get_compiler('cpp').has_header('ips4o.hpp', required: wanted)
  openmp = cc.get_id() == 'gcc' ? libgomp : libomp
  atomic = cc.find_library('atomic', required: wanted)
  if openmp.found() and atomic.found()
    ips4o = declare_dependency(compile_args: '-fopenmp', dependencies: [openmp, atomic])
  endif
endif
contestants += [
  {
    'name': 'ips4o',
    'summary': 'IPS4o, a parallel samplesort',
    'sources': files('ips4o.cpp'),
    'uses': [ips4o],
    'needs': 'libips4o-dev',
  },
  {
    'name': 'vqsort',
    'summary': 'vqsort of Highway, on one thread',
    'sources': files('vqsort.cpp'),
    'uses': [has_cpp ? dependency('libhwy-contrib', required: wanted) : absent, dependency('libhwy', required: wanted)],
    'needs': 'libhwy-dev and g++',
  },
  {
    'name': 'tbb',
    'summary': 'oneTBB',
    'sources': files('tbb.cpp'),
    'uses': [has_cpp ? dependency('tbb', version: '>= 2021', required: wanted) : absent],
    'needs': 'libtbb-dev and g++',
  },
  {
    'name': 'pthreadpool',
    'summary': 'pthreadpool',
    'sources': files('pthreadpool.c'),
    'uses': [cc.find_library('pthreadpool', has_headers: 'pthreadpool.h', required: wanted)],
    'needs': 'libpthreadpool-dev',
  },
  {
    'name': 'glib',
    'summary': 'GThreadPool of GLib',
    'sources': files('glib.c'),
    'uses': [dependency('glib-2.0', include_type: 'system', required: wanted)],
    'needs': 'libglib2.0-dev',
  },
  {
    'name': 'libuv',
    'summary': 'the thread pool of libuv',
    'sources': files('libuv.c'),
    'uses': [dependency('libuv', required: wanted)],
    'needs': 'libuv1-dev',
  },
  {
    'name': 'ck-ring',
    'summary': 'a pool on ck_ring and ck_ec',
    'sources': files('ck_ring.c'),
    'uses': [dependency('ck')],
  },
  {'name': 'thread', 'summary': 'a new thread for each job or part of a loop', 'sources': files('thread.c')},
]

subdir('java')
subdir('rayon')

# Skua enters in each of its forms, by each way in.
foreach form : [
  {'name': 'skua', 'title': 'Skua, with typed tasks', 'source': 'skua.c'},
  {'name': 'skua-join', 'title': 'Skua, with skua_join', 'source': 'skua_join.c'},
  {'name': 'skua-spawn', 'title': 'Skua, with skua_spawn and skua_sync', 'source': 'skua_spawn.c'},
]
  plugin = shared_module(
    form['name'] + '-plugin',
    form['source'],
    include_directories: bench_includes,
    dependencies: skua_dep,
    override_options: same_level,
  )
  plugin_path = custom_target(
    output: form['name'] + '-plugin-path.c',
    command: ['echo', 'const char plugin_path[] = "@0@";'.format(plugin.full_path())],
    capture: true,
    depends: plugin,
  )
  # The plug-in finds the kernels in the program that loads it.
  loader = declare_dependency(link_args: '-rdynamic', dependencies: dependency('dl'))
  as_cpp = declare_dependency(compile_args: '-DFORM="@0@"'.format(form['source']), dependencies: skua_dep)

  foreach way : [
    ['', '', {}],
    ['-static', ', linked statically', {'uses': [archive_dep]}],
    ['-plugin', ', in a plug-in', {'sources': [files('skua_plugin.c'), plugin_path], 'uses': [loader]}],
    ['-cpp', ', as C++', {'sources': files('skua_cpp.cpp'), 'uses': [has_cpp ? as_cpp : absent], 'needs': 'g++'}],
    ['-outside', ', outside any pool', {'c_args': ['-DWAY=FROM_OUTSIDE']}],
    ['-worker', ', from a job', {'c_args': ['-DWAY=FROM_A_WORKER']}],
  ]
    contestants += {
      'name': form['name'] + way[0],
      'summary': form['title'] + way[1],
      'sources': files(form['source']),
      'uses': [skua_dep],
    } + way[2]
  endforeach
endforeach

foreach form : [['skua', '0'], ['skua-join', '1']]
  as_form = declare_dependency(compile_args: '-DJOINS=' + form[1], dependencies: skua_dep)
  contestants += {
    'name': form[0] + '-lambdas',
    'summary': 'Skua, through skua.hpp',
    'sources': files('skua_lambdas.cpp'),
    'uses': [has_cpp ? as_form : absent],
    'needs': 'g++',
  }
endforeach

# Typed loops inline their bodies, which so need the options of the kernels that they replace.
typed_gradient = static_library(
  'typed-gradient',
  'skua_typed_gradient.c',
  c_args: [aligned, native],
  include_directories: bench_includes,
  dependencies: skua_dep,
  override_options: ['optimization=3'],
)
contestants += {
  'name': 'skua-typed',
  'summary': 'Skua, with typed loops',
  'sources': files('skua_typed.c'),
  'c_args': aligned + '-O3',
  'uses': [skua_dep, declare_dependency(link_with: typed_gradient)],
}

contestants += {
  'name': 'skua-arrays',
  'summary': 'Skua, with arrays of jobs',
  'sources': files('skua_arrays.c'),
  'uses': [skua_dep],
}

# A sanitizer replaces the same functions as counts/syscalls.c does, and cannot see into libraries.
unsanitized = get_option('b_sanitize') == 'none' ? skua_dep : absent
contestants += [
  {
    'name': 'skua-lab',
    'summary': 'Skua, for sizing and timers',
    'sources': files(
      'lab/advice.c',
      'lab/costs.c',
      'lab/lab.c',
      'lab/mixed.c',
      'lab/search.c',
      'lab/sweep.c',
      'lab/timeline.c',
      'lab/timers.c',
    ),
    'uses': [skua_dep],
  },
  {
    'name': 'skua-counts',
    'summary': 'Skua, with its system calls counted',
    'sources': files('counts/counts.c', 'counts/loads.c', 'counts/syscalls.c'),
    'uses': [unsanitized, dependency('dl')],
    'needs': 'a build without sanitizers',
  },
]

# Real programs and libraries, as they come and on Skua.
adapted = absent
if get_option('examples').allowed() and not (
  is_disabler(fftw_on_skua) or is_disabler(jxl_on_skua) or is_disabler(jxl_threads)
)
  adapted = declare_dependency(
    sources: files('../../tests/adapters/picture.c', '../../tests/support/check.c'),
    include_directories: '../../tests',
    dependencies: [fftw_on_skua, jxl_on_skua, jxl_threads],
  )
endif
examples = absent
if is_variable('pgz') and is_variable('hashd') and find_program('pigz', required: false).found()
  examples = declare_dependency(
    compile_args: [
      '-DEXAMPLES_FOLDER="@0@"'.format(meson.project_build_root() / 'examples'),
      '-DQUICK_TREE="@0@"'.format(meson.project_source_root() / 'include'),
    ],
  )
  commands_run = [pgz, treesum, hashd, hashd_load]
endif
foreach side : [
  ['own-threads', 'FFTW and libjxl, on their own threads', 'tools', 'pigz, and xargs with sha256sum', '0'],
  ['skua-adapters', 'FFTW and libjxl, on Skua', 'skua-examples', 'pgz, treesum and hashd', '1'],
]
  contestants += [
    {
      'name': side[0],
      'summary': side[1],
      'sources': files('adapters/adapters.c', 'adapters/fftw.c', 'adapters/jxl.c'),
      'c_args': ['-DON_SKUA=' + side[4]],
      'uses': [adapted, unsanitized],
      'needs': 'the examples, libfftw3-dev and libjxl-dev',
    },
    {
      'name': side[2],
      'summary': side[3],
      'sources': files('commands.c'),
      'c_args': ['-DON_SKUA=' + side[4]],
      'uses': [examples, unsanitized],
      'needs': 'the examples and pigz',
    },
  ]
endforeach
