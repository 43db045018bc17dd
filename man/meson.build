install_man('skua.7')
if is_variable('skua_omp')
  install_man('skua-omp.1')
endif

doxygen = find_program('doxygen', required: get_option('man'))
if doxygen.found()
  custom_target(
    output: 'man3',
    command: [
      find_program('generate'),
      doxygen,
      meson.project_version(),
      meson.project_source_root() / 'include' / 'skua',
      '@OUTPUT@',
    ],
    build_always_stale: true, # cheaper than keeping a list of the headers
    install: true,
    install_dir: get_option('mandir'),
  )
endif
