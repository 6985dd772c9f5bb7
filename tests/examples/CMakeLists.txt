# Uses the SDK and builds sdk/examples as a vendor would: against an installation, and nothing else.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(prefix ${PROJECT_BINARY_DIR}/tests/prefix)
set(environment CMAKE_PREFIX_PATH=${prefix} CMAKE_GENERATOR=${CMAKE_GENERATOR} CC=${CMAKE_C_COMPILER}
                CXX=${CMAKE_CXX_COMPILER} "CFLAGS=-O1 -Wall -Werror" "CXXFLAGS=-Wall -Werror" LDFLAGS=-fuse-ld=lld
                PRONG_EXAMPLE_BUILDS=${CMAKE_CURRENT_BINARY_DIR})

set(paths PATH=path_list_prepend:${prefix}/bin PATH=path_list_append:${PROJECT_BINARY_DIR}/tests/bin
          PYTHONPATH=path_list_prepend:${prefix}/python)

add_test(NAME examples COMMAND ${Python_EXECUTABLE} -m pytest -q -x ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(examples PROPERTIES
                     FIXTURES_REQUIRED installed
                     ENVIRONMENT "${environment}"
                     ENVIRONMENT_MODIFICATION
                     "${paths}")

# Never built: these put the examples and the templates among the compile commands, where clang-tidy finds them.
foreach(extension c cpp)
  file(GLOB_RECURSE sources ${PROJECT_SOURCE_DIR}/sdk/examples/*.${extension} ${PROJECT_SOURCE_DIR}/sdk/templates/*.${extension})
  add_library(linted_${extension} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(linted_${extension} PRIVATE prong prong_sdk)
  target_include_directories(linted_${extension} PRIVATE ${PROJECT_SOURCE_DIR}/sdk/templates/c)
  target_compile_definitions(linted_${extension} PRIVATE PLUGIN_VERSION="1")
endforeach()
prong_use_llvm_headers(linted_cpp)
set_target_properties(linted_c PROPERTIES C_STANDARD 11)
