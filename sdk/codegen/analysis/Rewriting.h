// Edits that rewrites have in common.
#pragma once

#include "core/ir/Ops.h"

#include "llvm/ADT/BitVector.h"

namespace prong {

/// Puts before a loop or a branch one that takes over its regions, lacks the `dropped` results and has more at the end.
/// It has no hints. The old op is left, empty, for the caller to redirect the dropped results and erase it.
mlir::Operation *changeResults(mlir::Operation *op, const llvm::BitVector &dropped, mlir::TypeRange added);

/// Gives the tiles that `op` yields another `shape`, and drops its hints. A constant must be a splat.
void reshapeResults(mlir::Operation *op, llvm::ArrayRef<int64_t> shape);

/// Erases the ops without regions that have no effect and no user.
void eraseDeadOps(tt::FuncOp func);

} // namespace prong
