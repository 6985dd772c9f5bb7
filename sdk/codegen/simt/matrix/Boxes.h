// Finds the loads that a copy engine can do, in kernels that only do arithmetic on pointers.
//
// A *box* is a tile whose rows are contiguous and a fixed stride apart, and whose mask keeps its first rows and
// columns. Its tensor map knows nothing of the tensor's shape. It has four axes:
//
//     axis      size         stride            coordinate
//     0         a panel      1                 the columns that are masked off
//     1         the rows     the row stride    the rows that are masked off
//     2, 3      2^31, 2^30   16, 2^34 bytes    whatever puts the first element at the tile's address
//
// So what is masked off lies beyond the end of an axis, and reads as zero. Addresses wrap, and so reach below the base.
#pragma once

#include "core/ir/Ops.h"
#include "prong/sdk/LaunchPlan.h"

namespace prong {

struct Box {
  static constexpr unsigned kPieceBits = 4, kFarBits = 30;

  /// These are scalars: the tile's first address, the i64 bytes between rows, and the i32 counts that the mask keeps.
  mlir::Value first, rowBytes, rows, columns;
  /// The tile is that box where this holds.
  mlir::Value guard;
  /// Whether only an overflow or an unusual stride makes the guard false, and no ragged edge.
  bool isAlmostSure;
  /// Set if rows may start anywhere. Such a box has no tensor map: see RowCopies.h.
  bool isSkewed;
  unsigned columnAxis, baseArgument;
  prong_plan_value rowStride;
  mlir::RankedTensorType type;

  llvm::SmallVector<mlir::Value> scalars() const { return {first, rowBytes, rows, columns, guard}; }
  unsigned elementBytes() const { return type.getElementTypeBitWidth() / 8; }
  unsigned height() const { return type.getDimSize(1 - columnAxis); }
  unsigned width() const { return type.getDimSize(columnAxis); }
  unsigned bytes() const { return height() * width() * elementBytes(); }
  /// The columns of one copy: see SharedLayout::swizzledRows.
  unsigned panelWidth() const;
  prong_tensor_map tensorMap() const;
};

/// Only a product with so many sums or more has a producer, and so a use for skewed boxes. With fewer, one group of
/// warps cannot keep the matrix units busy.
constexpr int64_t kFewestSumsForProducer = int64_t{128} * 128;

using Boxes = llvm::DenseMap<mlir::Operation *, Box>;

/// Looks in the loops that have a dot, and adds scalar ops to `kernel`. Loads have their VectorWidth.
Boxes findBoxes(tt::FuncOp kernel);

} // namespace prong
