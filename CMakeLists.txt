# Builds libgpemu with cargo and offers it as gpemu::gpemu and gpemu::fortran. See docs/install.md.
cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(gpemu VERSION ${version} LANGUAGES C
  DESCRIPTION "Gaussian-process emulators of expensive simulators")

option(GPEMU_FAER "Use faer for linear algebra even where Intel's MKL would run" OFF)
option(GPEMU_TESTS "Build the tests of the C and C++ interfaces" OFF)
option(GPEMU_FORTRAN_TESTS "With GPEMU_TESTS, build those of the Fortran module too" OFF)
set(GPEMU_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(GPEMU_LIBRARY_DIR "" CACHE PATH "The folder of a library that is already built, if any")

include(cmake/Library.cmake)
if(GPEMU_FORTRAN_TESTS)
  enable_language(Fortran)
endif()
set(gpemu_fortran_source "${PROJECT_SOURCE_DIR}/bindings/fortran/gpemu.f90")
include(cmake/Fortran.cmake)
include(cmake/Install.cmake)

if(GPEMU_TESTS)
  enable_testing()
  # MKL and Rust hold each thread's buffers by interior pointers, which valgrind calls possibly lost.
  # tests/c/memory.c checks that those do not pile up.
  set(valgrind valgrind --quiet --error-exitcode=1 --fair-sched=yes --leak-check=full
    --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect)
  add_subdirectory(tests/c)
  if(GPEMU_FORTRAN_TESTS)
    add_subdirectory(bindings/fortran/tests)
  endif()
endif()
