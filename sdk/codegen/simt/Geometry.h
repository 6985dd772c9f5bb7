// How many threads run a program, and how many programs share a block.
#pragma once

#include "sdk/codegen/layout/ThreadShape.h"
#include "sdk/codegen/simt/Machine.h"

namespace prong {

struct Geometry {
  ThreadShape threads;
  /// More than one only where a program is at most a warp, so that its barriers concern no other warp.
  unsigned programsPerBlock = 1;

  /// Set if programs take longer the further they are along this axis of the grid. Those are then started first.
  std::optional<unsigned> longerAlong;

  unsigned threadsPerBlock() const { return threads.count() * programsPerBlock; }

  /// One program to a block, with `warps` warps, a power of two.
  static Geometry asWritten(unsigned warps, const MachineLimits &limits);
};

/// `warps`, or as many as a block can have. Kernels are written for 32 warps of 32 lanes, so up to 32 are cut down,
/// unless the kernel can tell the difference.
int64_t affordableWarps(tt::FuncOp kernel, int64_t warps, const MachineLimits &limits);

/// The author's geometry, with more warps if a tile would crowd the registers.
Geometry widenGeometry(tt::FuncOp kernel, Geometry written, const MachineLimits &limits);

/// Whether the grid seems too small to fill a device, so that all that counts is how soon one program ends.
bool hasFewPrograms(tt::FuncOp kernel);

/// The author's geometry, less the threads that would have too little to do. Programs that need no more than a warp
/// are packed into blocks. A kernel that can tell the difference, or has few programs, keeps the author's geometry.
Geometry fitGeometry(tt::FuncOp kernel, Geometry written);

} // namespace prong
