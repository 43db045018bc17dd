jdk = absent
java = find_program('java', required: wanted)
javac = find_program('javac', required: wanted)
if java.found() and javac.found()
  jdk = declare_dependency(
    # jar() would start the compiler once for each file.
    sources: custom_target(
      input: ['Jobs.java', 'Main.java', 'Pools.java', 'Recursions.java', 'Sample.java', 'Uts.java'],
      output: 'Main.class',
      command: [javac, '-d', '@OUTDIR@', '@INPUT@'],
    ),
    compile_args: [
      '-DJAVA="@0@"'.format(java.full_path()),
      '-DCLASSES="@0@"'.format(meson.current_build_dir()),
    ],
    version: java.version(),
  )
endif

foreach pool : [['jdk', 'ThreadPoolExecutor', 'executor.c'], ['jdk-fj', 'ForkJoinPool', 'fork_join.c']]
  contestants += {
    'name': pool[0],
    'summary': pool[1] + ' of the JDK, warmed up',
    'sources': files('launch.c', pool[2]),
    'uses': [jdk],
    'needs': 'default-jdk-headless',
  }
endforeach
