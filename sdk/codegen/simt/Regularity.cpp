#include "sdk/codegen/simt/Regularity.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/layout/Views.h"

using namespace mlir;

namespace prong {

constexpr StringLiteral kRepeats = "ttg.repeats_over", kPairs = "ttg.pairs_over", kDistances = "ttg.distances";
/// Small enough that no sum of distances overflows.
constexpr int64_t kLongestStep = INT32_MAX;

static void markRepeats(Operation *op, const TileFacts &facts) {
  ArrayRef<int64_t> shape = tt::getShape(op->getResult(0).getType());
  BitVector32 bits = 0;
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    bits |= (facts.constancy(op->getResult(0), axis) - 1) << IndexBits(shape).shift(axis);
  if (bits != 0)
    op->setAttr(kRepeats, Builder(op).getI32IntegerAttr(bits));
}

/// Zero stands for a distance that is not known.
static void markDistances(Operation *access, const TileFacts &facts) {
  Value pointers = access->getOperand(0);
  ArrayRef<int64_t> shape = tt::getShape(pointers.getType());
  IndexBits bits(shape);
  SmallVector<int64_t> distances(bits.total());
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    int64_t step = facts.step(pointers, axis).value_or(0);
    step = llvm::AbsoluteValue(step) <= kLongestStep ? step : 0;
    for (unsigned bit = 0; bit < bits.width(axis); ++bit)
      distances[bits.shift(axis) + bit] = (int64_t{2} << bit <= facts.contiguity(pointers, axis) ? 1 : step) *
                                          (pointeeBytes(pointers.getType()) << bit);
  }
  access->setAttr(kDistances, Builder(access).getDenseI64ArrayAttr(distances));
}

void markRegularity(tt::FuncOp kernel, const TileFacts &facts) {
  using namespace mlir::arith;

  kernel.walk([&](Operation *op) {
    if (isa<CmpIOp, DivSIOp, DivUIOp, ShRSIOp, ShRUIOp>(op))
      markRepeats(op, facts);
    else if (isTileAccess(op))
      markDistances(op, facts);
  });
}

static void markPairs(Value factor, const LinearLayout &layout) {
  SmallVector<std::pair<Value, LinearLayout>> pending{{factor, {.registers = {layout.registers.front()}}}};
  while (!pending.empty()) {
    auto [tile, pair] = pending.pop_back_val();
    Operation *op = tile.getDefiningOp();
    if (!op || op->hasAttr(kPairs) || !(op->hasTrait<OpTrait::Elementwise>() || isa<tt::TransOp>(op)))
      continue;
    op->setAttr(kPairs, Builder(op).getI32IntegerAttr(pair.registers.front()));
    for (Value operand : op->getOperands())
      pending.emplace_back(operand, layoutOfSources(op, pair));
  }
}

void markPairs(const MatrixPlans &plans) {
  for (const auto &[dot, plan] : plans) {
    if (plan.aInRegisters && !plan.a.registers.empty())
      markPairs(dot->getOperand(0), plan.a);
    if (plan.bInRegisters && !plan.b.registers.empty())
      markPairs(dot->getOperand(1), plan.b);
  }
}

unsigned repeatingRegisters(Operation *op, const LinearLayout &layout) {
  unsigned bits = 0;
  if (auto repeats = op->getAttrOfType<IntegerAttr>(kRepeats))
    for (auto [bit, basis] : llvm::enumerate(layout.registers))
      bits |= (basis & ~repeats.getInt()) == 0 ? 1U << bit : 0;
  return bits;
}

unsigned partnerRegister(Operation *op, const LinearLayout &layout) {
  auto pairs = op->getAttrOfType<IntegerAttr>(kPairs);
  const BitVector32 *found = llvm::find(layout.registers, pairs ? pairs.getInt() : 0);
  return found == layout.registers.end() ? 1 : 1U << (found - layout.registers.begin());
}

SmallVector<std::optional<int64_t>> registerDistances(Operation *access, const LinearLayout &layout) {
  auto distances = access->getAttrOfType<DenseI64ArrayAttr>(kDistances);
  if (!distances || !layout.isPermutation())
    return {};
  return llvm::map_to_vector(layout.registers, [&](BitVector32 basis) {
    int64_t distance = distances[std::countr_zero(basis)];
    return distance != 0 ? std::optional(distance) : std::nullopt;
  });
}

} // namespace prong
