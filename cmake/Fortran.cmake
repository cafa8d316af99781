# Offers gpemu::fortran to a project that has enabled Fortran. A .mod file suits only the compiler
# that wrote it, so the module is compiled in that project, from gpemu_fortran_source.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET gpemu_fortran)
  add_library(gpemu_fortran STATIC EXCLUDE_FROM_ALL "${gpemu_fortran_source}")
  add_library(gpemu::fortran ALIAS gpemu_fortran)
  set_target_properties(gpemu_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/gpemu_modules"
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(gpemu_fortran INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/gpemu_modules")
  target_link_libraries(gpemu_fortran PUBLIC gpemu::gpemu)
endif()
