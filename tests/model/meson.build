# One program for each name, built from <name>.cpp. Keep the list sorted.
models = [
  'deque_2',
  'deque_4',
  'deque_8',
  'litmus',
  'queue_and_permits',
  'read_counts',
  'word_lock',
]

if not add_languages('cpp', native: false, required: get_option('tests'))
  subdir_done()
endif
cpp = meson.get_compiler('cpp')
if not cpp.has_header('relacy/relacy.hpp', required: get_option('tests'))
  subdir_done()
endif

# The models compile C as C++. Relacy switches stacks with longjmp, which a fortified libc refuses.
model_dep = declare_dependency(
  include_directories: [public_includes, private_includes],
  dependencies: dependency('ck').partial_dependency(compile_args: true, includes: true),
  compile_args: ['-U_FORTIFY_SOURCE', '-Wno-pedantic', '-Wno-missing-field-initializers'],
)
model_options = ['b_sanitize=none', 'b_ndebug=false', 'debug=false']

seam = static_library(
  'seam',
  'seam/locals.cpp',
  'seam/main.cpp',
  'seam/memory.cpp',
  'seam/os.cpp',
  'seam/runs.cpp',
  'seam/total_order.cpp',
  dependencies: model_dep,
  override_options: model_options,
  build_by_default: false,
)

foreach name : models
  test(
    'model-' + name,
    executable(
      name,
      name + '.cpp',
      link_with: seam,
      dependencies: model_dep,
      override_options: model_options,
      build_by_default: false,
    ),
    protocol: 'tap',
    suite: 'model',
    timeout: 1800,
  )
endforeach

subdir('pool')
