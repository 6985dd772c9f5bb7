// How wide one thread's accesses to global memory may be.
#pragma once

#include "sdk/codegen/analysis/TileFacts.h"
#include "sdk/codegen/layout/Runs.h"

namespace prong {

/// It is kept on the op, as the attribute `ttg.vector_width`.
struct VectorWidth {
  /// Along this axis, each aligned group of `elements` is contiguous, and aligned in memory.
  unsigned axis = 0;
  unsigned elements = 1;
  /// The mask is the same within groups of this size. Where it is less than `elements`, it is a bound, which cuts
  /// through few groups: those are finished one element at a time.
  unsigned sameMask = 1;
  /// Set if that bound is proved to keep the start of each group, so that the first and last elements tell all.
  bool keepsStart = false;

  static VectorWidth of(mlir::Operation *op);
  /// For `op`, which has `stride` along its last axis, once it is merged with the accesses that fill its gaps.
  /// `sure` trusts no hints.
  static VectorWidth ofInterleaved(mlir::Operation *op, int64_t stride, const TileFacts &facts, const TileFacts &sure);
  void attachTo(mlir::Operation *op) const;
  VectorWidth limitedTo(unsigned limit) const {
    return {axis, std::min(elements, limit), std::min(sameMask, limit), keepsStart};
  }

  /// The accesses of a thread that holds a tile of `type` in `layout`.
  Runs runs(mlir::Type type, const LinearLayout &layout) const;
  /// The bits of the index that lie within one group.
  BitVector32 runBits(mlir::Type type) const { return (elements - 1) << shift(type); }

private:
  unsigned shift(mlir::Type type) const { return elements > 1 ? IndexBits(tt::getShape(type)).shift(axis) : 0; }
};

/// The loads and stores whose width holds only where a scalar i1 is true, each with that scalar. Every tile operand of
/// theirs but a stored value is Recomputable, so that a rolled loop can do the access where it is false.
using Guards = llvm::DenseMap<mlir::Operation *, mlir::Value>;

/// Gives every access to a tile its width, unless it has one. `(start + i) % n` is contiguous only if `start` is not
/// negative, which is seldom provable and nearly always so; such an access gets its full width and a guard.
Guards chooseVectorWidths(tt::FuncOp kernel, const TileFacts &facts);

} // namespace prong
