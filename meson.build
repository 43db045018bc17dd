project(
  'skua',
  'c',
  version: run_command(
    'awk',
    '/^#define SKUA_VERSION_(MAJOR|MINOR|PATCH) / { printf "%s%s", dot, $3; dot = "." }',
    'include/skua/version.h',
    check: true,
  ).stdout(),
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
# With -fexceptions, unwinding runs the check in src/os/guard.h. Some toolchains have no unwinder.
can_unwind = cc.links(
  'void _Unwind_Resume(void *); int main(void) { _Unwind_Resume(0); }',
  name: 'the unwinder',
)
add_project_arguments('-D_GNU_SOURCE', can_unwind ? '-fexceptions' : [], language: 'c')

subdir('include')
subdir('src')
subdir('packaging')
if get_option('openmp').disable_auto_if(meson.is_subproject()).allowed()
  subdir('src/openmp')
endif

if not meson.is_subproject()
  subdir('man')
  foreach part : ['examples', 'tests', 'bench']
    if not get_option(part).disabled()
      subdir(part)
    endif
  endforeach
endif
