cmake_minimum_required(VERSION 3.19)
project(consumer C)

foreach(wanted 9999 ${VERSION}.1 0...<${VERSION})
  find_package(skua ${wanted} QUIET)
  if(skua_FOUND)
    message(FATAL_ERROR "Skua ${skua_VERSION} was accepted as ${wanted}")
  endif()
endforeach()
find_package(skua ${VERSION} EXACT REQUIRED)
find_package(skua REQUIRED)

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE skua::skua)

add_executable(openmp openmp.c)
target_link_libraries(openmp PRIVATE skua::omp ${CMAKE_DL_LIBS})
