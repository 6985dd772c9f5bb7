#include "sdk/codegen/analysis/Phases.h"

#include "sdk/codegen/analysis/DataFlow.h"

using namespace mlir;

namespace prong {

static bool isUniform(Value value, const TileFacts &facts) {
  return llvm::all_of(llvm::enumerate(tt::getShape(value.getType())),
                      [&](auto axis) { return facts.constancy(value, axis.index()) == axis.value(); });
}

/// The scalar that one side of a product repeats, or null.
static Value uniformFactor(arith::MulIOp product) {
  for (Value factor : product->getOperands())
    if (auto splat = factor.getDefiningOp<tt::SplatOp>())
      return splat.getSrc();
  return {};
}

std::optional<SmallVector<Value>> findPhaseConditions(Value pointers, int64_t period, const TileFacts &facts) {
  llvm::SetVector<Value> terms, conditions;
  terms.insert(pointers);
  for (size_t next = 0; next < terms.size(); ++next) {
    Value term = terms[next];
    int64_t unit = holdsPointers(term) ? pointeeBytes(term.getType()) : 1;
    if (isUniform(term, facts) || facts.divisibility(term, 0, 1) >= period * unit)
      continue;
    Operation *op = term.getDefiningOp();
    // A sum keeps its remainder when it wraps, unless its type is narrower than the period.
    if (!op || tt::getElementBitWidth(term.getType()) < 8)
      return std::nullopt;
    if (Value factor = isa<arith::MulIOp>(op) ? uniformFactor(cast<arith::MulIOp>(op)) : Value())
      conditions.insert(factor);
    else if (mapAxes(op) || isa<tt::AddPtrOp, tt::ReshapeOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
                                arith::ExtSIOp, arith::ExtUIOp>(op))
      terms.insert_range(op->getOperands());
    else
      return std::nullopt;
  }
  return SmallVector<Value>(conditions.getArrayRef());
}

} // namespace prong
