// What is known about the addresses and the mask of each load, store and update of a tile, as scalars of the kernel.
#pragma once

#include "sdk/codegen/analysis/AffineForms.h"
#include "sdk/codegen/loops/Position.h"

namespace prong::loops {

/// Rows can be live or dead on their own, so one vector of a transfer takes several only if they are shorter than this.
inline constexpr int64_t kShortestRow = 8;

struct AccessFacts {
  std::optional<AffineForm> form;
  /// The addresses come from something that has only just been loaded.
  bool isLookedUp = false;
  /// For a load whose base a loop looks up: that of a later iteration, if it can be known.
  mlir::Value laterBase;

  /// For the axes that a vector can cover. The innermost one holds within each aligned group of `run` elements.
  llvm::SmallVector<std::optional<AxisStride>, 2> strides;
  int64_t run;
  /// The guard of a stride fails for ordinary tiles, as where an index is taken modulo a width.
  bool oftenBreaks = false;

  std::optional<MaskBounds> bounds;
  /// Only without bounds.
  mlir::Value allTrue;
};
using AccessFactsMap = llvm::DenseMap<mlir::Operation *, AccessFacts>;

/// Adds the scalars that the facts speak of to `kernel`.
AccessFactsMap analyzeAccesses(tt::FuncOp kernel);

} // namespace prong::loops
