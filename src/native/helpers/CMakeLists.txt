# Static, so that it is small and deaf to the measured command's LD_PRELOAD.
add_executable(steady-launcher launcher_main.c)
target_link_options(steady-launcher PRIVATE -static)

# Linked to no libc, so that it uses whichever the measured program has.
add_library(steady-heap-offset MODULE heap_offset_main.c)
target_compile_options(steady-heap-offset PRIVATE -fno-stack-protector)
target_link_options(steady-heap-offset PRIVATE -nostdlib)

set_target_properties(steady-launcher steady-heap-offset PROPERTIES
  PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/steady
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/steady)
add_dependencies(steady steady-launcher steady-heap-offset)
install(TARGETS steady-launcher steady-heap-offset DESTINATION libexec/steady)
