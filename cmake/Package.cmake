# The manual, shell completion, the Debian package and the tarball.
find_program(SCDOC scdoc)
if(SCDOC)
  add_executable(expand-manual src/manual/main.c)
  target_link_libraries(expand-manual ${front_libraries})
  set_target_properties(expand-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/man)
  file(GLOB manual_sources CONFIGURE_DEPENDS docs/man/*.scd)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/man)
  foreach(source ${manual_sources})
    get_filename_component(page ${source} NAME_WLE)
    string(REGEX MATCH "[0-9]$" section ${page})
    set(output ${CMAKE_BINARY_DIR}/man/${page}.gz)
    add_custom_command(
      OUTPUT ${output}
      COMMAND expand-manual < ${source} > man/${page}.scd
      COMMAND ${SCDOC} < man/${page}.scd > man/${page}
      COMMAND gzip -9nf man/${page}
      DEPENDS ${source} expand-manual
      WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
    list(APPEND manual_pages ${output})
    install(FILES ${output} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endforeach()
  add_custom_target(manual ALL DEPENDS ${manual_pages})
endif()

install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN man EXCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN build EXCLUDE PATTERN *.baseline.yaml EXCLUDE PATTERN *.html EXCLUDE)
install(FILES completion/steady.bash RENAME steady
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion/steady.zsh RENAME _steady
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "steady maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "perf stat that gives the same number every time")
set(CPACK_PACKAGE_DESCRIPTION
    "Counts the instructions of a program and all its threads and children, exactly\n\
and repeatably, without hardware counters or privileges. It also profiles, traces,\n\
times and compares programs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)

# The tarball's steady-tools has libarchive and expat built in: the shared ones would bring libxml2,
# ICU and libstdc++, and the need for a later glibc.
find_library(STATIC_ARCHIVE libarchive.a)
find_library(STATIC_EXPAT libexpat.a)
if(STATIC_ARCHIVE AND STATIC_EXPAT)
  set(tarball_directory ${CMAKE_BINARY_DIR}/tarball)
  file(MAKE_DIRECTORY ${tarball_directory})
  file(CREATE_LINK ${STATIC_ARCHIVE} ${tarball_directory}/libarchive.a SYMBOLIC)
  file(CREATE_LINK ${STATIC_EXPAT} ${tarball_directory}/libexpat.a SYMBOLIC)
  add_executable(tarball-tools EXCLUDE_FROM_ALL src/cli/main.c cmake/old_glibc.c)
  target_link_directories(tarball-tools PRIVATE ${tarball_directory})
  target_link_libraries(tarball-tools ${front_libraries} archive lzma zstd bz2 z)
  set_target_properties(tarball-tools PROPERTIES OUTPUT_NAME steady-tools SKIP_BUILD_RPATH ON
                                                 RUNTIME_OUTPUT_DIRECTORY ${tarball_directory})
  add_custom_target(
    pack-tarball
    COMMAND ${PROJECT_SOURCE_DIR}/cmake/make-tarball ${CMAKE_BINARY_DIR}
            steady-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}
    DEPENDS tarball-tools)
endif()
