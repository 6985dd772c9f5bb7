// The types and constants of the CUDA driver's API that the runtime uses, so that building needs no CUDA toolkit.
#pragma once

#include "prong/sdk/CudaLike.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace prong::nvidia::cuda {

using namespace sdk::cuda_like;

using Device = int;
using Address = unsigned long long;
using Context = struct OpaqueContext *;

enum class DeviceAttribute : int {
  MaxGridDimY = 6,
  MaxGridDimZ = 7,
  WarpSize = 10,
  MaxRegistersPerBlock = 12,
  ClockRate = 13,
  MultiprocessorCount = 16,
  MemoryClockRate = 36,
  GlobalMemoryBusWidth = 37,
  L2CacheSize = 38,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  PageableMemoryAccess = 88,
  MaxSharedMemoryPerBlockOptin = 97,
};

enum class FunctionAttribute : int {
  MaxThreadsPerBlock = 0,
  SharedSizeBytes = 1,
  LocalSizeBytes = 3,
  NumRegs = 4,
  MaxDynamicSharedSizeBytes = 8,
  NonPortableClusterSizeAllowed = 14,
};

struct LaunchAttribute {
  enum class Id : int { Cooperative = 2, ClusterDimension = 4 };
  Id id;
  /// A union of 64 bytes. These attributes use its first words.
  alignas(8) std::array<unsigned, 16> value;
};
static_assert(sizeof(LaunchAttribute) == 72 && offsetof(LaunchAttribute, value) == 8);

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned sharedBytes;
  Stream stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};
static_assert(sizeof(LaunchConfig) == 56 && offsetof(LaunchConfig, stream) == 32);

enum class TensorMapDataType : int {
  Uint8 = 0,
  Uint16 = 1,
  Uint32 = 2,
  Uint64 = 4,
  Float16 = 6,
  Float32 = 7,
  Float64 = 8,
  BFloat16 = 9,
};
enum class TensorMapInterleave : int { None = 0 };
enum class TensorMapSwizzle : int { None = 0, Bytes32 = 1, Bytes64 = 2, Bytes128 = 3 };
enum class TensorMapL2Promotion : int { Bytes128 = 2 };
enum class TensorMapFill : int { Zero = 0, Nan = 1 };

} // namespace prong::nvidia::cuda
