# The installed tree. Its files name each other by relative paths, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(library_dir "${CMAKE_INSTALL_LIBDIR}")
set(installed_import)
if(WIN32)
  set(library_dir "${CMAKE_INSTALL_BINDIR}")
  cmake_path(GET import_library FILENAME installed_import)
  string(REPLACE .dll.lib .lib installed_import "${installed_import}")
  install(FILES "${import_library}" TYPE LIB RENAME "${installed_import}")
endif()
install(PROGRAMS "${library}" DESTINATION "${library_dir}" RENAME "${installed_name}")
if(NOT installed_name STREQUAL library_name)
  file(CREATE_LINK "${installed_name}" "${PROJECT_BINARY_DIR}/${library_name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${library_name}" TYPE LIB)
endif()
install(FILES include/gpemu.h include/gpemu.hpp "${gpemu_fortran_source}" TYPE INCLUDE)
install(FILES LICENSE "${notices}" DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/gpemu" OPTIONAL)

set(config "${PROJECT_BINARY_DIR}/package/gpemuConfig")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/gpemu")
configure_package_config_file(cmake/gpemuConfig.cmake.in "${config}.cmake"
  INSTALL_DESTINATION "${config_dir}"
  PATH_VARS library_dir CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file("${config}Version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${config}.cmake" "${config}Version.cmake" cmake/Fortran.cmake DESTINATION "${config_dir}")

file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/gpemu.pc.in package/gpemu.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/gpemu.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  endif()
  set(CPACK_SYSTEM_NAME "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  include(CPack)
endif()
