#include "sdk/codegen/simt/matrix/SharedFactors.h"

#include "core/ir/Encoding.h"
#include "sdk/codegen/layout/Views.h"
#include "sdk/codegen/scalar/ScalarEmitter.h"

using namespace mlir;

namespace prong {

bool isRearrangement(Operation *op) { return isa_and_nonnull<tt::TransOp, ttg::ConvertLayoutOp>(op); }

/// Of two axes, the one along which threads can write the longer runs, or else along which lanes are neighbours.
static bool isDenser(RankedTensorType type, unsigned axis, unsigned than) {
  LinearLayout layout = *getLayout(type);
  IndexBits bits(type.getShape());
  auto density = [&](unsigned candidate) {
    unsigned limit =
        std::min<int64_t>(type.getDimSize(candidate), kWidestAccessBytes / ScalarEmitter::storageBytes(type));
    return std::pair(Runs(layout, bits.shift(candidate), limit).length(),
                     (layout.lanes.front() & bits.mask(candidate)) != 0);
  };
  return density(axis) > density(than);
}

void SharedFactors::house(OpOperand &factor, const MatrixInstruction &instruction, const Boxes &boxes) {
  Value tile = factor.get();
  unsigned rank = tt::getShape(tile.getType()).size();
  unsigned kAxis = rank - 1 - factor.getOperandNumber(), otherAxis = rank - 2 + factor.getOperandNumber();
  LinearLayout toTile = identityLayout(tile);
  for (; isRearrangement(tile.getDefiningOp()); tile = tile.getDefiningOp()->getOperand(0)) {
    toTile = layoutOfSources(tile.getDefiningOp(), toTile);
    if (auto trans = tile.getDefiningOp<tt::TransOp>())
      std::tie(kAxis, otherAxis) = std::pair(trans.getOrder()[kAxis], trans.getOrder()[otherAxis]);
  }

  auto type = cast<RankedTensorType>(tile.getType());
  auto box = boxes.find(tile.getDefiningOp());
  bool liesAlongK = box != boxes.end() ? box->second.columnAxis == kAxis : !isDenser(type, otherAxis, kAxis);
  bool alongK = (instruction.sharedAlongKOnly && factor.getOperandNumber() == 1) || liesAlongK;
  bool isDirect = instruction.readsShared && (alongK || !instruction.sharedAlongKOnly);
  auto [rowAxis, columnAxis] = alongK ? std::pair(otherAxis, kAxis) : std::pair(kAxis, otherAxis);
  Operation *user = tile.getParentBlock()->findAncestorOpInBlock(*factor.getOwner());
  auto home = llvm::find_if(homes, [&](const Home &home) {
    return home.tile == tile && home.rowAxis == rowAxis && home.columnAxis == columnAxis;
  });
  if (home == homes.end()) {
    unsigned bytes = ScalarEmitter::storageBytes(type);
    home = homes.insert(home, {tile, rowAxis, columnAxis,
                               SharedLayout::swizzledRows(type.getShape(), rowAxis, columnAxis, bytes),
                               static_cast<uint64_t>(bytes * type.getNumElements()), user});
  }
  home->last = user;
  if (isDirect)
    home->directReader = &instruction;
  views[&factor] = {
      static_cast<unsigned>(home - homes.begin()), {home->layout.place(toTile).registers}, alongK, isDirect};
}

SharedFactors::SharedFactors(const MatrixPlans &plans, const Boxes &boxes, bool frugal) {
  for (const auto &[op, plan] : plans) {
    if (frugal && !plan.instruction->readsShared)
      continue;
    if (!plan.aInRegisters)
      house(op->getOpOperand(0), *plan.instruction, boxes);
    if (!plan.bInRegisters)
      house(op->getOpOperand(1), *plan.instruction, boxes);
  }
}

const FactorView *SharedFactors::viewOf(OpOperand &factor) const {
  auto found = views.find(&factor);
  return found == views.end() ? nullptr : &found->second;
}

bool SharedFactors::isOnlyViewed(Value tile) const {
  SmallVector<Value> pending{tile};
  while (!pending.empty()) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      if (isRearrangement(use.getOwner()))
        pending.push_back(use.getOwner()->getResult(0));
      else if (!views.contains(&use))
        return false;
    }
  }
  return true;
}

} // namespace prong
