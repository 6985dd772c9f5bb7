// The types and constants of HIP's API that the runtime uses, so that building needs no ROCm.
#pragma once

#include "prong/sdk/CudaLike.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace prong::amd::hip {

using namespace sdk::cuda_like;

// NOLINTBEGIN(performance-enum-size): HIP passes each as an int.

enum class DeviceAttribute : int {
  ClockRate = 5,
  L2CacheSize = 19,
  MaxThreadsPerMultiProcessor = 57,
  MemoryBusWidth = 59,
  MemoryClockRate = 60,
  MultiprocessorCount = 63,
  PageableMemoryAccess = 65,
  MaxRegistersPerBlock = 71,
  MaxSharedMemoryPerBlock = 74,
  WarpSize = 87,
};

enum class FunctionAttribute : int { MaxThreadsPerBlock = 0, LocalSizeBytes = 3, NumRegs = 4 };

// NOLINTEND(performance-enum-size)

/// hipDeviceProp_tR0600, whose layout is fixed since ROCm 6.0.
struct DeviceProperties {
  std::array<char, 256> name;
  std::array<std::byte, 32> identifiers;
  size_t totalGlobalMem;
  std::array<std::byte, 864> limits;
  /// "gfx942:sramecc+:xnack-"
  std::array<char, 256> gcnArchName;
  std::array<std::byte, 56> rest;
};

} // namespace prong::amd::hip
