find_package(GTest REQUIRED)

# prong_add_unit_test(name SOURCES ... LINK ...): a GoogleTest program, run by ctest.
function(prong_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

foreach(part host ir codegen layout sim)
  add_subdirectory(unit/${part})
endforeach()
add_subdirectory(lit)

# For `make lint`. It needs libclang-22-dev.
add_library(tidy_scope MODULE EXCLUDE_FROM_ALL TidyScope.cpp)
set_target_properties(tidy_scope PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
target_include_directories(tidy_scope SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

option(PRONG_SANITIZERS "Offer the targets `fuzz` and `tsan`, which need libclang-rt-22-dev" OFF)
if(PRONG_SANITIZERS)
  add_subdirectory(sanitizers)
endif()

add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${PROJECT_BINARY_DIR}/tests/prefix)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
if(PRONG_PYTHON)
  add_subdirectory(examples)
endif()
