#include "sdk/codegen/analysis/IndexTiles.h"

#include "sdk/codegen/analysis/Range.h"

using namespace mlir;

namespace prong::symbolic {

bool isIndexTile(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && !type.getEncoding() && integerWidth(type);
}

bool isPointerTile(Value value) { return isa<RankedTensorType>(value.getType()) && holdsPointers(value); }

bool hasSmallStorage(Value pointer) {
  auto argument = dyn_cast<BlockArgument>(pointer);
  auto kernel = argument ? dyn_cast<tt::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  auto bits = kernel ? kernel.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), tt::kPointerRange) : nullptr;
  return bits && bits.getInt() >= 1 && bits.getInt() <= 32;
}

bool isLinear(Value tile, const StandIns &standIns) {
  llvm::SetVector<Value> sources;
  sources.insert(tile);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (Value other = standIns.lookup(op)) {
      sources.insert(other);
      continue;
    }
    if (!isa_and_nonnull<tt::MakeRangeOp, tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::TransOp, tt::AddPtrOp,
                         tt::BitcastOp, arith::ConstantOp, arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
                         arith::ExtSIOp, arith::ExtUIOp>(op))
      return false;
    sources.insert_range(llvm::make_filter_range(op->getOperands(), isIndexTile));
  }
  return true;
}

RankedTensorType getOffsetType(Type tile) {
  return cast<RankedTensorType>(tile).clone(IntegerType::get(tile.getContext(), integerWidth(tile)));
}

Value buildSplat(ImplicitLocOpBuilder &builder, Type like, Value scalar) {
  return tt::SplatOp::create(builder, tt::withElementType(like, scalar.getType()), scalar);
}

Value buildResize(ImplicitLocOpBuilder &builder, Value tile, unsigned width) {
  Type type = tt::withElementType(tile.getType(), builder.getIntegerType(width));
  if (integerWidth(tile.getType()) > width)
    return arith::TruncIOp::create(builder, type, tile);
  return type == tile.getType() ? tile : arith::ExtSIOp::create(builder, type, tile);
}

Value buildView(OpBuilder &builder, Operation *view, Value tile) {
  Operation *copy = builder.clone(*view);
  copy->setOperand(0, tile);
  Value result = copy->getResult(0);
  result.setType(tt::withElementType(result.getType(), getElementTypeOrSelf(tile)));
  return result;
}

Value buildAdd(ImplicitLocOpBuilder &builder, Value tile, Value offsets) {
  if (holdsPointers(tile))
    return tt::AddPtrOp::create(builder, tile.getType(), tile, offsets);
  return arith::AddIOp::create(builder, tile, offsets);
}

SmallVector<Sum, 2> readAsSums(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<tt::AddPtrOp, arith::AddIOp, arith::SubIOp>(op))
    return {};
  SmallVector<Sum, 2> sums = {{op->getOperand(0), op->getOperand(1), isa<arith::SubIOp>(op) ? -1 : 1}};
  if (isa<arith::AddIOp>(op))
    sums.push_back({op->getOperand(1), op->getOperand(0), 1});
  return sums;
}

Value buildIndex(ImplicitLocOpBuilder &builder, RankedTensorType type, unsigned axis) {
  Value index = tt::MakeRangeOp::create(builder, 0, static_cast<int32_t>(type.getDimSize(axis)));
  index = buildResize(builder, index, type.getElementTypeBitWidth());
  for (unsigned other = 0; other < type.getRank(); ++other)
    if (other != axis)
      index = tt::ExpandDimsOp::create(builder, index, other);
  return index.getType() == type ? index : tt::BroadcastOp::create(builder, type, index);
}

} // namespace prong::symbolic
