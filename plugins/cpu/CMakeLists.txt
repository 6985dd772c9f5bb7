prong_add_compiler_library(prong_cpu_parts
  SOURCES ByteShuffles.cpp CpuBackend.cpp CpuKernel.cpp CpuRuntime.cpp OpenMpTeam.cpp Processor.cpp ThreadPool.cpp
  LINK prong_objects
  LLVM aarch64codegen x86codegen)

prong_add_plugin(cpu SOURCES Plugin.cpp PYTHON prong.adapters.cpu:CpuAdapter)
target_compile_definitions(prong_cpu PRIVATE PRONG_VERSION="${PROJECT_VERSION}")
target_link_libraries(prong_cpu PRIVATE prong_cpu_parts)
