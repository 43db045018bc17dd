psort = executable('psort', 'psort.c', dependencies: skua_dep)
