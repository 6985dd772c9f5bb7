#include "sdk/codegen/simt/rewrite/Interleaving.h"

#include "sdk/codegen/analysis/AffineForms.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Phases.h"
#include "sdk/codegen/layout/VectorWidth.h"

using namespace mlir;

namespace prong {
namespace {

struct Group {
  /// By address.
  SmallVector<Operation *> members;
  VectorWidth width;
};

/// The operands and attributes that the members of a group have in common.
bool isAlike(Operation *a, Operation *b) {
  unsigned own = isa<tt::StoreOp>(a) ? 2 : 1;
  return a->getName() == b->getName() && a->getOperand(0).getType() == b->getOperand(0).getType() &&
         a->getAttrDictionary() == b->getAttrDictionary() &&
         llvm::equal(a->getOperands().drop_front(own), b->getOperands().drop_front(own));
}

/// The `stride` accesses from `first` on that fill each other's gaps, or none.
SmallVector<Operation *> findMembers(Operation *first, int64_t stride, AffineForms &forms) {
  std::map<int64_t, Operation *> byOffset{{0, first}};
  for (Operation *op = first->getNextNode(); op && std::ssize(byOffset) < stride; op = op->getNextNode()) {
    std::optional<ConstantDifference> offset =
        isAlike(first, op) ? forms.difference(first->getOperand(0), op->getOperand(0)) : std::nullopt;
    if (offset && !offset->guard && offset->amount > -stride && offset->amount < stride &&
        byOffset.emplace(offset->amount, op).second)
      continue;
    Effects effects = effectsOf(op);
    if (effects.writes || effects.orders || effects.reports || (effects.reads && isa<tt::StoreOp>(first)))
      break;
  }
  if (std::ssize(byOffset) != stride || byOffset.rbegin()->first - byOffset.begin()->first != stride - 1)
    return {};
  return llvm::to_vector(llvm::make_second_range(byOffset));
}

SmallVector<int64_t> withLastAxisScaled(Value tile, int64_t times, int64_t divisor) {
  SmallVector<int64_t> shape(tt::getShape(tile.getType()));
  shape.back() = shape.back() * times / divisor;
  return shape;
}

/// Element i of tile j becomes element i * n + j of the last axis.
Value interleave(ImplicitLocOpBuilder &builder, SmallVector<Value> tiles) {
  while (tiles.size() > 1) {
    size_t half = tiles.size() / 2;
    for (size_t low = 0; low < half; ++low)
      tiles[low] = tt::ReshapeOp::create(builder, withLastAxisScaled(tiles[low], 2, 1),
                                         tt::JoinOp::create(builder, tiles[low], tiles[low + half]));
    tiles.truncate(half);
  }
  return tiles.front();
}

SmallVector<Value> deinterleave(ImplicitLocOpBuilder &builder, Value tile, size_t count) {
  SmallVector<Value> tiles{tile};
  while (tiles.size() < count) {
    for (size_t low : llvm::seq(tiles.size())) {
      SmallVector<int64_t> pairs = withLastAxisScaled(tiles[low], 1, 2);
      pairs.push_back(2);
      auto split = tt::SplitOp::create(builder, tt::ReshapeOp::create(builder, pairs, tiles[low]));
      tiles[low] = split.getOutLHS();
      tiles.push_back(split.getOutRHS());
    }
  }
  return tiles;
}

/// Loads meet at the first of them, and stores at the last.
void merge(const Group &group) {
  bool isLoad = isa<tt::LoadOp>(group.members.front());
  const auto *anchor = llvm::min_element(group.members, [&](Operation *a, Operation *b) {
    return isLoad ? a->isBeforeInBlock(b) : b->isBeforeInBlock(a);
  });
  ImplicitLocOpBuilder builder((*anchor)->getLoc(), *anchor);
  Value pointers = (*anchor)->getOperand(0);
  auto offsets = cast<ShapedType>(tt::withElementType(pointers.getType(), builder.getI32Type()));

  SmallVector<Value> operands;
  for (unsigned operand = 0; operand < (*anchor)->getNumOperands(); ++operand)
    operands.push_back(interleave(builder, llvm::map_to_vector(group.members, [&](Operation *const &member) -> Value {
                                    if (operand != 0)
                                      return member->getOperand(operand);
                                    auto offset =
                                        DenseElementsAttr::get(offsets, static_cast<int32_t>(&member - anchor));
                                    return builder.createOrFold<tt::AddPtrOp>(
                                        pointers.getType(), pointers, arith::ConstantOp::create(builder, offset));
                                  })));
  Operation *merged = builder.clone(**anchor);
  merged->setOperands(operands);
  group.width.attachTo(merged);
  if (isLoad) {
    merged->getResult(0).setType(tt::getLoadedType(operands.front().getType()));
    for (auto [member, tile] :
         llvm::zip_equal(group.members, deinterleave(builder, merged->getResult(0), group.members.size())))
      member->getResult(0).replaceAllUsesWith(tile);
  }
  for (Operation *member : group.members)
    member->erase();
}

} // namespace

void mergeInterleavedAccesses(tt::FuncOp kernel) {
  TileFacts facts(kernel);
  std::optional<AffineForms> forms;
  std::optional<TileFacts> sure;
  SmallVector<Group> groups;
  llvm::SmallPtrSet<Operation *, 8> taken;
  kernel.walk([&](Operation *op) {
    if (!isa<tt::LoadOp, tt::StoreOp>(op) || !isTileAccess(op) || effectsOf(op).orders || taken.contains(op))
      return;
    Type type = op->getOperand(0).getType();
    int64_t stride = facts.step(op->getOperand(0), tt::getShape(type).size() - 1).value_or(0);
    if ((stride != 2 && stride != 4 && stride != 8) || std::ssize(tt::getShape(type)) >= tt::kMaxRank ||
        llvm::product_of(tt::getShape(type)) * stride > tt::kMaxTileElements)
      return;
    SmallVector<Operation *> members = findMembers(op, stride, forms ? *forms : forms.emplace(kernel));
    if (members.empty() || llvm::any_of(members, [&](Operation *member) { return taken.contains(member); }))
      return;
    if (isa<tt::StoreOp>(op) &&
        findPhaseConditions(members.front()->getOperand(0), stride, facts) != SmallVector<Value>())
      return;
    taken.insert_range(members);
    if (!sure)
      sure.emplace(kernel, Premises{.hints = false});
    groups.push_back({members, VectorWidth::ofInterleaved(members.front(), stride, facts, *sure)});
  });
  for (const Group &group : groups)
    merge(group);
}

} // namespace prong
