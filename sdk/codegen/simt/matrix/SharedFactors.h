// Decides where in shared memory the factors of matrix instructions live, and from when until when.
//
// A factor gets its *home* at the tile that it is a transposition of, in the block that defines that tile. So one that
// does not change in a loop is written once, and one that two dots use is written once.
#pragma once

#include "sdk/codegen/layout/SharedLayout.h"
#include "sdk/codegen/simt/matrix/Boxes.h"
#include "sdk/codegen/simt/matrix/MatrixPlan.h"

namespace prong {

using MatrixPlans = llvm::MapVector<mlir::Operation *, MatrixPlan>;

struct Home {
  mlir::Value tile;
  unsigned rowAxis, columnAxis;
  SharedLayout layout;
  uint64_t bytes;
  /// It is written before `first`, and free after `last`: ops of the tile's own block.
  mlir::Operation *first, *last;
  /// One of the instructions that read it themselves, if any does.
  const MatrixInstruction *directReader = nullptr;

  /// Panels repeat their swizzle this often, and start at a multiple of it.
  static constexpr uint64_t kAlignment = 1024;
};

/// A factor as its dot sees it.
struct FactorView {
  unsigned home;
  SharedLayout layout;
  bool contiguousAlongK;
  /// Whether the instruction reads it there itself. If not, it is read into registers first.
  bool isDirect;
};

class SharedFactors {
public:
  SharedFactors() = default;
  /// The kernel has been laid out. To be `frugal`, a factor has a home only if its instruction reads shared memory. The
  /// others are exchanged like any tile, one after the other and piece by piece.
  SharedFactors(const MatrixPlans &plans, const Boxes &boxes, bool frugal = false);

  /// Null for a factor that stays in registers.
  const FactorView *viewOf(mlir::OpOperand &factor) const;
  /// Whether every use of `tile` is served from a home, so that nobody needs it in registers after that is written.
  bool isOnlyViewed(mlir::Value tile) const;

  std::vector<Home> homes;

private:
  void house(mlir::OpOperand &factor, const MatrixInstruction &instruction, const Boxes &boxes);

  llvm::DenseMap<mlir::OpOperand *, FactorView> views;
};

/// Whether `op` changes only the order of a tile's axes or the threads that hold it.
bool isRearrangement(mlir::Operation *op);

} // namespace prong
