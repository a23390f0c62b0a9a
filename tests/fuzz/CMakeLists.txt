# Each NAME.c is a libFuzzer target. `./dev fuzz` builds them, in a tree of their own.
add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
set(loader ${PROJECT_SOURCE_DIR}/src/engine/loader)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  # Named here, or libiberty would get to supply its own xcalloc.
  add_executable(fuzz-${name} ${source} ${PROJECT_SOURCE_DIR}/src/base/alloc.c)
  target_link_libraries(fuzz-${name} steady-compare)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endforeach()
target_sources(fuzz-elf PRIVATE ${loader}/elf_read.c)
target_sources(fuzz-script PRIVATE ${loader}/script.c)
