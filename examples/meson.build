psort = executable('psort', 'psort.c', dependencies: skua_dep)
executable('typos', 'tutorial/typos.c')

zlib = dependency('zlib', required: false)
libcrypto = dependency('libcrypto', required: false)
libuv = dependency('libuv', version: '>= 1.38', required: false)

if zlib.found()
  pgz = executable('pgz', 'pgz.c', dependencies: [skua_dep, zlib])
endif
if libcrypto.found()
  treesum = executable('treesum', 'treesum.c', dependencies: [skua_dep, libcrypto])
endif
if libcrypto.found() and libuv.found()
  hashd = executable('hashd', 'hashd.c', dependencies: [skua_dep, libcrypto, libuv])
  hashd_load = executable('hashd-load', 'hashd-load.c')
endif

subdir('adapters')
subdir('mpi')
