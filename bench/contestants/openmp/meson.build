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
    'sources': files('tasks.c'),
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
      'sources': files('loops.c'),
      'c_args': openmp_loop_args + ['-DSCHEDULE=' + schedule, '-DTILES=' + tiles, '-DSCANS=' + scans],
    }
  endforeach
endforeach

# One binary, unchanged, on each runtime. A sanitizer could not see into the peers.
is_possible = libgomp.found() and get_option('b_sanitize') == 'none'
openmp_runtimes = {}
if is_possible
  program = executable(
    'openmp-program',
    'constructs.c',
    'copies.c',
    'program.c',
    c_args: '-fopenmp',
    dependencies: [harness, libgomp],
    link_whole: runner,
    override_options: same_level,
  )
  fs = import('fs')
  paths = {}
  foreach name : ['libgomp.so.1', 'libomp.so.5']
    paths += {name: run_command(cc.cmd_array(), '-print-file-name=' + name, check: true).stdout().strip()}
  endforeach
  openmp_runtimes += {'libgomp': [fs.parent(paths['libgomp.so.1']), []]}
  if fs.is_absolute(paths['libomp.so.5'])
    link = custom_target(output: 'libgomp.so.1', command: ['ln', '-sf', paths['libomp.so.5'], '@OUTPUT@'])
    openmp_runtimes += {'libomp': [meson.current_build_dir(), link]}
  endif
  if is_variable('openmp_library')
    openmp_runtimes += {'skua-omp': [fs.parent(openmp_library.full_path()), openmp_library]}
  endif
endif
foreach runtime : [
  {'name': 'libgomp', 'summary': 'an OpenMP program, on GCC libgomp', 'needs': 'libgomp1'},
  {'name': 'libomp', 'summary': 'the same binary, on LLVM libomp', 'needs': 'libomp-dev'},
  {'name': 'skua-omp', 'summary': 'the same binary, on Skua', 'needs': '-Dopenmp=enabled'},
]
  if runtime['name'] in openmp_runtimes
    place = openmp_runtimes[runtime['name']]
    paths_source = custom_target(
      output: runtime['name'] + '-paths.c',
      command: [
        'echo',
        'const char program_path[] = "@0@", runtime_folder[] = "@1@";'.format(program.full_path(), place[0]),
      ],
      capture: true,
      depends: [program, place[1]],
    )
    runtime += {'sources': [files('launcher.c'), paths_source], 'has_main': true}
  elif is_possible
    runtime += {'uses': [absent]}
  else
    runtime += {'uses': [absent], 'needs': 'a build with gcc and no sanitizer'}
  endif
  contestants += runtime
endforeach
