#include "core/ir/PortableMath.h"
#include "core/pipeline/Steps.h"
#include "core/pipeline/TileBuilder.h"
#include "sdk/codegen/analysis/IndexTiles.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

Type withoutIndex(Type type) {
  if (!tt::isScalarOrTileOf(type, [](Type element) { return element.isIndex(); }))
    return type;
  return tt::withElementType(type, IntegerType::get(type.getContext(), 64));
}

void removeIndexTypes(Operation *op) {
  for (Value result : op->getResults())
    result.setType(withoutIndex(result.getType()));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        argument.setType(withoutIndex(argument.getType()));

  if (auto function = dyn_cast<tt::FuncOp>(op)) {
    function.setType(FunctionType::get(op->getContext(), llvm::map_to_vector(function.getArgumentTypes(), withoutIndex),
                                       llvm::map_to_vector(function.getResultTypes(), withoutIndex)));
  } else if (auto constant = dyn_cast<arith::ConstantOp>(op);
             constant && constant.getValue().getType() != constant.getType()) {
    if (auto scalar = dyn_cast<IntegerAttr>(constant.getValue()))
      constant.setValueAttr(IntegerAttr::get(constant.getType(), scalar.getValue()));
    else if (auto tile = dyn_cast<DenseElementsAttr>(constant.getValue()))
      constant.setValueAttr(tile.bitcast(getElementTypeOrSelf(constant.getType())));
  }
}

bool isValue(Type type) { return tt::isScalarOrTileOf(type, tt::isElementType); }

void replaceIndexCast(Operation *op) {
  const Value source = op->getOperand(0);
  const Type type = op->getResultTypes().front();
  if (!isValue(source.getType()) || !isValue(type))
    return;
  TileBuilder builder(op);
  const unsigned width = tt::getElementBitWidth(type);
  if (isa<arith::IndexCastUIOp>(op) && width > tt::getElementBitWidth(source.getType()))
    replace(op, builder.make<arith::ExtUIOp>(type, source).getResult());
  else
    replace(op, symbolic::buildResize(builder, source, width));
}

/// arith converts only between the wider floats, and only to the nearest.
void replaceFloatCast(Operation *op, std::optional<tt::RoundingMode> rounding) {
  const Value source = op->getOperand(0);
  const Type type = op->getResultTypes().front();
  if (!isValue(source.getType()) || !isValue(type))
    return;
  if (rounding != tt::RoundingMode::RTZ && tt::getElementBitWidth(source.getType()) > 8 &&
      tt::getElementBitWidth(type) > 8)
    return;
  const auto mode = rounding ? tt::RoundingModeAttr::get(op->getContext(), *rounding) : nullptr;
  replace(op, TileBuilder(op).make<tt::FpToFpOp>(type, source, mode).getResult());
}

void replaceTruncation(arith::TruncFOp op) {
  if (op.getRoundingmode() == arith::RoundingMode::to_nearest_even)
    op.setRoundingmode(std::nullopt);
  if (!op.getRoundingmode())
    replaceFloatCast(op, tt::RoundingMode::RTNE);
  else if (op.getRoundingmode() == arith::RoundingMode::toward_zero)
    replaceFloatCast(op, tt::RoundingMode::RTZ);
}

void namePortably(tt::ExternElementwiseOp op) {
  const MathFunction *function = findVendorMathFunction(op.getSymbol());
  if (!function || op.getSrcs().empty())
    return;
  // Some of AMD's functions take f16, and are then computed in f32.
  TileBuilder builder(op);
  auto widen = [&](Type type) {
    return getElementTypeOrSelf(type).isF16() ? tt::withElementType(type, builder.getF32Type()) : type;
  };
  const Type type = widen(op.getType());
  if (!function->accepts(llvm::map_to_vector(op.getOperandTypes(), widen), type))
    return;
  SmallVector<Value> operands(op.getSrcs());
  for (Value &operand : operands)
    if (widen(operand.getType()) != operand.getType())
      operand = builder.make<arith::ExtFOp>(widen(operand.getType()), operand);
  Value result =
      builder.make<tt::ExternElementwiseOp>(type, operands, tt::kPortableLibrary, "", function->name, /*pure=*/true);
  if (type != op.getType())
    result = builder.make<arith::TruncFOp>(op.getType(), result);
  replace(op, result);
}

void normalizeOp(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([](ub::PoisonOp poison) {
        const Type type = poison.getType();
        if (isValue(type) || tt::isBlockPointerType(type) || isa<tt::TensorDescType>(type))
          replace(poison, TileBuilder(poison).makeZero(type));
      })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>(replaceIndexCast)
      .Case([](arith::BitcastOp cast) {
        if (isValue(cast.getType()) && isValue(cast.getIn().getType()))
          replace(cast, TileBuilder(cast).make<tt::BitcastOp>(cast.getType(), cast.getIn()).getResult());
      })
      .Case([](arith::ExtFOp extension) { replaceFloatCast(extension, std::nullopt); })
      .Case<arith::TruncFOp>(replaceTruncation)
      .Case([](arith::SelectOp select) {
        if (isValue(select.getType()) && select.getCondition().getType().isInteger())
          select.getConditionMutable().assign(TileBuilder(select).splatLike(select.getType(), select.getCondition()));
      })
      .Case<tt::ExternElementwiseOp>(namePortably);
}

} // namespace

LogicalResult normalize(ModuleOp module) {
  module.walk(removeIndexTypes);
  module.walk(normalizeOp);
  return success();
}

} // namespace prong::pipeline
