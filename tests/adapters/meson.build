sanitized = get_option('b_sanitize') != 'none'

# A sanitized library loads only into a program that was built with the same sanitizers.
python = find_program('python3', required: false, disabler: true)
if not sanitized
  test(
    'binding',
    python,
    args: [files('binding.py'), skua_libraries.get_shared_lib()],
    suite: 'scripts',
    timeout: 120,
  )
endif

if get_option('examples').disabled()
  subdir_done()
endif

# A library that was not found disables its own test.
adapter_tests = {
  'cpu_share': declare_dependency(include_directories: '../../examples/mpi'),
  'fftw': fftw_on_skua,
  'jxl': declare_dependency(sources: files('picture.c'), dependencies: [jxl_on_skua, jxl_threads]),
}
if criterion_dep.found()
  foreach name, needs : adapter_tests
    test(
      name,
      executable(
        name,
        name + '.c',
        link_whole: unit_main,
        dependencies: [criterion_dep, support_dep, needs],
      ),
      kwargs: criterion_test,
    )
  endforeach
endif

# MPICH and UCX are not instrumented, and UCX hooks the same memory calls as the sanitizers.
if not sanitized
  test(
    'mpi',
    find_program('mpi.sh'),
    args: [find_program('mpiexec.hydra', required: false, disabler: true).full_path(), mpi_uts],
    protocol: 'tap',
    suite: 'examples',
    timeout: 300,
  )
endif
