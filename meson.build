project(
  'skua',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'buildtype=debugoptimized',
    'b_ndebug=true',
    'warning_level=3',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

subdir('include')
subdir('src')

if not meson.is_subproject()
  foreach part : ['examples', 'tests', 'bench']
    if not get_option(part).disabled()
      subdir(part)
    endif
  endforeach
endif
