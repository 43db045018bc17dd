public_includes = include_directories('.')

install_headers('skua.h', 'skua.hpp')
install_subdir('skua', install_dir: get_option('includedir'))
