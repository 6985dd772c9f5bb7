// Plans how a tile gets from one layout to another: within each warp where that is cheap, else through shared memory.
//
// Both layouts are canonical and have the same numbers of lanes and warps. Every element of the second is held
// somewhere in the first, which need not hold a whole tile.
#pragma once

#include "core/ir/LinearLayout.h"

namespace prong {

/// Where in its own warp each register of the new layout is found. Both members are linear maps from the new
/// (register, lane, warp): one to the old register's number, the other to what the lane's number is XORed with.
struct WarpRoute {
  LinearLayout sourceRegister;
  LinearLayout laneDistance;

  /// Whether every thread already has what it needs.
  bool staysInThread() const;
  /// Whether the registers only change names, at no cost.
  bool isRenaming() const;
};

/// The route, unless elements change warps or shared memory would be cheaper.
std::optional<WarpRoute> routeWithinWarp(const LinearLayout &from, const LinearLayout &to);

/// Where a tile lies in shared memory on its way. The two layouts map to an offset in elements, and the buffer holds
/// 2^`offsetBits` of them. Higher bits of an offset number the round in which the buffer serves that element.
struct Staging {
  LinearLayout write, read;
  unsigned offsetBits;
  unsigned roundBits;
};

/// Keeps the registers that both layouts share together, so that accesses are wide, and swizzles the rest so that
/// neither side has a bank conflict. Takes several rounds if that brings the buffer closer to `preferredBytes`; where
/// room `isTight`, even at the cost of narrower accesses.
Staging stageThroughSharedMemory(const LinearLayout &from, const LinearLayout &to, unsigned elementBytes,
                                 unsigned preferredBytes, bool isTight = false);

} // namespace prong
