#pragma once

#include "core/ir/Ops.h"

#include "mlir/IR/Builders.h"

namespace prong::pipeline {

/// Builds the ops that stand in for another: before it, and with its location.
class TileBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit TileBuilder(mlir::Operation *replaced) : ImplicitLocOpBuilder(replaced->getLoc(), replaced) {}

  template <typename Op, typename... Arguments>
  Op make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...);
  }

  /// Constants of a scalar or tile type.
  mlir::Value makeInteger(mlir::Type type, int64_t value);
  mlir::Value makeFloat(mlir::Type type, double value);
  /// Zero in any type of the tt dialect: a null pointer, or an empty array for a block pointer or descriptor.
  mlir::Value makeZero(mlir::Type type);

  /// `scalar` in the shape and encoding of `like`, which may be a scalar type too.
  mlir::Value splatLike(mlir::Type like, mlir::Value scalar);

  /// The conjunction of two masks, of which a null one is all true.
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);

  /// A loop that takes `state` through `step` for as long as its first value, a mask, has a true element. Gives the
  /// last state.
  mlir::ValueRange makeLoop(mlir::ValueRange state,
                            llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange)> step);

private:
  mlir::Value any(mlir::Value mask);
};

/// Replaces the results of `op`, and erases it.
void replace(mlir::Operation *op, mlir::ValueRange values);

} // namespace prong::pipeline
