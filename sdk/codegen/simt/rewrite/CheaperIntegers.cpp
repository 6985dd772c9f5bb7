#include "sdk/codegen/simt/rewrite/CheaperIntegers.h"

using namespace mlir;

namespace prong {
namespace {

struct Change {
  Operation *op;
  bool dropsSign, narrows;
};

Type withWords(Type type) {
  Type word = IntegerType::get(type.getContext(), 32);
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.clone(word) : word;
}

void make(const Change &change) {
  Operation *op = change.op;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Type type = op->getResult(0).getType();
  bool widensResult = change.narrows && !isa<arith::CmpIOp>(op);
  StringRef name = !change.dropsSign         ? op->getName().getStringRef()
                   : isa<arith::DivSIOp>(op) ? arith::DivUIOp::getOperationName()
                                             : arith::RemUIOp::getOperationName();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
    return change.narrows ? arith::TruncIOp::create(builder, withWords(operand.getType()), operand) : operand;
  });
  Value result = builder
                     .create(op->getLoc(), builder.getStringAttr(name), operands, widensResult ? withWords(type) : type,
                             op->getAttrs())
                     ->getResult(0);
  op->getResult(0).replaceAllUsesWith(widensResult ? arith::ExtUIOp::create(builder, type, result) : result);
}

} // namespace

void cheapenIntegers(tt::FuncOp kernel, const TileFacts &facts) {
  SmallVector<Change> changes;
  kernel.walk([&](Operation *op) {
    bool divides = isa<arith::DivSIOp, arith::RemSIOp>(op);
    if (!divides && !isa<arith::CmpIOp>(op))
      return;
    Range left = facts.range(op->getOperand(0), op), right = facts.range(op->getOperand(1), op);
    bool dropsSign = divides && left.isNonNegative() && right.isNonNegative();
    bool narrows =
        integerWidth(op->getOperand(0).getType()) == 64 && left.fits(32) && right.fits(32) && dropsSign == divides;
    if (dropsSign || narrows)
      changes.push_back({op, dropsSign, narrows});
  });
  llvm::for_each(changes, make);
}

} // namespace prong
