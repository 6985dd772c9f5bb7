// Rewrites that leave the loop lowering fewer cases, each of which it does well.
#pragma once

#include "sdk/codegen/loops/LowerToLoops.h"

namespace prong::loops {

/// Afterwards:
/// - Loops and branches carry scalars in place of tiles of addresses, where they can.
/// - There is no tt.cat: it is a join, transposed and reshaped.
/// - The factors and the sum of a dot have one element type, of at least 32 bits; or the sum has 32 bits, the factors
///   are i16 or narrow types that `machine` multiplies, and their rows along the depth are whole 32-bit words.
/// - An access that is contiguous along an outer axis is one of the transposed tile, next to a tt.trans.
/// - Two accesses to the even and the odd elements of an array are one, next to a tt.split or tt.join. Where
///   two such stores may overlap, a branch keeps them apart.
void rewriteForLoops(tt::FuncOp kernel, const VectorMachine &machine);

} // namespace prong::loops
