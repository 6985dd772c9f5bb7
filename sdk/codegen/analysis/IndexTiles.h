// Reading and building sums of integer and pointer tiles, the two alike.
#pragma once

#include "core/ir/Ops.h"

namespace prong::symbolic {

/// Whether `value` is a tile of integers or pointers that has no layout yet.
bool isIndexTile(mlir::Value value);

bool isPointerTile(mlir::Value value);
/// Whether `pointer` is an argument of the kernel whose `tt.pointer_range` promises a storage of at most 2 GiB.
bool hasSmallStorage(mlir::Value pointer);
using StandIns = llvm::DenseMap<mlir::Operation *, mlir::Value>;
/// Whether only a wrap can keep `tile` from being affine. The form of a remainder, say, fails at each ragged edge. The
/// ops in `standIns` count as those tiles.
bool isLinear(mlir::Value tile, const StandIns &standIns = StandIns());

/// The type of what is added to `tile`: its own for integers, and i64 for pointers.
mlir::RankedTensorType getOffsetType(mlir::Type tile);

/// One way to read a value as `rest + sign * amount`.
struct Sum {
  mlir::Value rest, amount;
  int64_t sign;
};

/// Every way to read `value` as a sum: two for an addition of integers, and none for most ops.
llvm::SmallVector<Sum, 2> readAsSums(mlir::Value value);

/// `scalar` in the shape of `like`.
mlir::Value buildSplat(mlir::ImplicitLocOpBuilder &builder, mlir::Type like, mlir::Value scalar);
/// Sign-extends or truncates a tile or a scalar.
mlir::Value buildResize(mlir::ImplicitLocOpBuilder &builder, mlir::Value tile, unsigned width);
/// `tile`, rearranged as `view` does its own operand.
mlir::Value buildView(mlir::OpBuilder &builder, mlir::Operation *view, mlir::Value tile);
mlir::Value buildAdd(mlir::ImplicitLocOpBuilder &builder, mlir::Value tile, mlir::Value offsets);
/// The tile of `type` that holds each element's position on `axis`.
mlir::Value buildIndex(mlir::ImplicitLocOpBuilder &builder, mlir::RankedTensorType type, unsigned axis);

} // namespace prong::symbolic
