# A stand-in for the LLVM test-suite, with the parts that steady.cmake and steady.py rely on: extra
# modules come first, and the build directory has its own litsupport.
cmake_minimum_required(VERSION 3.18)
project(test-suite C CXX)

option(TEST_SUITE_COLLECT_COMPILE_TIME "" ON)
if(TEST_SUITE_COLLECT_COMPILE_TIME)
  message(FATAL_ERROR "The suite's own timer would wrap the compiler")
endif()
set(TEST_SUITE_EXTRA_LIT_MODULES "" CACHE STRING "")
set(LIT_MODULES ${TEST_SUITE_EXTRA_LIT_MODULES} run timeit)
file(COPY litsupport DESTINATION .)
configure_file(lit.cfg lit.site.cfg @ONLY)

add_executable(loop loop.c)
add_executable(twin loop.c)
add_executable(micro ../harnesses/google/bench.cpp)
target_link_libraries(micro benchmark)
file(WRITE ${CMAKE_BINARY_DIR}/loop.test "${CMAKE_BINARY_DIR}/loop")
file(WRITE ${CMAKE_BINARY_DIR}/twin.test "${CMAKE_BINARY_DIR}/twin /tmp")
file(WRITE ${CMAKE_BINARY_DIR}/micro.test "${CMAKE_BINARY_DIR}/micro --benchmark_filter=steps/[01]")
