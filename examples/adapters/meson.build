# The adapters are headers. Each dependency here brings one, with its library, if that is found.
adapter_includes = include_directories('.')

fftw = dependency('fftw3', version: '>= 3.3.9', required: false, disabler: true)
fftw_threads = cc.find_library('fftw3_threads', required: false, disabler: true)
fftw_on_skua = declare_dependency(
  include_directories: adapter_includes,
  dependencies: [fftw_threads, fftw, skua_dep],
)

jxl = dependency('libjxl', include_type: 'system', required: false, disabler: true)
jxl_on_skua = declare_dependency(include_directories: adapter_includes, dependencies: [jxl, skua_dep])

# libjxl's own runner, which the tests and the benchmark compare with.
jxl_threads = dependency('libjxl_threads', required: false, disabler: true)
