# A stream against oneTBB's pipeline, and the cost of timers. Run by hand.
pipeline_peer = has_cpp ? dependency('tbb', version: '>= 2021', required: wanted) : absent
if not pipeline_peer.found()
  subdir_done()
endif

executable(
  'skua-bench-streams',
  'main.c',
  'ordered_map.c',
  'tbb_pipeline.cpp',
  'timers.c',
  dependencies: [harness, pipeline_peer, skua_dep],
  override_options: same_level,
)
