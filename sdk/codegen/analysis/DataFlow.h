// Where a value's elements come from, when an op only passes them on.
#pragma once

#include "core/ir/Ops.h"

#include <optional>

namespace prong {

inline bool isTile(mlir::Value value) { return llvm::isa<mlir::RankedTensorType>(value.getType()); }

inline bool isLoopOrBranch(mlir::Operation *op) {
  return llvm::isa<mlir::scf::ForOp, mlir::scf::WhileOp, mlir::scf::IfOp>(op);
}

/// The operands that can become `value`, if it is a result or a carried argument of an `scf.for`, `scf.while` or
/// `scf.if`: for a loop's argument, its initial value and then the one that the body yields. Otherwise empty.
llvm::SmallVector<mlir::OpOperand *, 2> mergedOperands(mlir::Value value);

/// For each axis of a view's result, the axis of its operand that it walks, or nothing if the view only repeats the
/// operand along it. A broadcast from 4x1 to 4x8 gives [0, nothing].
using AxisMap = llvm::SmallVector<std::optional<unsigned>, 4>;

/// The map of a splat, broadcast, expand_dims, trans or layout conversion, or of a reshape that only adds and drops
/// axes of size 1. Every axis of the operand that is longer than 1 appears in it.
std::optional<AxisMap> mapAxes(mlir::Operation *op);

/// Whether `op` is a reshape that keeps the row-major order of the elements.
bool isOrderedReshape(mlir::Operation *op);

} // namespace prong
