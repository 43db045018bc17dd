modules = {
  'algorithms': '''
    accumulate filter find merge_sort moves pack permute quicksort radix_sort reduce sort
    sort_by_key tag_sort word_kernels''',
  'api': '''
    algorithms assembly bindings blocking config control flag fork gang inline loop observe
    pool status stream submit version''',
  'deque': 'chunks owner thief',
  'executor': '''
    admission await blocked bulk cancel completions composite continuation dependency executor
    failures future heap job later promise remedy termination timers wait walk''',
  'inject': 'backpressure erase index injector permits priorities queue ring ring_push ring_take',
  'observe': '''
    dot governor histogram meter observer prometheus readout sizing stats text trace trace_buffer
    trace_env trace_format user_span''',
  'os': '''
    affinity backoff barrier cgroup clock compress cpu_count event_count event_fd function_name
    guard hazard memory openmp_binding owned_file placement priority process process_cpus rcu
    read_counts stack thread thread_exit thread_key thread_settings usage vectors''',
  'parallel': '''
    arena dataflow each_worker grain graph graph_check graph_run group group_runner keys loop
    owned_team participant serial_start series shared_loop spawner task_records task_set tiles
    stream stream_inlet stream_participant stream_stage stream_team stream_window''',
  'parallel/gangs': 'gang gang_assembly gang_barrier gang_count gang_loop gang_member gang_run gang_wait',
  'parallel/tied': 'tied_flow tied_run tied_wait',
  'sched': 'park references sched span this_thread thread_context',
  'sched/steal': 'fork frame invite join loop_search scope search table',
  'sched/teams': 'shares team team_record team_tree',
  'sched/visitors': 'visit',
  'sched/workers': '''
    blocking census default_size idle recruit resize roster spares standby throttle wake
    worker_loop workers''',
  'sync': 'parking_lot reaper spin stop wait_queue word_lock',
}
skua_sources = []
foreach folder, names : modules
  foreach name : names.split()
    skua_sources += files(folder / name + '.c')
  endforeach
endforeach
if host_machine.cpu_family() == 'x86_64'
  skua_sources += files('algorithms/word_avx2.c', 'algorithms/word_avx512.c')
endif

private_includes = include_directories('.')
skua_needs = [dependency('ck'), dependency('liburcu-bp'), dependency('threads')]

# Workers of the default pool and thread-exit handlers outlive a dlclose().
stay_loaded = ['-Wl,-z,nodelete']

skua_compilation = {
  'sources': skua_sources,
  'include_directories': [public_includes, private_includes],
  'dependencies': skua_needs,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}

# The library as separate objects, whose internal names tests can call and wrap. What is installed
# is made from these, in packaging/.
# A job passes through a dozen small functions in four layers, so that is optimised as a whole. Only
# GCC can put both forms in one object. Its link step would leave a sanitizer's checks out.
whole_program = cc.get_id() == 'gcc' and get_option('optimization') in ['2', '3']
whole_program = whole_program and not get_option('b_lto') and get_option('b_sanitize') == 'none'
skua_objects = static_library(
  'skua-objects',
  c_args: whole_program ? ['-flto', '-ffat-lto-objects'] : [],
  kwargs: skua_compilation,
)

skua_static_dep = declare_dependency(
  link_with: skua_objects,
  include_directories: public_includes,
  link_args: stay_loaded + (whole_program ? ['-fno-lto'] : []),
)
skua_internal_dep = declare_dependency(
  include_directories: private_includes,
  dependencies: [skua_static_dep, skua_needs],
)
