psort = executable('psort', 'psort.c', dependencies: skua_dep)
sat = executable('sat', 'sat.c', dependencies: skua_dep)
suffixes = executable('suffixes', 'suffixes.c', dependencies: skua_dep)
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

# Debian keeps each build of OpenBLAS in a folder of its own, and pkg-config prefers a threaded one.
any_openblas = dependency('openblas', method: 'pkg-config', required: false)
if any_openblas.found() and cc.has_header('openblas-serial/cblas.h')
  serial_folder = any_openblas.get_variable('libdir') / '../openblas-serial'
  cholesky = executable(
    'cholesky',
    'cholesky.c',
    dependencies: [
      skua_dep,
      cc.find_library('openblas', dirs: serial_folder),
      cc.find_library('m'),
      dependency('dl'),
      dependency('threads'),
    ],
    build_rpath: serial_folder,
  )
endif

subdir('adapters')
subdir('mpi')
