# OpenMP programs, on the library that was built. Nothing here is built until its tests are run.

# Each file is a program, in C, C++ (.cpp) or Fortran (.f90). It runs once for each of its `threads`
# (OMP_NUM_THREADS, which 0 leaves unset) in each of its `environments`, such as
# [{}, {'OMP_CANCELLATION': 'true'}]. `sources` are more files, and `flags` are for the compiler.
# Those marked `emulated` also run under Valgrind and qemu. A sanitizer's own locks do not survive
# `forks` among busy threads. A `module` has no main(), and is loaded and unloaded by a host.
openmp_programs = {
  'allocators.c': {'threads': [8]},
  'binding.c': {'threads': [0]},
  'cancellation.c': {'environments': [{}, {'OMP_CANCELLATION': 'true'}], 'threads': [1, 3]},
  'environment.c': {'threads': [0]},
  'forks.c': {'forks': true, 'environments': [{}, {'OMP_CANCELLATION': 'true'}]},
  'idle.c': {'threads': [2, 8]},
  'locks.c': {'threads': [2, 8]},
  'loop_calls.c': {'threads': [0]},
  'loops.c': {'emulated': true, 'flags': ['-Wno-maybe-uninitialized']},
  'module.c': {'module': true, 'threads': [0]},
  'neighbours.c': {'threads': [0]},
  'ordered_loops.c': {'emulated': true},
  'queries.c': {'threads': [2], 'emulated': true},
  'regions.c': {'emulated': true},
  'routines.f90': {'threads': [2], 'environments': [{'OMP_PLACES': 'threads'}]},
  'sharing.c': {'emulated': true},
  'single_and_sections.c': {'flags': ['-Wno-maybe-uninitialized']},
  'target.c': {'threads': [1, 3]},
  'task_programs.c': {'emulated': true},
  'taskloops.c': {'environments': [{}, {'OMP_CANCELLATION': 'true'}], 'threads': [1, 3]},
  'tasks.c': {},
  'timeline.c': {},
}

if not is_variable('openmp_library')
  subdir_done()
endif

# Only GCC calls this ABI, so it compiles the programs, whichever compiler builds the library and
# links them. Its instrumentation suits Clang's sanitizers too, but for UBSan.
gcc = cc.get_id() == 'gcc' ? cc.cmd_array() : ['gcc']
openmp_flags = ['-fopenmp', '-O1', '-g', '-fPIC', '-Wall', '-Wextra']
openmp_flags += get_option('werror') ? '-Werror' : []
foreach sanitizer, flags : {'address': [], 'thread': ['-Wno-tsan']}
  if get_option('b_sanitize').contains(sanitizer)
    openmp_flags += ['-fsanitize=' + sanitizer, flags]
  endif
endforeach
c_family = ['-D_GNU_SOURCE', '-MD', '-MF', '@DEPFILE@']
foreach folder : ['include', 'tests']
  c_family += '-I' + meson.project_source_root() / folder
endforeach
openmp_languages = {
  'c': {'compiler': gcc, 'flags': ['-std=c11', c_family], 'libraries': []},
  'cpp': {'compiler': ['g++'], 'flags': ['-std=c++17', c_family], 'libraries': ['-lstdc++']},
  'f90': {'compiler': ['gfortran'], 'flags': ['-J@OUTDIR@'], 'libraries': ['-lgfortran']},
}
can_compile = {}
foreach suffix, language : openmp_languages
  compiler = find_program(language['compiler'][0], required: false, native: true)
  can_compile += {suffix: compiler.found() and (suffix == 'c' or not meson.is_cross_build())}
endforeach

openmp_harness = static_library(
  'openmp-harness',
  'harness.c',
  '../hostile/child.c',
  include_directories: public_includes,
  dependencies: support_dep,
  build_by_default: false,
)

foreach file, needs : openmp_programs
  name = file.split('.')[0]
  is_module = needs.get('module', false)
  if (not can_compile[file.split('.')[1]] or (is_module and not is_variable('unload'))
      or (needs.get('forks', false) and get_option('b_sanitize') != 'none'))
    continue
  endif
  objects = []
  libraries = ['-lm']
  foreach source : [file] + needs.get('sources', [])
    language = openmp_languages[source.split('.')[-1]]
    libraries += language['libraries']
    stem = name + '-' + source.underscorify()
    objects += custom_target(
      input: source,
      output: stem + '.o',
      depfile: stem + '.d',
      command: [language['compiler'], openmp_flags, language['flags'], needs.get('flags', []),
                '-c', '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  program = build_target(
    name,
    objects,
    target_type: is_module ? 'shared_module' : 'executable',
    link_whole: is_module ? [] : openmp_harness,
    link_with: openmp_library,
    link_args: libraries,
    link_language: 'c',
    dependencies: [dependency('dl'), skua_dep, support_dep],
    build_by_default: false,
  )
  foreach variables : needs.get('environments', [{}])
    foreach threads : needs.get('threads', [1, 2, 8])
      all_variables = variables + (threads > 0 ? {'OMP_NUM_THREADS': threads.to_string()} : {})
      title = 'openmp-' + name
      foreach variable, value : all_variables
        title += ' @0@=@1@'.format(variable, value).replace(':', ';') # Meson reserves the colon
      endforeach
      test(
        title,
        is_module ? unload : program,
        args: is_module ? program : [],
        env: all_variables,
        suite: ['openmp'] + (needs.get('emulated', false) and threads == 2 ? ['openmp-emulated'] : []),
        timeout: 300,
      )
    endforeach
  endforeach
endforeach

if not meson.is_cross_build()
  test('openmp-exports', find_program('exports.sh'), args: openmp_library, suite: 'openmp')
endif
