skua_sources = files(
  'api/algorithms.c',
  'api/assembly.c',
  'api/bindings.c',
  'api/blocking.c',
  'api/config.c',
  'api/control.c',
  'api/fork.c',
  'api/inline.c',
  'api/loop.c',
  'api/observe.c',
  'api/options.c',
  'api/pool.c',
  'api/status.c',
  'api/stream.c',
  'api/submit.c',
  'api/version.c',

  'observe/governor.c',
  'observe/histogram.c',
  'observe/meter.c',
  'observe/observer.c',
  'observe/prometheus.c',
  'observe/readout.c',
  'observe/sizing.c',
  'observe/stats.c',
  'observe/text.c',
  'observe/trace.c',
  'observe/trace_buffer.c',
  'observe/trace_env.c',

  'executor/admission.c',
  'executor/await.c',
  'executor/blocked.c',
  'executor/bulk.c',
  'executor/completions.c',
  'executor/continuation.c',
  'executor/dependency.c',
  'executor/executor.c',
  'executor/failures.c',
  'executor/future.c',
  'executor/heap.c',
  'executor/job.c',
  'executor/later.c',
  'executor/remedy.c',
  'executor/termination.c',
  'executor/timers.c',
  'executor/wait.c',

  'algorithms/blocks.c',
  'algorithms/merge.c',
  'algorithms/reduce.c',
  'algorithms/scan.c',
  'algorithms/sort.c',

  'parallel/grain.c',
  'parallel/group.c',
  'parallel/loop.c',
  'parallel/owned_team.c',
  'parallel/stream.c',
  'parallel/stream_window.c',
  'parallel/tiles.c',

  'sched/park.c',
  'sched/references.c',
  'sched/sched.c',
  'sched/span.c',
  'sched/steal/fork.c',
  'sched/steal/frame.c',
  'sched/steal/join.c',
  'sched/steal/scope.c',
  'sched/steal/search.c',
  'sched/steal/table.c',
  'sched/teams/team.c',
  'sched/teams/team_record.c',
  'sched/teams/team_tree.c',
  'sched/this_thread.c',
  'sched/thread_context.c',
  'sched/visitors/visit.c',
  'sched/workers/blocking.c',
  'sched/workers/census.c',
  'sched/workers/default_size.c',
  'sched/workers/idle.c',
  'sched/workers/numbers.c',
  'sched/workers/resize.c',
  'sched/workers/spares.c',
  'sched/workers/standby.c',
  'sched/workers/throttle.c',
  'sched/workers/wake.c',
  'sched/workers/worker_loop.c',
  'sched/workers/workers.c',

  'inject/backpressure.c',
  'inject/erase.c',
  'inject/index.c',
  'inject/injector.c',
  'inject/permits.c',
  'inject/priorities.c',
  'inject/queue.c',
  'inject/ring.c',

  'deque/chunks.c',
  'deque/owner.c',
  'deque/thief.c',

  'sync/parking_lot.c',
  'sync/reaper.c',
  'sync/spin.c',
  'sync/stop.c',
  'sync/wait_queue.c',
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
