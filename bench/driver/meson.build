driver_sources = files(
  'json.c',
  'main.c',
  'options.c',
  'plan.c',
  'process.c',
  'race.c',
  'roster.c',
  'summary.c',
  'table.c',
)
