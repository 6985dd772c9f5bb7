// The largest grid that a kernel is compiled for.
#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// Notes on `kernel`, for each axis, the most programs for which no `program_id * BLOCK` leaves 32 bits. The analyses
/// then know that such an index is not negative, so that its `/` and `%` round down and keep neighbours together.
/// Whoever calls this must see to it that no larger grid is launched.
void boundGrid(tt::FuncOp kernel);

/// What the above has noted for the kernel that is or holds `op`, or else INT32_MAX.
int32_t mostPrograms(mlir::Operation *op, unsigned axis);

} // namespace prong
