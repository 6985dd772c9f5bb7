#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// Cuts the tiles that have `tooMany` elements or more into chunks of about `chunkElements`, and loops over those:
///
///     row = load(p + arange(0, 65536))            for c in 0..4:  stash[c] = load(p + chunk(c))
///     total = sum(exp(row))                =>                     parts[c] = sum(exp(stash[c]))
///     store(q + ..., exp(row) / total)            total = sum(parts)
///                                                 for c in 0..4:  store(q + chunk(c), exp(stash[c]) / total)
///
/// Each reduction, scan and write gets a loop, which computes again what it needs. What memory gave, and what control
/// flow carries, waits in a `ttg.stash`, so all accesses keep their order. The code no longer grows with the tile, and
/// nothing is spilled. The axis that is cut is told by its size. A kernel stays as it is if a tile has two axes of that
/// size, or an op needs all of one at once, as a reshape or a dot does.
void rollTiles(tt::FuncOp kernel, int64_t tooMany, int64_t chunkElements);

} // namespace prong
