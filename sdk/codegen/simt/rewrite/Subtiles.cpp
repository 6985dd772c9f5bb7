#include "sdk/codegen/simt/rewrite/Subtiles.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Rewriting.h"

using namespace mlir;

namespace prong {

bool Subtiles::canRepeat(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<SplatElementsAttr>(constant.getValue());
  return op->hasTrait<OpTrait::Elementwise>() || mapAxes(op) ||
         isa<tt::MakeRangeOp, tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp, tt::AtomicCASOp, tt::AtomicLoadOp,
             tt::AtomicStoreOp, tt::AssertOp, tt::ReduceOp>(op);
}

/// The axis of `operand` that becomes `axis` of the results of `op`, if one does.
static std::optional<unsigned> sourceAxis(Operation *op, Value operand, unsigned axis) {
  if (!isa<RankedTensorType>(operand.getType()))
    return std::nullopt;
  if (auto reduce = dyn_cast<tt::ReduceOp>(op))
    return axis + (axis >= reduce.getAxis());
  std::optional<AxisMap> axes = mapAxes(op);
  return axes ? (*axes)[axis] : axis;
}

RankedTensorType Subtiles::typeOfPart(Type tile, unsigned axis) const {
  SmallVector<int64_t> shape(tt::getShape(tile));
  shape[axis] = tt::getShape(positions.getType()).front();
  return cast<RankedTensorType>(tile).clone(shape);
}

Operation *Subtiles::clone(Operation *op, unsigned axis) {
  if (auto range = dyn_cast<tt::MakeRangeOp>(op)) {
    auto start = DenseElementsAttr::get(cast<ShapedType>(positions.getType()), static_cast<int32_t>(range.getStart()));
    parts[{range, axis}] = builder.createOrFold<arith::AddIOp>(op->getLoc(), positions,
                                                               arith::ConstantOp::create(builder, op->getLoc(), start));
    return nullptr;
  }
  Operation *copy = builder.clone(*op);
  for (OpOperand &use : copy->getOpOperands())
    if (std::optional<unsigned> from = sourceAxis(op, use.get(), axis))
      use.set(parts.at({use.get(), *from}));
  if (op->getNumResults() != 0)
    reshapeResults(copy, typeOfPart(op->getResultTypes().front(), axis).getShape());
  for (auto [whole, part] : llvm::zip_equal(op->getResults(), copy->getResults()))
    parts[{whole, axis}] = part;
  return copy;
}

Value Subtiles::of(Value tile, unsigned axis) {
  SmallVector<Key> pending{{tile, axis}};
  while (!pending.empty()) {
    auto [whole, along] = pending.back();
    if (Value given = known && !parts.contains(pending.back()) ? known(whole) : Value())
      parts[pending.back()] = given;
    if (parts.contains(pending.back())) {
      pending.pop_back();
      continue;
    }
    Operation *op = whole.getDefiningOp();
    size_t before = pending.size();
    for (Value operand : op->getOperands())
      if (std::optional<unsigned> from = sourceAxis(op, operand, along); from && !parts.contains({operand, *from}))
        pending.emplace_back(operand, *from);
    if (pending.size() == before)
      clone(op, along);
  }
  return parts.at({tile, axis});
}

Operation *Subtiles::repeat(Operation *op, unsigned axis) {
  for (Value operand : op->getOperands())
    if (std::optional<unsigned> from = sourceAxis(op, operand, axis))
      of(operand, *from);
  return clone(op, axis);
}

} // namespace prong
