test_includes = include_directories('.')

subdir('support')
subdir('unit')
subdir('stress')
subdir('model')
subdir('jdk')
subdir('scripts')
