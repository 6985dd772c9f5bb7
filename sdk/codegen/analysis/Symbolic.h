// Tiles described by scalar expressions: the machinery behind AffineForms and carryOffsets.
#pragma once

#include "sdk/codegen/analysis/Scalar.h"

namespace prong::symbolic {

// Each of these holds where its `guard` is true, and says nothing elsewhere. No guard is the constant false.

/// See AffineForm.
struct Form {
  Scalar base;
  llvm::SmallVector<Scalar, 4> strides;
  Scalar guard;

  bool isUniform() const { return llvm::all_of(strides, std::mem_fn(&Scalar::isZero)); }
};

/// Every element, read as signed or as an address, is from `lo` to `hi`. Both are i64 and small enough, at most
/// 2^58, to be added to another or scaled to bytes without a wrap.
struct Extent {
  Scalar lo, hi, guard;
};

/// See AxisStride.
struct Stride {
  Scalar stride, guard;
};

/// A mask is true where `enabled` is and `lo[axis] <= index < hi[axis]` on every axis. The bounds are i32 from 0 to
/// the axis' size, in either order. An axis of size 1 is always whole.
struct Box {
  llvm::SmallVector<Scalar, 4> lo, hi;
  Scalar enabled, guard;
};

/// All that can be said of one integer or pointer value.
struct Description {
  std::optional<Form> form;
  /// What follows from the operands' extents, with no form. Left out when the form is proved.
  std::optional<Extent> extent;
  llvm::SmallVector<std::optional<Stride>, 2> strides;
  /// For masks: conditions that suffice, which are the constant false at worst.
  Scalar allTrue, allFalse;
  std::optional<Box> box;
};

/// `result`, unless its guard can never be true.
template <typename T>
std::optional<T> ifPossible(T result) {
  return result.guard.isFalse() ? std::nullopt : std::optional<T>(std::move(result));
}

/// Describes values on demand, each from the descriptions of its operands, and remembers the answers.
class Describer {
public:
  /// `facts` must not trust hints. Without any, nothing is known of a scalar unless it is a constant.
  Describer(tt::FuncOp func, const TileFacts *facts) : scalars(func, facts), facts(facts) {}

  /// `value` holds integers or pointers. The reference stays valid.
  const Description &describe(mlir::Value value);

  /// The extent with the weakest guard.
  std::optional<Extent> getExtent(mlir::Value value);
  /// The extent of a form. Its guard adds that the sum does not wrap, so that it is exact as a wide sum too.
  std::optional<Extent> measure(const Form &form, llvm::ArrayRef<int64_t> shape);
  /// The one value of all the elements, where that is proved. Otherwise null.
  Scalar getUniform(mlir::Value value);

  ScalarGraph scalars;
  /// Ops that are described as if they gave another tile, where that has no negative element. Set before all else.
  llvm::DenseMap<mlir::Operation *, mlir::Value> standIns;

  /// The box of the signed comparison `lower < upper`, or `lower <= upper`.
  std::optional<Box> boundComparison(mlir::Value lower, mlir::Value upper, bool isStrict);
  Box makeWholeBox(llvm::ArrayRef<int64_t> shape, Scalar enabled, Scalar guard);

private:
  Description derive(mlir::Value value);
  const std::optional<Form> &getForm(mlir::Value value) { return describe(value).form; }
  Form makeUniform(Scalar value, size_t rank);

  // SymbolicForms.cpp
  std::optional<Form> deriveForm(mlir::Operation *op);
  std::optional<Form> deriveIntOpForm(mlir::Operation *op, IntOp kind);
  std::optional<Form> deriveSelectForm(mlir::arith::SelectOp op);
  std::optional<Form> deriveExtremumForm(mlir::Operation *op, IntOp kind);
  std::optional<Form> widenForm(mlir::Value value, unsigned width, bool isSigned);
  std::optional<Form> divideForm(mlir::Value dividend, Scalar divisor, Scalar guard, bool wantsQuotient);
  std::optional<Form> chooseForm(mlir::Value first, Scalar takesFirst, mlir::Value second, Scalar takesSecond);

  // Symbolic.cpp
  std::optional<Extent> deriveExtent(mlir::Operation *op);
  std::optional<Extent> deriveIntOpExtent(mlir::Operation *op, IntOp kind);
  std::optional<Stride> deriveStride(mlir::Operation *op, unsigned axis);
  std::optional<Stride> widenStride(mlir::Value value, unsigned axis, unsigned width);

  // SymbolicMasks.cpp
  /// `op` is null unless its operands have been described.
  void deriveMask(mlir::Value mask, mlir::Operation *op, Description &description);
  void deriveComparison(mlir::arith::CmpIOp op, Description &description);

  const TileFacts *facts;
  llvm::DenseMap<mlir::Value, std::unique_ptr<Description>> described;
};

} // namespace prong::symbolic
