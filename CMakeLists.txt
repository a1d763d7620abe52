cmake_minimum_required(VERSION 3.25)
project(berth VERSION 0.1.0 LANGUAGES CXX)

option(BERTH_SANITIZE "Build with ASan and UBSan; the programs are then linked dynamically" OFF)
option(BERTH_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
if(BERTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
