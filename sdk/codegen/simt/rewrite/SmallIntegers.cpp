#include "sdk/codegen/simt/rewrite/SmallIntegers.h"

#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/TileFacts.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace prong {
namespace {

/// Integers that are `least + ((word & mask) ^ flipped)`.
struct Field {
  Value word;
  int64_t mask, flipped, least;
};

Field fieldOf(Value integers, bool isSigned, const TileFacts &facts) {
  Range range = isSigned ? facts.range(integers) : facts.range(integers).zeroExtend(64);
  Operation *source = integers.getDefiningOp();
  int64_t added = 0;
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(source) && getConstantIntValue(source->getOperand(1))) {
    added = static_cast<int16_t>(*getConstantIntValue(source->getOperand(1))) * (isa<arith::SubIOp>(source) ? -1 : 1);
    source = source->getOperand(0).getDefiningOp();
  }
  int64_t mask = isa_and_nonnull<arith::AndIOp>(source) ? getConstantIntValue(source->getOperand(1)).value_or(-1) : -1;
  if (llvm::isUInt<16>(mask) && range.min == added && range.max == added + mask)
    return {source->getOperand(0), mask, 0, added};
  if (!llvm::isInt<16>(range.min) || !llvm::isInt<16>(range.max) || (!isSigned && !range.isNonNegative()))
    return {integers, INT64_MAX, 0, 0};
  // Flipping the sign bit adds half of the range.
  auto bound = static_cast<int64_t>(llvm::NextPowerOf2(std::max(range.max, ~range.min)));
  return range.isNonNegative() ? Field{integers, bound - 1, 0, 0} : Field{integers, 2 * bound - 1, bound, -bound};
}

void convert(Operation *op, const TileFacts &facts) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  auto element = cast<FloatType>(type.getElementType());
  int64_t one = int64_t{1} << (element.getFPMantissaWidth() - 1); // the first number whose last bit is worth 1
  Field field = fieldOf(op->getOperand(0), isa<arith::SIToFPOp>(op), facts);
  if (field.mask >= one || field.least < -one || field.least > one)
    return;

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  ShapedType halves = type.clone(builder.getI16Type());
  auto bits = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(builder, DenseElementsAttr::get(halves, static_cast<int16_t>(value)));
  };
  auto number = [&](int64_t value) { return builder.getFloatAttr(element, static_cast<double>(value)); };
  auto magic = static_cast<int64_t>(number(one).getValue().bitcastToAPInt().getZExtValue());
  Value half = integerWidth(field.word.getType()) < 16 ? arith::ExtUIOp::create(builder, halves, field.word)
                                                       : symbolic::buildResize(builder, field.word, 16);
  Value biased = arith::XOrIOp::create(builder, arith::AndIOp::create(builder, half, bits(field.mask)),
                                       bits(magic | field.flipped));
  Value bias = arith::ConstantOp::create(builder, DenseElementsAttr::get(type, number(one - field.least)));
  op->replaceAllUsesWith(arith::SubFOp::create(builder, tt::BitcastOp::create(builder, type, biased), bias));
}

} // namespace

void convertSmallIntegers(tt::FuncOp kernel) {
  SmallVector<Operation *> conversions;
  kernel.walk([&](Operation *op) {
    auto type = isa<arith::SIToFPOp, arith::UIToFPOp>(op) ? dyn_cast<ShapedType>(op->getResult(0).getType()) : nullptr;
    if (type && type.getElementTypeBitWidth() == 16)
      conversions.push_back(op);
  });
  if (conversions.empty())
    return;
  TileFacts facts(kernel, {.hints = false});
  for (Operation *op : conversions)
    convert(op, facts);
}

} // namespace prong
