# Each test_NAME.c is a cmocka program, built by the target `unit-tests` and run by test_units.py.
# A test of engine code names its sources on a line of its own: `// sources: engine/fs/path.c`.
add_custom_target(unit-tests)
file(GLOB unit_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${unit_sources})
  get_filename_component(name ${source} NAME_WE)
  file(STRINGS ${source} extra_sources REGEX "^// sources: ")
  string(REPLACE "// sources: " "" extra_sources "${extra_sources}")
  string(REPLACE " " ";" extra_sources "${extra_sources}")
  list(TRANSFORM extra_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)

  add_executable(${name} EXCLUDE_FROM_ALL ${source} ${extra_sources})
  target_link_libraries(${name} ${front_libraries} cmocka m Zydis)
  target_compile_definitions(${name} PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)
  add_dependencies(unit-tests ${name})
endforeach()
