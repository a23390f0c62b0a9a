find_library(ZYDIS_LIBRARY Zydis REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.c *.S)
set(shared_script ${CMAKE_CURRENT_SOURCE_DIR}/memory/shared.ld)

# Translating is many small calls between these files, and every run starts with it.
file(GLOB_RECURSE translator_sources code/*.c x86/*.c)
set_source_files_properties(${translator_sources} PROPERTIES COMPILE_OPTIONS -flto)
set_source_files_properties(x86/state/estimates.c PROPERTIES
  COMPILE_OPTIONS "-mgeneral-regs-only;-fno-stack-protector")

add_executable(steady-engine ${engine_sources})
# So that a handler with no row in syscalls.def fails the build.
target_compile_options(steady-engine PRIVATE -Wmissing-prototypes)
target_link_libraries(steady-engine steady-base ${ZYDIS_LIBRARY})
# Position-independent, to stay out of the guest's addresses; bound at once, or each fork would
# look the same symbols up again.
target_link_options(steady-engine PRIVATE -flto=auto -pie -T ${shared_script} LINKER:-z,now)
set_target_properties(steady-engine PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  LINK_DEPENDS ${shared_script}
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/steady)
install(TARGETS steady-engine DESTINATION libexec/steady)
