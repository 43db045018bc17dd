# The differential test against the JDK, which docs/internals/differential-test.md describes.
java = find_program('java', required: get_option('tests'))
javac = find_program('javac', required: get_option('tests'))
if not java.found() or not javac.found()
  subdir_done()
endif

skua_driver = executable(
  'skua_driver',
  'job.c',
  'observe.c',
  'skua_driver.c',
  dependencies: [skua_dep, support_dep],
)

# One javac for all, where jar() would start one for each file.
differential = custom_target(
  input: [
    'Adaptation.java',
    'Differential.java',
    'Generator.java',
    'JdkDriver.java',
    'Job.java',
    'Policies.java',
    'Pool.java',
    'Run.java',
    'Scenario.java',
    'SkuaProcess.java',
  ],
  output: 'Differential.class',
  command: [javac, '-Xlint:all', '-Werror', '-d', '@OUTDIR@', '@INPUT@'],
)

test(
  'jdk',
  java,
  args: [
    # The run is too short to repay the optimising compiler or a collector's threads.
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '--class-path',
    meson.current_build_dir(),
    'Differential',
    skua_driver,
    files('rules.txt', 'differences.txt'),
  ],
  depends: differential,
  protocol: 'tap',
  suite: 'jdk',
  timeout: 300,
)
