# By its pkg-config name, so that the tests know which launcher goes with it.
mpich = dependency('mpich', include_type: 'system', required: false, disabler: true)

mpi_uts = executable(
  'mpi_uts',
  'mpi_uts.c',
  '../../bench/uts.c',
  include_directories: '../../bench',
  dependencies: [
    mpich,
    dependency('libcrypto', required: false, disabler: true),
    cc.find_library('m', required: false),
    skua_dep,
  ],
)
