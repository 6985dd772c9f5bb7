add_library(prong_bare_plugin STATIC BarePlugin.cpp)
target_link_libraries(prong_bare_plugin PUBLIC prong_sdk ${CMAKE_DL_LIBS})

add_executable(prong_write_entry WriteEntry.cpp)
add_executable(Prong::write_entry ALIAS prong_write_entry)
set_target_properties(prong_write_entry PROPERTIES
                      OUTPUT_NAME write-entry RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/prong)
target_link_libraries(prong_write_entry PRIVATE prong_bare_plugin)
install(TARGETS prong_write_entry DESTINATION libexec/prong)

# `prong check`. Its time goes to the plugins, so optimising it would only slow the build.
add_library(prong_conformance OBJECT
  Check.cpp ElementwiseKernels.cpp HostedRules.cpp LibraryRules.cpp MathKernels.cpp MemoryKernels.cpp
  Numbers.cpp Rig.cpp Tests.cpp TileKernels.cpp Trial.cpp)
target_compile_options(prong_conformance PRIVATE -O1)
target_precompile_headers(prong_conformance PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <future>
                          <iomanip> <map> <sstream> <variant>)
target_link_libraries(prong_conformance PUBLIC prong prong_bare_plugin)
target_link_libraries(prong_cli PRIVATE prong_conformance)
