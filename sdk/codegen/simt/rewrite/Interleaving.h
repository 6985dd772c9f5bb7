#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// Merges the loads, and the stores, that between them cover a strided tile's gaps, so that they can be wide:
///
///     even = load(p + 2 * i)                 even, odd = split(load(interleave(p + 2 * i, p + 2 * i + 1)))
///     odd  = load(p + 2 * i + 1)      =>
///
/// They must have one mask, and no access that they could conflict with may lie between them. Stores must be known not
/// to overlap. The stride is along the last axis, and is 2, 4 or 8. The merged op has its VectorWidth.
void mergeInterleavedAccesses(tt::FuncOp kernel);

} // namespace prong
