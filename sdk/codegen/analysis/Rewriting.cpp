#include "sdk/codegen/analysis/Rewriting.h"

#include "core/ir/Hints.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace prong {

Operation *changeResults(Operation *op, const BitVector &dropped, TypeRange added) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), {}, op->getAttrDictionary().getValue());
  SmallVector<Value> kept;
  for (OpResult result : op->getResults())
    if (!dropped[result.getResultNumber()])
      kept.push_back(result);
  state.addTypes(ValueRange(kept).getTypes());
  state.addTypes(added);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *changed = OpBuilder(op).create(state);
  // A hint describes the only result, which may now be another.
  tt::dropHints(changed);
  for (auto [before, after] : llvm::zip(kept, changed->getResults()))
    before.replaceAllUsesWith(after);
  return changed;
}

void reshapeResults(Operation *op, ArrayRef<int64_t> shape) {
  for (Value result : op->getResults())
    if (auto tile = dyn_cast<RankedTensorType>(result.getType()))
      result.setType(tile.clone(shape));
  if (auto constant = dyn_cast<arith::ConstantOp>(op); constant && isa<ShapedType>(constant.getType()))
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(cast<ShapedType>(constant.getType())));
  tt::dropHints(op);
}

void eraseDeadOps(tt::FuncOp func) {
  func->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!op->getNumRegions() && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace prong
