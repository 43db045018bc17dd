rayon = absent
cargo = find_program('cargo', required: wanted)
rustc = find_program('rustc', required: wanted)
if cargo.found() and rustc.found()
  manifest = configure_file(
    input: 'Cargo.toml.in',
    output: 'Cargo.toml',
    configuration: {'SOURCES': meson.current_source_dir()},
  )
  run_cargo = [find_program('cargo.sh'), cargo.full_path(), meson.current_build_dir()]

  # This fails if a crate is missing, and otherwise ends with a line such as "rayon v1.6.1".
  crates = run_command(run_cargo, 'tree', '--depth=1', '--prefix=none', check: false)
  wanted.require(crates.returncode() == 0, error_message: 'needs librust-rayon-dev:\n' + crates.stderr())
  if crates.returncode() == 0
    rayon = declare_dependency(
      link_with: custom_target(
        output: 'libcontestant.a',
        command: [run_cargo, 'build', '--release'],
        depend_files: [manifest, files('algorithms.rs', 'harness.rs', 'lib.rs', 'pool.rs', 'recursions.rs', 'selection.rs')],
      ),
      dependencies: cc.find_library('dl', required: false),
      version: '@0@ (rustc @1@)'.format(crates.stdout().split(' v')[-1].strip(), rustc.version()),
    )
    run_target('clippy-rayon', command: [run_cargo, 'clippy', '--', '--deny=warnings'])
  endif
endif

foreach way : [['rayon', 'Rayon', '0'], ['rayon-worker', 'Rayon, called from one of its workers', '1']]
  contestants += {
    'name': way[0],
    'summary': way[1],
    'sources': files('rayon.c'),
    'c_args': ['-DON_WORKER=' + way[2]],
    'uses': [rayon],
    'needs': 'librust-rayon-dev and cargo',
  }
endforeach
