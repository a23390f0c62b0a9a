# Makes the LLVM test-suite count instructions. Give this file to cmake as CMAKE_PROJECT_INCLUDE.
# It changes nothing in the suite's source tree.
include_guard(GLOBAL)

option(STEADY_COUNT_COMPILES "Count the instructions of compiling and linking too" ON)
get_filename_component(STEADY_TIMEIT "${CMAKE_CURRENT_LIST_DIR}/../../../bin/steady-timeit" ABSOLUTE)
if(NOT EXISTS "${STEADY_TIMEIT}")
  message(FATAL_ERROR "There is no ${STEADY_TIMEIT}; use this file where steady is built or installed")
endif()

configure_file("${CMAKE_CURRENT_LIST_DIR}/steady.py"
               "${CMAKE_BINARY_DIR}/litsupport/modules/steady.py" @ONLY)
if(NOT "steady" IN_LIST TEST_SUITE_EXTRA_LIT_MODULES)
  list(APPEND TEST_SUITE_EXTRA_LIT_MODULES steady)
  set(TEST_SUITE_EXTRA_LIT_MODULES "${TEST_SUITE_EXTRA_LIT_MODULES}" CACHE STRING "" FORCE)
endif()

if(STEADY_COUNT_COMPILES)
  # The suite's own timer would time steady.
  set(TEST_SUITE_COLLECT_COMPILE_TIME OFF CACHE BOOL "" FORCE)
  set(steady_compile "\"${CMAKE_CURRENT_LIST_DIR}/compile\" \"${STEADY_TIMEIT}\"")
  foreach(language C CXX)
    string(PREPEND CMAKE_${language}_COMPILE_OBJECT "${steady_compile} <OBJECT>.steady ")
    string(PREPEND CMAKE_${language}_LINK_EXECUTABLE "${steady_compile} <TARGET>.link.steady ")
  endforeach()
endif()
