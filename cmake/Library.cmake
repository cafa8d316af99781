# The target gpemu::gpemu, over the library that cargo builds or the one in GPEMU_LIBRARY_DIR.
set(folder "${GPEMU_CARGO_TARGET_DIR}/release")
set(notices "${PROJECT_BINARY_DIR}/THIRD-PARTY-NOTICES.txt")
if(GPEMU_LIBRARY_DIR)
  set(folder "${GPEMU_LIBRARY_DIR}")
  set(notices "${folder}/THIRD-PARTY-NOTICES.txt")
endif()

set(import_library)
if(WIN32)
  set(library_name gpemu.dll)
  set(installed_name gpemu.dll)
  set(soname)
  # Rust's two toolchains name the import library differently, and MinGW links against either.
  set(import_library "${folder}/gpemu.dll.lib")
  if(NOT GPEMU_LIBRARY_DIR)
    execute_process(COMMAND rustc --print host-tuple OUTPUT_VARIABLE toolchain COMMAND_ERROR_IS_FATAL ANY)
  endif()
  if(toolchain MATCHES gnu OR (GPEMU_LIBRARY_DIR AND NOT EXISTS "${import_library}"))
    set(import_library "${folder}/libgpemu.dll.a")
  endif()
elseif(APPLE)
  set(library_name libgpemu.dylib)
  set(installed_name "${library_name}")
  set(soname "@rpath/${library_name}")
else()
  set(library_name libgpemu.so)
  file(STRINGS build.rs abi REGEX "^const ABI_VERSION")
  string(REGEX REPLACE ".* ([0-9]+).*" "\\1" abi "${abi}")
  set(installed_name "${library_name}.${abi}")
  set(soname "${installed_name}")
endif()
set(library "${folder}/${library_name}")

add_library(gpemu::gpemu SHARED IMPORTED GLOBAL)
set_target_properties(gpemu::gpemu PROPERTIES
  IMPORTED_LOCATION "${library}"
  IMPORTED_IMPLIB "${import_library}"
  IMPORTED_SONAME "${soname}"
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")

if(NOT GPEMU_LIBRARY_DIR)
  if(WIN32)
    # There the crate needs nothing but cargo.
    set(build cargo build --release --lib)
    set(products "${import_library}")
  else()
    set(build $<$<BOOL:${GPEMU_FAER}>:GPEMU_PROVIDER=faer> sh scripts/build-library --notices "${notices}")
    set(products "${notices}")
  endif()
  add_custom_target(gpemu_cargo ALL
    COMMAND "${CMAKE_COMMAND}" -E env "CARGO_TARGET_DIR=${GPEMU_CARGO_TARGET_DIR}" ${build}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS "${library}" ${products}
    USES_TERMINAL VERBATIM COMMAND_EXPAND_LISTS)
  add_dependencies(gpemu::gpemu gpemu_cargo)
endif()
