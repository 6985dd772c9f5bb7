# What a vendor builds against: headers, the CMake package, the pkg-config file, and the kit unless this is a wheel.

set(package lib/cmake/Prong)

function(generate name folder)
  configure_file(${name}.in ${PROJECT_BINARY_DIR}/${folder}/${name} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name} DESTINATION ${folder})
endfunction()

prong_ship(core/abi/include/prong/abi include/prong)
prong_ship(core/host/include/prong/prong.h include/prong)
prong_ship(sdk/include/prong/sdk include/prong)
prong_ship(sdk/examples share/prong PATTERN __pycache__ EXCLUDE PATTERN .clang-tidy EXCLUDE)
prong_ship(sdk/templates share/prong)
prong_ship(sdk/cmake/ProngKernel.cmake ${package})
prong_ship(sdk/cmake/ProngPlugin.cmake ${package})
prong_ship(sdk/cmake/plugin.map ${package})
generate(ProngConfig.cmake ${package})
generate(prong.pc lib/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/ProngConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/${package}/ProngConfigVersion.cmake DESTINATION ${package})

if(SKBUILD)
  # pip's builds look in site-packages first, and must go on to an installation that has the kit.
  file(APPEND ${PROJECT_BINARY_DIR}/${package}/ProngConfigVersion.cmake [[
if(";${Prong_FIND_COMPONENTS};" MATCHES ";kit;")
  set(PACKAGE_VERSION "${PACKAGE_VERSION} (a wheel; the kit comes with `cmake --install`)")
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
]])
  return()
endif()

get_property(kit_targets GLOBAL PROPERTY PRONG_KIT_TARGETS)
get_property(kit_mlir GLOBAL PROPERTY PRONG_KIT_MLIR)
get_property(kit_llvm GLOBAL PROPERTY PRONG_KIT_LLVM)
set_target_properties(${kit_targets} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/prong/kit)
install(TARGETS ${kit_targets} DESTINATION lib/prong/kit)
generate(ProngKit.cmake ${package})
prong_ship(sdk/cmake/StaticLlvm.cmake ${package})
prong_ship(core/ir include/prong/kit/core FILES_MATCHING PATTERN *.h)
prong_ship(sdk/codegen include/prong/kit/sdk FILES_MATCHING PATTERN *.h)
prong_ship(${PROJECT_BINARY_DIR}/generated include/prong/kit FILES_MATCHING PATTERN *.h.inc)
