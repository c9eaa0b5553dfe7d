# `cmake --install` gives the components `libraries` and `daemon`; `cpack` makes a Debian package of the second.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tickd)
foreach(part core storage)
  if(NOT TARGET tickd_${part})
    continue()
  endif()
  set_target_properties(tickd_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS tickd_${part} EXPORT tickd_${part} COMPONENT libraries INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${part}/include/ TYPE INCLUDE COMPONENT libraries)
  install(EXPORT tickd_${part} NAMESPACE tickd:: DESTINATION ${cmake_folder} COMPONENT libraries)
endforeach()
write_basic_package_version_file(tickdConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES packaging/tickdConfig.cmake ${PROJECT_BINARY_DIR}/tickdConfigVersion.cmake DESTINATION ${cmake_folder}
        COMPONENT libraries)

if(NOT TICKD_DAEMON)
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/tickd.1.gz ${generated}/tickd ${generated}/_tickd
  COMMAND tickd man --config /dev/null | gzip -9n > ${generated}/tickd.1.gz
  COMMAND tickd completion bash --config /dev/null > ${generated}/tickd
  COMMAND tickd completion zsh --config /dev/null > ${generated}/_tickd
  DEPENDS tickd)
add_custom_target(shell_files ALL DEPENDS ${generated}/tickd.1.gz)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME daemon)
install(TARGETS tickd)
install(FILES ${generated}/tickd.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/tickd DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/_tickd DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(DIRECTORY docs/ TYPE DOC)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples FILES_MATCHING PATTERN "*.example.*"
        PATTERN include EXCLUDE PATTERN src EXCLUDE)

# These name /usr/bin/tickd and /var/lib/tickd, so only the package has them.
install(FILES config/tickd.service DESTINATION /lib/systemd/system COMPONENT system EXCLUDE_FROM_ALL)
install(FILES config/tickd.user.service DESTINATION lib/systemd/user RENAME tickd.service COMPONENT system EXCLUDE_FROM_ALL)
install(FILES packaging/deb/tickd.json DESTINATION /etc/tickd COMPONENT system EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL daemon system)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tickd maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Edit the table from any program, and the schedule follows with no restart.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The libraries here are loaded on demand, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, init-system-helpers, libcurl4, libsystemd0, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libpq5, sqlite3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(name conffiles postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/deb/${name})
endforeach()
include(CPack)
