# The scheduler, through the public API. One Criterion program for each name; keep the list sorted.
sched_tests = [
  'destroy',
  'execute',
  'fairness',
  'fast_path',
  'frozen',
  'inside',
  'own_work',
  'plain_for',
  'scarcity',
  'settings',
  'shapes',
  'shared_cpu',
  'stranding',
  'typed_large',
  'visitors',
  'width',
  'workers',
]

wraps = []
foreach name : [
  'aligned_alloc',
  'pthread_create',
  'pthread_mutex_lock',
  'skua_finish_spawn_',
  'skua_finish_sync_',
  'syscall',
]
  wraps += '-Wl,--wrap=' + name
endforeach

rig_dep = declare_dependency(
  link_whole: static_library('rig', 'rig.c', 'shims.c', dependencies: [skua_static_dep, support_dep]),
  link_args: wraps,
  dependencies: [skua_static_dep, support_dep],
)

# Name: [source, what it links].
sched_programs = {'symbols': ['../api/symbols.c', [skua_dep, dependency('dl')]]}
sched_programs += {'typed': [['typed.c', 'typed_shared.c'], [rig_dep]]}
foreach name : ['config', 'default_pool']
  sched_programs += {name: ['../api' / name + '.c', [rig_dep, skua_internal_dep]]}
endforeach
foreach name : ['each_worker', 'gang', 'homes', 'series']
  needs = [rig_dep, skua_internal_dep, cc.find_library('m')]
  sched_programs += {name: ['../parallel' / name + '.c', needs]}
endforeach
foreach name : ['parking_lot', 'stop_scopes']
  sched_programs += {name: ['../sync' / name + '.c', [rig_dep, skua_internal_dep]]}
endforeach
foreach name : ['quiet', 'roster', 'scaling', 'sharing', 'starts', 'table']
  sched_programs += {name: [name + '.c', [rig_dep, skua_internal_dep]]}
endforeach
simulated_cpus_dep = declare_dependency(
  link_args: [
    '-Wl,--wrap=cgroup_cpu_limit,--wrap=clock_gettime',
    '-Wl,--wrap=sched_getaffinity,--wrap=sched_setaffinity',
  ],
)
sched_programs += {'cpus': ['cpus.c', [rig_dep, simulated_cpus_dep]]}
foreach name : sched_tests
  sched_programs += {name: [name + '.c', [rig_dep]]}
endforeach
if add_languages('cpp', native: false, required: get_option('tests'))
  sched_programs += {'cxx': ['cxx.cpp', [skua_dep]], 'hpp': ['../api/hpp.cpp', [skua_dep, support_dep]]}
endif

foreach name, program : sched_programs
  test(
    'sched-' + name,
    executable(
      'sched-' + name,
      program[0],
      link_whole: unit_main,
      dependencies: [criterion_dep, program[1]],
    ),
    kwargs: criterion_test,
  )
endforeach

# libgomp comes with GCC, and a sanitized library needs a sanitized program.
if cc.get_id() == 'gcc' and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test(
    'sched-openmp',
    find_program('openmp.sh'),
    args: [
      meson.project_source_root(),
      skua_libraries.get_shared_lib(),
      skua_libraries.get_static_lib(),
    ],
    protocol: 'tap',
    suite: 'unit',
    timeout: 120,
  )
endif
