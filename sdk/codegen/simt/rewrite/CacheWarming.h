#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// A few programs that each loop for long spend their time waiting for memory. This asks the cache for what a later
/// iteration will load, which changes no value and so needs no proof that the stores in between leave it alone:
///
///     for i in range(n):               for i in range(n):
///                                        if the grid is small and i + 1 < n:
///                               =>         prefetch(x + at(i + 1), mask(i + 1))
///       load(x + at(i), mask(i))         load(x + at(i), mask(i))
///
/// Many threads keep the memory busy by themselves, and so do iterations that load much or that can overlap, having
/// neither a store nor a reduction. Loops with dots have a pipeline. All those are left alone.
void warmCache(tt::FuncOp kernel, int64_t threads);

/// Whether the above has found that an iteration of `loop` loads very little.
bool hasBriefSteps(mlir::scf::ForOp loop);

/// Whether `op` is one of those requests. Nothing uses its result.
bool onlyWarmsCache(tt::LoadOp op);

} // namespace prong
