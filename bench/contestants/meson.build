# A contestant has a name, a summary and sources. It is built if all that it `uses` is found;
# otherwise skua-bench skips it and says what it `needs`.

installed_static_dep = declare_dependency(
  link_with: skua_libraries.get_static_lib(),
  include_directories: public_includes,
)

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

# GCC's code runs on either OpenMP runtime, so the link alone chooses. Clang's needs LLVM's.
libgomp = cc.get_id() == 'gcc' ? cc.find_library('gomp', required: wanted) : absent
libomp = cc.find_library('omp5', required: false)
if not libomp.found()
  libomp = cc.find_library('omp', required: wanted)
endif
# GCC warns about the code that it generates itself for a scan.
openmp_loop_args = ['-fopenmp'] + cc.get_supported_arguments('-Wno-maybe-uninitialized')
foreach runtime : [
  {'name': 'omp-gcc', 'title': 'GCC OpenMP', 'uses': [libgomp], 'needs': 'a build with gcc'},
  {'name': 'omp-llvm', 'title': 'LLVM OpenMP', 'uses': [libomp], 'needs': 'libomp-dev'},
]
  contestants += runtime + {
    'summary': runtime['title'] + ', tasks',
    'sources': files('openmp_tasks.c'),
    'c_args': ['-fopenmp'],
  }
  foreach schedule : ['static', 'dynamic', 'guided']
    tiles = schedule == 'static' ? '1' : 'TILES_PER_THREAD'
    # A scan has no schedule to vary. LLVM's runtime refuses GCC's, and clang's puts a copy of the
    # whole array on the stack.
    scans = schedule == 'static' and runtime['name'] == 'omp-gcc' ? '1' : '0'
    contestants += runtime + {
      'name': runtime['name'] + '-' + schedule,
      'summary': runtime['title'] + ', loops with schedule(' + schedule + ')',
      'sources': files('openmp_loops.c'),
      'c_args': openmp_loop_args + ['-DSCHEDULE=' + schedule, '-DTILES=' + tiles, '-DSCANS=' + scans],
    }
  endforeach
endforeach

has_cpp = add_languages('cpp', native: false, required: wanted)
contestants += [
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
]

jars = []
jdk = absent
java = find_program('java', required: wanted)
if java.found() and add_languages('java', native: false, required: wanted)
  jars += jar('executor', 'Executor.java', main_class: 'Executor')
  jdk = declare_dependency(
    compile_args: ['-DJAVA="@0@"'.format(java.full_path()), '-DJAR="@0@"'.format(jars[0].full_path())],
    version: meson.get_compiler('java').version(),
  )
endif
contestants += {
  'name': 'jdk',
  'summary': 'ThreadPoolExecutor of the JDK, warmed up',
  'sources': files('jdk.c'),
  'uses': [jdk],
  'needs': 'default-jdk-headless',
}

foreach form : [
  ['skua', 'Skua, with typed tasks', 'skua.c', skua_dep],
  ['skua-static', 'the same, linked statically', 'skua.c', installed_static_dep],
  ['skua-join', 'Skua, with skua_join', 'skua_join.c', skua_dep],
  ['skua-spawn', 'Skua, with skua_spawn and skua_sync', 'skua_spawn.c', skua_dep],
]
  contestants += {'name': form[0], 'summary': form[1], 'sources': files(form[2]), 'uses': [form[3]]}
endforeach
