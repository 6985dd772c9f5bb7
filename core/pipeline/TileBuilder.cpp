#include "core/pipeline/TileBuilder.h"

using namespace mlir;

namespace prong::pipeline {

static Value makeConstant(TileBuilder &builder, Type type, TypedAttr element) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return builder.make<arith::ConstantOp>(tile ? DenseElementsAttr::get(tile, element) : element);
}

Value TileBuilder::makeInteger(Type type, int64_t value) {
  const APInt bits(tt::getElementBitWidth(type), value, /*isSigned=*/false, /*implicitTrunc=*/true);
  return makeConstant(*this, type, getIntegerAttr(getElementTypeOrSelf(type), bits));
}

Value TileBuilder::makeFloat(Type type, double value) {
  return makeConstant(*this, type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value TileBuilder::makeZero(Type type) {
  auto descriptor = dyn_cast<tt::TensorDescType>(type);
  if (descriptor || tt::isBlockPointerType(type)) {
    const Type block = descriptor ? descriptor.getTileType() : tt::getLoadedType(type);
    const size_t rank = tt::getShape(block).size();
    const Value base = makeZero(tt::PointerType::get(getElementTypeOrSelf(block)));
    const SmallVector<Value> narrow(rank, makeZero(getI32Type()));
    const SmallVector<Value> wide(rank, makeZero(getI64Type()));
    if (descriptor)
      return make<tt::MakeTensorDescOp>(type, base, narrow, wide);
    return make<tt::MakeTensorPtrOp>(type, base, wide, wide, narrow, SmallVector<int32_t>(rank));
  }
  if (isa<tt::PointerType>(getElementTypeOrSelf(type)))
    return make<tt::IntToPtrOp>(type, makeZero(tt::withElementType(type, getI64Type())));
  return make<arith::ConstantOp>(getZeroAttr(type));
}

Value TileBuilder::splatLike(Type like, Value scalar) {
  if (!isa<RankedTensorType>(like))
    return scalar;
  return make<tt::SplatOp>(tt::withElementType(like, scalar.getType()), scalar);
}

Value TileBuilder::any(Value mask) {
  auto tile = dyn_cast<RankedTensorType>(mask.getType());
  if (!tile)
    return mask;
  const Value flat = make<tt::ReshapeOp>(ArrayRef(tile.getNumElements()), mask);
  auto reduce = make<tt::ReduceOp>(flat, 0U);
  const InsertionGuard guard(*this);
  Block *body = createBlock(&reduce.getCombineOp(), {}, {getI1Type(), getI1Type()}, {getLoc(), getLoc()});
  make<tt::ReduceReturnOp>(make<arith::OrIOp>(body->getArgument(0), body->getArgument(1)).getResult());
  return reduce->getResult(0);
}

Value TileBuilder::both(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return make<arith::AndIOp>(lhs, rhs);
}

ValueRange TileBuilder::makeLoop(ValueRange state, function_ref<SmallVector<Value>(ValueRange)> step) {
  auto loop = make<scf::WhileOp>(state.getTypes(), state);
  const InsertionGuard guard(*this);
  const SmallVector<Location> locations(state.size(), getLoc());
  const ValueRange tested = createBlock(&loop.getBefore(), {}, state.getTypes(), locations)->getArguments();
  make<scf::ConditionOp>(any(tested.front()), tested);
  make<scf::YieldOp>(step(createBlock(&loop.getAfter(), {}, state.getTypes(), locations)->getArguments()));
  return loop.getResults();
}

void replace(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

} // namespace prong::pipeline
