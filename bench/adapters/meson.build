if get_option('examples').disabled()
  subdir_done()
endif

# Left out unless both libraries were found.
executable(
  'skua-bench-adapters',
  'fftw.c',
  'jxl.c',
  'race.c',
  '../../tests/adapters/picture.c',
  '../../tests/support/check.c',
  include_directories: '../../tests',
  dependencies: [harness, fftw_on_skua, jxl_on_skua, jxl_threads],
  override_options: same_level,
)
