// Whether a kernel is better off with more registers than the code generator would give it.
#pragma once

#include "sdk/codegen/simt/Geometry.h"

namespace prong {

/// A code generator that saves registers, to fit more threads, starts a load only when an earlier one has been used
/// up. This says whether that would cost more than the threads gain: in small blocks that compute little for each load,
/// or are few, or carry a tile through many brief steps. Loads have their VectorWidth.
bool waitsForLoads(tt::FuncOp kernel, const Geometry &geometry);

} // namespace prong
