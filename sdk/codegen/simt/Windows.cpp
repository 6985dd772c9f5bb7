#include "sdk/codegen/simt/Windows.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Recomputable.h"
#include "sdk/codegen/analysis/Symbolic.h"

using namespace mlir;

namespace prong {
namespace {

/// Follows offsets and views back as far as they go, or to the first scalar, and shows `visit` each offset.
Value originOf(Value pointers, bool passesScalars, function_ref<void(Value)> visit) {
  while ((passesScalars || isTile(pointers)) &&
         isa_and_nonnull<tt::AddPtrOp, tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::TransOp, tt::ReshapeOp>(
             pointers.getDefiningOp())) {
    if (auto add = pointers.getDefiningOp<tt::AddPtrOp>())
      visit(add.getOffset());
    pointers = pointers.getDefiningOp()->getOperand(0);
  }
  return pointers;
}

class WindowFinder {
public:
  WindowFinder(tt::FuncOp kernel, Guards &guards)
      : guards(guards), facts(kernel, {.hints = false}), describer(kernel, &facts), recomputable(kernel) {}

  /// Proofs come before guards.
  std::optional<Window> find(Operation *op) {
    for (bool mayGuard : {false, true}) {
      if (mayGuard && !hasGeneralPath(op))
        break;
      if (std::optional<Window> window = fromForm(op, mayGuard))
        return window;
      if (std::optional<Window> window = fromStorage(op))
        return window;
      // The guard of an extent is long, and pays only in a loop.
      if (std::optional<Window> window = fromExtent(op, mayGuard && op->getParentOfType<LoopLikeOpInterface>()))
        return window;
    }
    return std::nullopt;
  }

private:
  bool hasGeneralPath(Operation *op) const {
    return isa<tt::LoadOp, tt::StoreOp>(op) && llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
             return (isa<tt::StoreOp>(op) && use.getOperandNumber() == 1) || recomputable.contains(use.get());
           });
  }

  bool require(Operation *op, Scalar condition, bool mayGuard) {
    if (condition.isTrue())
      return true;
    if (!mayGuard || condition.isFalse())
      return false;
    Value &guard = guards[op];
    guard = (guard ? condition & describer.scalars.leaf(guard) : condition).materialize();
    return true;
  }

  std::optional<Window> fromForm(Operation *op, bool mayGuard) {
    Value pointers = op->getOperand(0);
    const std::optional<symbolic::Form> &form = describer.describe(pointers).form;
    if (!form || (!form->guard.isTrue() && !symbolic::isLinear(pointers)))
      return std::nullopt;
    ArrayRef<int64_t> shape = tt::getShape(pointers.getType());
    int64_t bytes = pointeeBytes(pointers.getType());
    // Each axis gets an equal part of the window, so that no sum or product here can wrap.
    auto elementsPerAxis = static_cast<int64_t>((kWindowBytes / bytes - 1) / shape.size());
    Scalar fits = form->guard, lowest = form->base;
    for (auto [size, stride] : llvm::zip_equal(shape, form->strides)) {
      fits = fits & (stride <= elementsPerAxis / size) & (stride >= -(elementsPerAxis / size));
      lowest = lowest + stride.min(stride.like(0)) * (size - 1);
    }
    if (!require(op, fits, mayGuard))
      return std::nullopt;
    return Window{lowest.materialize(), llvm::map_to_vector<4>(form->strides, [&](Scalar stride) {
                    return (stride.resize(32) * bytes).materialize();
                  })};
  }

  /// An argument whose whole storage fits a window is the base of whatever lies after it.
  std::optional<Window> fromStorage(Operation *op) {
    bool movesForward = true;
    Value origin = originOf(op->getOperand(0), /*passesScalars=*/true,
                            [&](Value offset) { movesForward &= facts.range(offset, op).isNonNegative(); });
    if (!movesForward || !symbolic::hasSmallStorage(origin))
      return std::nullopt;
    return Window{.base = origin, .origin = origin, .toOrigin = describer.scalars.constant(32, 0).materialize()};
  }

  std::optional<Window> fromExtent(Operation *op, bool mayGuard) {
    int64_t bytes = pointeeBytes(op->getOperand(0).getType());
    Scalar lowest = describer.scalars.constant(64, 0), span = lowest, fits = describer.scalars.boolean(true);
    Value origin = originOf(op->getOperand(0), /*passesScalars=*/false, [&](Value offset) {
      std::optional<symbolic::Extent> extent = describer.getExtent(offset);
      if (!extent) {
        fits = describer.scalars.boolean(false);
        return;
      }
      lowest = lowest + extent->lo;
      span = span + (extent->hi - extent->lo);
      fits = fits & extent->guard & (span <= kWindowBytes / bytes - 1);
    });
    if (isTile(origin) || !require(op, fits, mayGuard))
      return std::nullopt;
    return Window{.base = (describer.scalars.leaf(origin) + lowest).materialize(),
                  .origin = origin,
                  .toOrigin = (lowest.resize(32) * -bytes).materialize()};
  }

  Guards &guards;
  TileFacts facts;
  symbolic::Describer describer;
  Recomputable recomputable;
};

} // namespace

SmallVector<Value> Window::scalars() const {
  SmallVector<Value> all{base};
  all.append(strides);
  if (origin)
    all.append({origin, toOrigin});
  return all;
}

Windows findWindows(tt::FuncOp kernel, Guards &guards, function_ref<bool(Operation *)> isWanted) {
  SmallVector<Operation *> accesses;
  kernel.walk([&](Operation *op) {
    if (isTileAccess(op) && isWanted(op))
      accesses.push_back(op);
  });
  Windows windows;
  if (accesses.empty())
    return windows;
  WindowFinder finder(kernel, guards);
  for (Operation *op : accesses)
    if (std::optional<Window> window = finder.find(op))
      windows[op] = std::move(*window);
  return windows;
}

} // namespace prong
