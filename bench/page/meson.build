# The test runs skua-counts, which cannot run under a sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

python = find_program('/usr/bin/python3', required: wanted)
if python.found()
  test(
    'bench-statistics',
    python,
    args: ['-B', meson.project_source_root() / 'tests/scripts/bench_statistics.py'],
    env: {'PYTHONPATH': meson.project_source_root() / 'bench'},
    suite: 'bench',
  )
endif
if (
  python.found()
  and openmp_runtimes.keys().length() == 3
  and run_command(python, '-c', 'import matplotlib', check: false).returncode() == 0
  and find_program('jq', required: wanted).found()
)
  test(
    'bench-page',
    find_program(meson.project_source_root() / 'tests/scripts/bench.sh'),
    args: [meson.project_source_root(), meson.project_build_root()],
    depends: [skua_bench, programs],
    protocol: 'tap',
    suite: 'bench',
    timeout: 240,
  )
else
  message('Skipping the test of scripts/bench, which needs matplotlib, jq, gcc and all three OpenMP runtimes')
endif
