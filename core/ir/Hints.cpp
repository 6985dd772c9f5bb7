#include "core/ir/Hints.h"

#include "core/ir/Ops.h"

using namespace mlir;

namespace prong::tt {

static bool isPositive(const APInt &value) { return value.isStrictlyPositive() && value.getActiveBits() <= 32; }

bool isHint(StringRef name) { return name == kDivisibility || name == kContiguity || name == kConstancy; }

bool hasHints(Operation *op) {
  return llvm::any_of(op->getRawDictionaryAttrs(), [](NamedAttribute entry) { return isHint(entry.getName()); });
}

void dropHints(Operation *op) {
  for (const StringRef hint : {kDivisibility, kContiguity, kConstancy})
    op->removeDiscardableAttr(hint);
}

bool isUsableHint(Operation *op, Attribute value) {
  auto values = dyn_cast<DenseIntElementsAttr>(value);
  return values && op->getNumResults() == 1 &&
         std::cmp_equal(values.size(), std::max<size_t>(1, getShape(op->getResultTypes()[0]).size())) &&
         llvm::all_of(values, isPositive);
}

bool isUsableArgumentHint(Attribute value) {
  auto number = dyn_cast<IntegerAttr>(value);
  return number && number.getType().isSignlessInteger() && isPositive(number.getValue());
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (!isHint(attribute.getName()) || isUsableHint(op, attribute.getValue()))
    return success();
  return op->emitOpError() << "needs one result, and a positive value for each of its axes, for the hint "
                           << attribute.getName();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  if ((!isHint(attribute.getName()) && attribute.getName() != kPointerRange) ||
      isUsableArgumentHint(attribute.getValue()))
    return success();
  return op->emitOpError() << "needs a positive integer for " << attribute.getName() << " on argument " << index
                           << ", not " << attribute.getValue();
}

} // namespace prong::tt
