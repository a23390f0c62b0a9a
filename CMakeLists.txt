cmake_minimum_required(VERSION 3.18)
project(steady VERSION 0.1.0 LANGUAGES C ASM)

include(GNUInstallDirs)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build tree has the shape of an installation, so both find the engine the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions(_GNU_SOURCE STEADY_VERSION="${PROJECT_VERSION}")
include_directories(src)

file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c)
add_library(steady-base STATIC ${base_sources})
set_target_properties(steady-base PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_subdirectory(src/engine)
endif()
