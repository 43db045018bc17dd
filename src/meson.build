skua_sources = files(
  'api_algorithms.c',
  'api_bindings.c',
  'api_blocking.c',
  'api_control.c',
  'api_fork.c',
  'api_inline.c',
  'api_loop.c',
  'api_observe.c',
  'api_stream.c',
  'api_submit.c',
  'config.c',
  'default_pool.c',
  'options.c',
  'pool.c',
  'status.c',
  'version.c',

  'observe/governor.c',
  'observe/histogram.c',
  'observe/meter.c',
  'observe/observer.c',
  'observe/prometheus.c',
  'observe/readout.c',
  'observe/sizing.c',
  'observe/stats.c',
  'observe/tape.c',
  'observe/text.c',
  'observe/trace.c',
  'observe/trace_env.c',

  'executor/admission.c',
  'executor/agenda.c',
  'executor/await.c',
  'executor/blocked.c',
  'executor/bulk.c',
  'executor/completions.c',
  'executor/dependency.c',
  'executor/executor.c',
  'executor/failures.c',
  'executor/future.c',
  'executor/heap.c',
  'executor/job.c',
  'executor/stream.c',
  'executor/stream_window.c',
  'executor/wait.c',
  'executor/watch.c',

  'parallel/blocks.c',
  'parallel/group.c',
  'parallel/loop.c',
  'parallel/merge.c',
  'parallel/pace.c',
  'parallel/reduce.c',
  'parallel/scan.c',
  'parallel/sort.c',
  'parallel/tiles.c',

  'sched/blocking.c',
  'sched/crew.c',
  'sched/default_size.c',
  'sched/fork.c',
  'sched/frame.c',
  'sched/guests.c',
  'sched/idle.c',
  'sched/inbox.c',
  'sched/lane.c',
  'sched/levels.c',
  'sched/listen.c',
  'sched/numbers.c',
  'sched/reaper.c',
  'sched/sched.c',
  'sched/scope.c',
  'sched/search.c',
  'sched/span.c',
  'sched/spares.c',
  'sched/spin.c',
  'sched/stop.c',
  'sched/table.c',
  'sched/team.c',
  'sched/team_tree.c',
  'sched/throttle.c',
  'sched/visit.c',
  'sched/wait.c',
  'sched/wait_queue.c',
  'sched/worker.c',

  'deque/chunks.c',
  'deque/erase.c',
  'deque/index.c',
  'deque/owner.c',
  'deque/queue.c',
  'deque/ring.c',
  'deque/room.c',
  'deque/thief.c',
)
subdir('os')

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
# GCC can put both forms in one object.
whole_program = cc.get_id() == 'gcc' and get_option('optimization') in ['2', '3'] and not get_option('b_lto')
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
