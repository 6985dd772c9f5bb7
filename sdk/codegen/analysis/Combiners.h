// The reductions whose function is one ordinary op, and whose elements may therefore be regrouped.
#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// The op, if the combiner is just one, and swapping its two sides never changes a bit of the result. Otherwise null.
mlir::Operation *commutativeCombiner(tt::ReduceOp op);

/// The scalar that leaves the other operand of `op` as it is, or null.
mlir::TypedAttr neutralElementOf(mlir::Operation *op);

} // namespace prong
