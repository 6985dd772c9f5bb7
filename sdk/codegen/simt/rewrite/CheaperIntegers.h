#pragma once

#include "sdk/codegen/analysis/TileFacts.h"

namespace prong {

/// Uses the ranges of integers: a division of values that are not negative becomes unsigned, and a division or a
/// comparison of 64-bit values that fit 32 bits takes 32. The old ops are left unused, so `facts` stay valid.
void cheapenIntegers(tt::FuncOp kernel, const TileFacts &facts);

} // namespace prong
