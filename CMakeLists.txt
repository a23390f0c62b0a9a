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
# A later compiler or C library may bring new warnings, which must not stop a user's build.
option(STEADY_WERROR "Take warnings for errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${STEADY_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE STEADY_VERSION="${PROJECT_VERSION}")
include_directories(src include)

option(STEADY_FUZZ "Build the fuzzers, with clang and its sanitizers" OFF)
if(STEADY_FUZZ)
  # glibc's obstack macros add to a null pointer, and so does the end of an empty vector.
  add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize=pointer-overflow -fno-sanitize-recover=all
                      -Wno-missing-field-initializers -Wno-unused-command-line-argument)
  add_link_options(-fsanitize=address,undefined)
endif()

# Zydis renames fields and changes the meaning of some from one major version to the next.
find_file(ZYDIS_HEADER Zydis/Zydis.h REQUIRED)
file(STRINGS ${ZYDIS_HEADER} zydis_version REGEX "define ZYDIS_VERSION .*0x")
string(REGEX REPLACE ".*0x0*([0-9A-Fa-f]+)............([^0-9A-Fa-f].*)?$" "\\1" zydis_version
                     "${zydis_version}")
if(NOT zydis_version STREQUAL "4")
  message(FATAL_ERROR "steady needs Zydis 4, but ${ZYDIS_HEADER} is of Zydis ${zydis_version}. "
                      "Install Zydis 4 under /usr/local, or use steady's tarball.")
endif()
# Debian has it in a folder of its own, and Red Hat does not.
find_path(DEMANGLE_DIRECTORY demangle.h PATH_SUFFIXES libiberty REQUIRED)

file(GLOB_RECURSE layered_files CONFIGURE_DEPENDS src/*.[chS])
add_custom_command(
  OUTPUT layers.checked
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src -P
          ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
  COMMAND ${CMAKE_COMMAND} -E touch layers.checked
  DEPENDS ${layered_files} src/layers.txt cmake/CheckLayers.cmake
  COMMENT "Checking the layers")
add_custom_target(layers ALL DEPENDS layers.checked)

file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c)
add_library(steady-base STATIC ${base_sources})
set_target_properties(steady-base PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_subdirectory(src/engine)
endif()

# The front end: one library a folder, each listed after those it may use. Arguments after the
# folder name the outside libraries that it needs.
add_link_options(LINKER:--as-needed)
set(front_libraries steady-base)
function(add_front_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.c src/${folder}/*.S)
  list(FILTER sources EXCLUDE REGEX "[/_]main\\.c$")
  if(sources)
    add_library(steady-${folder} STATIC ${sources})
    target_link_libraries(steady-${folder} PUBLIC ${front_libraries} ${ARGN})
    # Pages and scripts are built in with `.incbin "folder/file"`.
    target_compile_options(steady-${folder} PRIVATE -Wa,-I${PROJECT_SOURCE_DIR}/src)
    file(GLOB_RECURSE built_in CONFIGURE_DEPENDS src/${folder}/*.js src/${folder}/*.css
         src/${folder}/*.py)
    set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS "${built_in}")
    set(front_libraries steady-${folder} ${front_libraries} PARENT_SCOPE)
  endif()
endfunction()

add_front_folder(symbols dw elf iberty Zydis zstd)
target_include_directories(steady-symbols SYSTEM PRIVATE ${DEMANGLE_DIRECTORY})
add_front_folder(stats m)
add_front_folder(result jansson)
add_front_folder(report jansson archive Zydis m)
add_front_folder(host jansson m)
add_front_folder(native pfm m)
add_front_folder(exact pthread)
add_front_folder(harness jansson expat m)
add_front_folder(compare yaml jansson m)
add_front_folder(cli)
# Makes sqrt one instruction, so that `steady stat` need not load libm.
target_compile_options(steady-report PRIVATE -fno-math-errno)

# src/cli/light_main.c says why there are two.
add_executable(steady src/cli/light_main.c)
add_executable(steady-tools src/cli/main.c)
target_link_libraries(steady ${front_libraries})
target_link_libraries(steady-tools ${front_libraries})
set_target_properties(steady-tools PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                              ${CMAKE_BINARY_DIR}/libexec/steady)
install(TARGETS steady)
install(TARGETS steady-tools DESTINATION libexec/steady)
add_subdirectory(src/native/helpers)
install(FILES include/steady.h TYPE INCLUDE)

add_executable(steady-timeit src/cli/timeit_main.c)
target_link_libraries(steady-timeit ${front_libraries})
install(TARGETS steady-timeit)
foreach(file steady.cmake steady.py compile)
  configure_file(llvm-test-suite/${file} share/steady/llvm-test-suite/${file} COPYONLY)
endforeach()
install(DIRECTORY llvm-test-suite DESTINATION share/steady USE_SOURCE_PERMISSIONS)

option(BUILD_TESTING "Build the unit tests" ON)
if(BUILD_TESTING)
  add_subdirectory(tests/unit)
endif()

if(STEADY_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

include(cmake/Package.cmake)
