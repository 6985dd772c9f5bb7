#include "sdk/codegen/loops/Rewrites.h"

#include "sdk/codegen/analysis/AffineForms.h"
#include "sdk/codegen/analysis/CarryOffsets.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Phases.h"
#include "sdk/codegen/loops/Position.h"
#include "sdk/codegen/loops/Schedule.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace prong::loops {
namespace {

void replace(Operation *op, Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

void expandCat(tt::CatOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value pairs = tt::JoinOp::create(builder, op.getLhs(), op.getRhs());
  auto order = llvm::to_vector(llvm::seq<int32_t>(shapeOf(pairs).size()));
  std::rotate(order.begin(), order.end() - 1, order.end());
  replace(op, tt::ReshapeOp::create(builder, shapeOf(op), tt::TransOp::create(builder, pairs, order)));
}

/// Widens right after the definition, so that a factor from outside a loop is widened only once. A transposition
/// stays last, since the dot can do it on the way.
Value widenFactor(Value tile, Type element, Location location) {
  Type type = tt::withElementType(tile.getType(), element);
  if (type == tile.getType())
    return tile;
  ImplicitLocOpBuilder builder(location, tile.getContext());
  builder.setInsertionPointAfterValue(tile);
  if (auto trans = tile.getDefiningOp<tt::TransOp>())
    return tt::TransOp::create(builder, widenFactor(trans.getSrc(), element, location), trans.getOrder());
  if (isa<IntegerType>(element))
    return arith::ExtSIOp::create(builder, type, tile);
  return tt::FpToFpOp::create(builder, type, tile, tt::RoundingModeAttr());
}

/// The narrow type in which the machine multiplies the factors into a 32-bit sum, or null.
Type narrowFactorType(tt::DotOp op, const VectorMachine &machine) {
  Builder builder(op);
  Type type = op.getA().getType().getElementType();
  unsigned bits = type.getIntOrFloatBitWidth();
  int64_t depth = shapeOf(op.getA()).back();
  if (depth % 2 != 0 || bits > 16)
    return nullptr;
  if (type.isInteger())
    return builder.getIntegerType(bits <= 8 && machine.byteDot && depth % 4 == 0 ? 8 : 16);
  // bf16 holds every fp8 exactly.
  return machine.bfloatDot && !type.isF16() ? builder.getBF16Type() : nullptr;
}

void widenDot(tt::DotOp op, const VectorMachine &machine) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  unsigned bits = 32;
  for (Type type : op->getOperandTypes())
    bits = std::max(bits, tt::getElementBitWidth(type));
  RankedTensorType type = op.getType();
  bool isInteger = type.getElementType().isInteger();
  Type element = isInteger    ? Type(builder.getIntegerType(bits))
                 : bits == 32 ? builder.getF32Type()
                              : builder.getF64Type();
  Type narrow = bits == 32 ? narrowFactorType(op, machine) : nullptr;
  for (OpOperand &operand : op->getOpOperands())
    operand.set(widenFactor(operand.get(), narrow && &operand != &op.getCMutable() ? narrow : element, op.getLoc()));
  if (element == type.getElementType())
    return;
  op.getD().setType(type.clone(element));
  builder.setInsertionPointAfter(op);
  Value narrowed =
      isInteger ? Value(arith::TruncIOp::create(builder, type, op)) : Value(arith::TruncFOp::create(builder, type, op));
  op.getD().replaceAllUsesExcept(narrowed, narrowed.getDefiningOp());
}

/// The outer axis along which `pointers` is contiguous, if the innermost one is not.
std::optional<unsigned> contiguousOuterAxis(const TileFacts &facts, Value pointers) {
  ArrayRef<int64_t> shape = shapeOf(pointers);
  unsigned inner = innermostAxis(shape);
  if (shape.empty() || llvm::is_contained({0, 1}, facts.likelyStep(pointers, inner).value_or(2)))
    return std::nullopt;
  for (unsigned axis : llvm::seq(inner))
    if (shape[axis] >= 8 && facts.likelyStep(pointers, axis) == 1)
      return axis;
  return std::nullopt;
}

void transposeAccess(Operation *op, unsigned axis) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto order = llvm::to_vector(llvm::seq<int32_t>(shapeOf(op->getOperand(0)).size()));
  std::swap(order[axis], order.back());
  for (OpOperand &operand : op->getOpOperands())
    operand.set(tt::TransOp::create(builder, operand.get(), order));
  if (auto load = dyn_cast<tt::LoadOp>(op)) {
    load.getResult().setType(tt::getLoadedType(load.getPtr().getType()));
    builder.setInsertionPointAfter(op);
    auto restored = tt::TransOp::create(builder, load, order);
    load.getResult().replaceAllUsesExcept(restored, restored);
  }
}

/// Two loads or two stores, in the order of the text.
struct Interleaved {
  Operation *first, *second;
  bool evenComesFirst;
  /// Unless all these are even, the stores may overlap.
  SmallVector<Value> rowStrides;
};

/// Finds the later access that fills the gaps of `op`, if nothing between the two could tell that they were merged.
template <typename Op>
std::optional<Interleaved> findPartner(AffineForms &forms, Op op) {
  constexpr bool isLoad = std::is_same_v<Op, tt::LoadOp>;
  for (Operation *next = op->getNextNode(); next; next = next->getNextNode()) {
    auto partner = dyn_cast<Op>(next);
    if (partner && llvm::equal(next->getOperandTypes(), op->getOperandTypes()) &&
        llvm::equal(next->getOperands().drop_front(isLoad ? 1 : 2), op->getOperands().drop_front(isLoad ? 1 : 2)) &&
        effectsOf(next) == effectsOf(op) && !effectsOf(op).orders)
      if (auto apart = forms.difference(op.getPtr(), partner.getPtr());
          apart && !apart->guard && std::abs(apart->amount) == 1)
        return Interleaved{op, next, apart->amount == 1};
    Effects between = effectsOf(next);
    between.reads &= !isLoad;
    if (between.any())
      break;
  }
  return std::nullopt;
}

void mergeAccesses(const Interleaved &pair) {
  bool isLoad = isa<tt::LoadOp>(pair.first);
  Operation *at = isLoad ? pair.first : pair.second;
  ImplicitLocOpBuilder builder(at->getLoc(), at);
  Shape shape(shapeOf(at->getOperand(0)));
  shape.push_back(2);
  auto broadcast = [&](Value tile) -> Value {
    return tt::BroadcastOp::create(builder, cast<RankedTensorType>(tile.getType()).clone(shape), tile);
  };
  auto twice = [&](Value tile) {
    return tile ? broadcast(tt::ExpandDimsOp::create(builder, tile, shape.size() - 1)) : tile;
  };

  int32_t start = pair.evenComesFirst ? 0 : -1;
  Value sides = tt::MakeRangeOp::create(builder, start, start + 2);
  while (shapeOf(sides).size() < shape.size())
    sides = tt::ExpandDimsOp::create(builder, sides, 0);
  Value pointers = twice(pair.first->getOperand(0));
  pointers = tt::AddPtrOp::create(builder, pointers.getType(), pointers, broadcast(sides));

  auto [even, odd] = pair.evenComesFirst ? std::pair(pair.first, pair.second) : std::pair(pair.second, pair.first);
  if (auto load = dyn_cast<tt::LoadOp>(at)) {
    Value mask = twice(load.getMask());
    auto halves = tt::SplitOp::create(builder, tt::LoadOp::create(builder, pointers, mask, twice(load.getOther())));
    replace(even, halves.getOutLHS());
    replace(odd, halves.getOutRHS());
    return;
  }
  Value values = tt::JoinOp::create(builder, even->getOperand(1), odd->getOperand(1));
  auto merged = tt::StoreOp::create(builder, pointers, values, twice(cast<tt::StoreOp>(at).getMask()));
  if (pair.rowStrides.empty()) {
    even->erase();
    odd->erase();
    return;
  }
  Value mayOverlap = arith::ConstantIntOp::create(builder, 0, 1);
  for (Value stride : pair.rowStrides)
    mayOverlap =
        arith::OrIOp::create(builder, mayOverlap, arith::TruncIOp::create(builder, builder.getI1Type(), stride));
  auto branch = scf::IfOp::create(builder, mayOverlap, /*withElseRegion=*/true);
  pair.first->moveBefore(branch.thenYield());
  pair.second->moveBefore(branch.thenYield());
  merged->moveBefore(branch.elseYield());
}

void rewriteAccesses(tt::FuncOp kernel) {
  SmallVector<std::pair<Operation *, unsigned>> transposed;
  SmallVector<Operation *> strided;
  TileFacts facts(kernel);
  kernel.walk([&](Operation *op) {
    if (!isa<tt::LoadOp, tt::StoreOp>(op) || !isTile(op->getOperand(0)))
      return;
    Value pointers = op->getOperand(0);
    if (std::optional<unsigned> axis = contiguousOuterAxis(facts, pointers))
      transposed.emplace_back(op, *axis);
    else if (facts.likelyStep(pointers, innermostAxis(shapeOf(pointers))) == 2)
      strided.push_back(op);
  });

  SmallVector<Interleaved> pairs;
  if (strided.size() > 1) {
    AffineForms forms(kernel);
    DenseSet<Operation *> unpaired(llvm::from_range, strided);
    for (Operation *op : strided) {
      if (!unpaired.erase(op))
        continue;
      auto load = dyn_cast<tt::LoadOp>(op);
      std::optional<Interleaved> pair = load ? findPartner(forms, load) : findPartner(forms, cast<tt::StoreOp>(op));
      auto rowStrides = load ? SmallVector<Value>() : findPhaseConditions(op->getOperand(0), 2, facts);
      if (pair && rowStrides && unpaired.erase(pair->second))
        pairs.emplace_back(*pair).rowStrides = *rowStrides;
    }
  }

  for (auto [op, axis] : transposed)
    transposeAccess(op, axis);
  llvm::for_each(pairs, mergeAccesses);
}

} // namespace

void rewriteForLoops(tt::FuncOp kernel, const VectorMachine &machine) {
  carryOffsets(kernel);
  kernel.walk(expandCat);
  rewriteAccesses(kernel);
  // With no patterns, this folds and removes what is dead.
  auto fold = [&] { std::ignore = applyPatternsGreedily(kernel, {}, GreedyRewriteConfig().setMaxIterations(1)); };
  fold();
  kernel.walk([&](tt::DotOp op) { widenDot(op, machine); });
  fold();
}

} // namespace prong::loops
