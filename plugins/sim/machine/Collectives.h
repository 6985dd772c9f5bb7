// The functions through which compiled code meets other threads. Those with `lanes` wait until all of these lanes of
// the warp have reached the same site with the same mask, or have left the kernel.
#pragma once

#include "plugins/sim/machine/Thread.h"

namespace prong::sim {

/// Waits for the whole block, and orders its accesses to memory.
void syncBlock(Thread &thread, const Site &site);
/// The same where a barrier only counts warps, so that each may arrive at an instruction of its own.
void syncWarpsOfBlock(Thread &thread, const Site &site);
/// The same among the `count` threads that name barrier `number`.
void syncGroup(Thread &thread, const Site &site, uint32_t number, uint32_t count);

/// Orders the warp's accesses to memory. The other collectives order nothing.
void syncWarp(Thread &thread, const Site &site, LaneMask lanes);

/// Returns the `value` of lane `source`. It is a fault if that lane takes no part.
uint32_t shuffle(Thread &thread, const Site &site, LaneMask lanes, uint32_t value, uint32_t source);

enum class Reduction : uint8_t { Add, MinSigned, MaxSigned, MinUnsigned, MaxUnsigned, And, Or, Xor };

/// Combines the lanes' values with the Reduction `kind`. Signed values come sign-extended.
uint64_t reduce(Thread &thread, const Site &site, LaneMask lanes, uint64_t value, uint32_t kind);

/// Returns the lanes whose `value` equals this one's.
LaneMask match(Thread &thread, const Site &site, LaneMask lanes, uint64_t value);

} // namespace prong::sim
