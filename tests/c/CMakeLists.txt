# Each .c or .cpp file here is one test program over harness/.
enable_language(CXX)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror)

file(GLOB data "${PROJECT_SOURCE_DIR}/tests/data/*.*")
add_custom_command(OUTPUT fixtures.h
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/harness/fixtures.py" fixtures.h
  DEPENDS harness/fixtures.py ${data} VERBATIM)

add_library(harness STATIC harness/runner.c harness/helpers.c fixtures.h
  harness/$<IF:$<BOOL:${WIN32}>,windows,posix>.c)
target_include_directories(harness PUBLIC harness "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(harness PUBLIC gpemu::gpemu Threads::Threads m)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
if(WIN32)
  # It reads /proc and sets limits.
  list(FILTER sources EXCLUDE REGEX "/memory\\.c$")
endif()
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(test_${name} "${source}")
  target_link_libraries(test_${name} harness)
  # Like R or Octave, each program offers its own symbols to the libraries that it loads.
  set_target_properties(test_${name} PROPERTIES ENABLE_EXPORTS ON)
  add_test(NAME ${name} COMMAND test_${name})
  if(NOT WIN32)
    add_test(NAME valgrind_${name} COMMAND ${valgrind} $<TARGET_FILE:test_${name}> --quick)
    set_tests_properties(valgrind_${name} PROPERTIES LABELS valgrind)
  endif()
endforeach()

if(NOT WIN32)
  add_test(NAME exports COMMAND sh -c "nm -D --defined-only -j \"$0\" | LC_ALL=C sort | diff \"$1\" -"
    "${library}" "${CMAKE_CURRENT_SOURCE_DIR}/exports.txt")
endif()
