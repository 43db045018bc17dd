# The submit layer, through the public API. One Criterion program for each name; keep the list sorted.
executor_tests = [
  'admission',
  'arrays',
  'bulk',
  'cancel',
  'completions',
  'compose',
  'crowds',
  'follow_ups',
  'futures',
  'hooks',
  'lifecycle',
  'memory',
  'priorities',
  'rejection',
  'self_wait',
  'sizing',
  'threads',
  'timers',
]

further_sources = {
  'compose': ['composed_waits.c', 'pledge.c', 'promises.c', 'results.c'],
  'self_wait': ['as_outside.c', 'chains.c', 'two_pools.c'],
  'timers': ['timer_ends.c', 'timer_scarcity.c'],
}

probe_dep = declare_dependency(
  link_whole: static_library('probe', 'probe.c', dependencies: [skua_static_dep, support_dep]),
  link_args: ['-Wl,--wrap=malloc,--wrap=calloc'],
  dependencies: rig_dep,
)

# Groups and streams are tested with the same probes.
executor_programs = {
  'parallel-group': files('../parallel/dataflow.c', '../parallel/graph.c', '../parallel/group.c'),
  'parallel-stream': files(
    '../parallel/squares.c',
    '../parallel/stream.c',
    '../parallel/stream_ends.c',
    '../parallel/stream_refusals.c',
    '../parallel/stream_slow_items.c',
    '../parallel/stream_stages.c',
  ),
}
foreach name : executor_tests
  executor_programs += {'executor-' + name: [name + '.c'] + further_sources.get(name, [])}
endforeach

foreach name, source : executor_programs
  test(
    name,
    executable(name, source, link_whole: unit_main, dependencies: [criterion_dep, probe_dep, skua_internal_dep]),
    kwargs: criterion_test,
  )
endforeach
