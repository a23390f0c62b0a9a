find_library(ZYDIS_LIBRARY Zydis REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.c *.S)
if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
  if(engine_sources)
    add_library(steady-engine OBJECT ${engine_sources})
  endif()
  return()
endif()
