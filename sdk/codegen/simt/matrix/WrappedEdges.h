// Finds the indices that a product keeps in range by wrapping them, where it could as well have masked its loads.
//
//     a = load(p + (rows % m)[:, None] * k + ...)      or where(rows < m, rows, 0)
//     sums = dot(a, b, sums)
//     store(..., sums, mask=(rows < m)[:, None] & ...)
//
// The rows of `a` from m on reach only rows that are never stored, so they may hold anything.
#pragma once

#include "core/ir/Ops.h"

namespace prong {

struct WrappedEdge {
  /// It gives `index` where that is from 0 to below `bound`. Those tiles vary along `axis` at most.
  mlir::Operation *op;
  mlir::Value index, bound;
  unsigned axis;
  /// The same axis in the loaded tile.
  unsigned loadAxis;
};

/// For each of `loads`, which have two axes and Recomputable operands. An op is an edge of all that use it, or of none.
llvm::DenseMap<mlir::Operation *, llvm::SmallVector<WrappedEdge, 2>> findWrappedEdges(llvm::ArrayRef<tt::LoadOp> loads);

} // namespace prong
