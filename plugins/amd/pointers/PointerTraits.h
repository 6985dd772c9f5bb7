// Which pointers can be written as `splat(root + moved) + offsets`, and what is known of those parts.
//
// `root` is a scalar pointer, `moved` is the sum of all uniform amounts, as an i64, and `offsets` is the sum of the
// others. So the three always give the exact address. `root + moved` is the base.
#pragma once

#include "core/ir/Ops.h"
#include "sdk/codegen/analysis/Range.h"

namespace prong::amd {

struct PointerTraits {
  /// Of the offsets, as i64.
  Range offsets = Range::constant(64, 0);
  /// The root is an argument whose storage is at most 2 GiB. Whatever is accessed then lies an i32 away from it.
  bool isSmallTensor = false;
  /// A power of two that divides the base's address.
  int64_t alignment = 1;
  /// The root, unless a loop, a branch or a select chooses it.
  mlir::Value root;

  /// Whether the offsets are kept as i32.
  bool canNarrow() const { return offsets.fits(32); }
  /// What holds of a pointer that is either this one or `other`.
  PointerTraits intersect(const PointerTraits &other) const;

  bool operator==(const PointerTraits &) const = default;
};

/// The traits of each pointer that has parts. A tile that was loaded, say, has none, and so has a select with a
/// condition for each element, an op with the author's hints, and whatever joins or follows from one of those.
/// The results of a loop have the traits of its last region's arguments. Run `exposeUniformOffsets` first.
llvm::DenseMap<mlir::Value, PointerTraits> findPointerTraits(tt::FuncOp kernel);

/// Whether `op` only repeats or rearranges the elements of its operand.
inline bool isView(mlir::Operation *op) {
  return mlir::isa<tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::TransOp>(op);
}

} // namespace prong::amd
