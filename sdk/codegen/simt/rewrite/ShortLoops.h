#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// Writes out the iterations of a loop that has few of them and a small body. The loads of all are then in flight
/// together, and the masks of all but the last are mostly constant.
void unrollShortLoops(tt::FuncOp kernel, int64_t threads);

} // namespace prong
