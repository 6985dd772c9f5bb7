# The package `prong`. It lies in python/prong under the build tree and under an installation's prefix. A wheel is the
# other way round: its prefix is the package's own folder.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

if(SKBUILD)
  set(destination .)
  set(prefix .)
else()
  set(destination python/prong)
  set(prefix ../..)
endif()
set(package ${PROJECT_BINARY_DIR}/python/prong)

nanobind_add_module(prong_python LTO NOMINSIZE NB_SUPPRESS_WARNINGS
                    native/Attributes.cpp native/CallKey.cpp native/Dispatcher.cpp native/Handles.cpp
                    native/Launcher.cpp native/Memory.cpp native/Module.cpp native/QuickPath.cpp native/Staging.cpp
                    native/TorchTensors.cpp native/TunedDispatcher.cpp)
target_compile_options(prong_python PRIVATE -fno-plt)
target_compile_definitions(prong_python PRIVATE PRONG_PREFIX="${prefix}")
target_link_libraries(prong_python PRIVATE prong prong_sdk)
set_target_properties(prong_python PROPERTIES
                      OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/${prefix}/lib")

# Links, so that an edit to the sources needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/prong CONFIGURE_DEPENDS prong/*)
list(REMOVE_ITEM sources __pycache__)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/prong/${source} ${package}/${source} SYMBOLIC)
endforeach()

install(TARGETS prong_python DESTINATION ${destination})
install(DIRECTORY prong/ DESTINATION ${destination} PATTERN __pycache__ EXCLUDE)
