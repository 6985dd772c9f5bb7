// Chooses a layout for every tile, so that memory accesses coalesce and few tiles have to be converted.
//
// Tiles that must share a layout, such as a loop's carried value and its result, have one *holder*. The most demanding
// holder without a layout takes the one it prefers, which then spreads to everything connected to it. A memory access
// refuses a layout that would cost it more than a conversion, and later spreads its own.
#pragma once

#include "sdk/codegen/layout/AccessPattern.h"
#include "sdk/codegen/layout/Recomputation.h"

namespace prong {

/// The layouts in which a tt.dot works. A factor with none is taken in whichever it has.
struct DotLayouts {
  LinearLayout result;
  std::optional<LinearLayout> a, b;
};
using DotPlanner = llvm::function_ref<DotLayouts(tt::DotOp)>;

class LayoutChoice {
public:
  LayoutChoice(tt::FuncOp kernel, ThreadShape threads, const TileFacts &facts, const Recomputation &recomputation,
               DotPlanner planDot);

  /// The layout of a tile. One that is free to recompute has none of its own, and gets the default.
  LinearLayout of(mlir::Value tile) const;
  /// The layout in which an op needs a tile operand.
  LinearLayout of(mlir::OpOperand &use) const;

private:
  /// A tile, or an op that has tile operands and no result.
  using Holder = const void *;
  struct Link {
    mlir::Operation *op;
    unsigned other;
  };
  struct Node {
    unsigned indexBits = 0;
    mlir::Operation *op = nullptr;
    std::optional<AccessPattern> access;
    std::optional<LinearLayout> layout;
    llvm::SmallVector<Link, 2> producers, consumers;
  };

  unsigned nodeFor(Holder holder, mlir::Value tile);
  void connect(mlir::Operation *op, const TileFacts &facts);
  LinearLayout preference(const Node &node) const;
  /// Gives the nodes that took a layout, and adds to `refusing` the accesses that would not.
  llvm::SmallVector<unsigned> spreadFrom(unsigned seed, llvm::SetVector<unsigned> &refusing);
  /// Spreads the preference of `first`, or that of the access that it suits worst if that is cheaper for them all.
  void settle(unsigned first);

  ThreadShape threads;
  const Recomputation &recomputation;
  std::vector<Node> nodes;
  llvm::DenseMap<Holder, unsigned> indices;
  llvm::MapVector<mlir::Operation *, DotLayouts> dots;
  /// For each block and tile size, the widest element that is accessed in vectors.
  llvm::DenseMap<std::pair<mlir::Block *, unsigned>, unsigned> widestElement;
};

} // namespace prong
