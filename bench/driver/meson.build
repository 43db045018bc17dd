driver_sources = files(
  'cpus.c',
  'json.c',
  'main.c',
  'options.c',
  'plan.c',
  'process.c',
  'race.c',
  'roster.c',
  'summary.c',
  'table.c',
  'weather.c',
)
