// Runs a compiled kernel over a grid of blocks, on all cores.
#pragma once

#include "plugins/sim/machine/Site.h"

#include <array>
#include <chrono>
#include <vector>

namespace prong::sim {

struct Parameter;
struct Thread;

using Dim3 = std::array<uint32_t, 3>;

/// A kernel as host code. `entry` runs one thread.
struct HostKernel {
  void (*entry)(Thread *thread, const Parameter *parameters) = nullptr;
  const Sites *sites = nullptr;
  /// The stack that `entry` itself uses.
  uint64_t frameBytes = 0;
  unsigned warpSize = 0;
  /// See Model.
  uint32_t maxLaterGridSize = UINT32_MAX;
  /// Shared memory that the module's own variables take, ahead of the launch's.
  uint32_t staticSharedBytes = 0;
  /// A power of two that divides the size and address of every access to shared memory. Races are tracked in units
  /// of this many bytes.
  uint32_t sharedGranule = 1;
};

/// The storage that a pointer parameter points into. Empty where the caller does not know it.
struct Extent {
  uint64_t begin = 0;
  uint64_t size = 0;

  bool holds(uint64_t address, uint64_t bytes) const { return bytes <= size && address - begin <= size - bytes; }
};

struct Parameter {
  /// The value, in the low bytes. Compiled code reads this.
  uint64_t bits = 0;
  /// What messages count bytes from: the value itself, or a tensor map's base.
  uint64_t pointer = bits;
  Extent storage;
  /// How messages name it: "argument 'x'".
  std::string name;
};

struct Launch {
  /// The device that is simulated. It bounds how many blocks can wait for each other.
  static constexpr unsigned multiprocessors = 132;
  static constexpr unsigned threadsPerMultiprocessor = 2048;
  static constexpr unsigned blocksPerMultiprocessor = 32;
  static constexpr unsigned maxBlockThreads = 1024;

  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  uint32_t sharedBytes = 0;
  std::vector<Parameter> parameters;
  /// How long all blocks may spin on memory that does not change, before that is a deadlock.
  std::chrono::milliseconds patience{10000};

  uint64_t blockCount() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  uint64_t blockThreads() const { return uint64_t{block[0]} * block[1] * block[2]; }
};

/// Runs every block to its end. Throws the first fault as an sdk::Error.
void run(const HostKernel &kernel, const Launch &launch);

} // namespace prong::sim
