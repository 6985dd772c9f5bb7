#include "sdk/codegen/loops/AccessFacts.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/TileFacts.h"
#include "sdk/codegen/loops/Nest.h"
#include "sdk/codegen/loops/Schedule.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace prong::loops {
namespace {

constexpr int64_t kShortestRun = 4;

/// Whether `value` is computed from a result of an op that `isSource`, by way of ops that `isStep`.
bool comesFrom(Value value, function_ref<bool(Operation *)> isSource, function_ref<bool(Operation *)> isStep) {
  llvm::SetVector<Value> work;
  work.insert(value);
  for (size_t i = 0; i < work.size(); ++i) {
    Operation *op = work[i].getDefiningOp();
    if (!op || !isStep(op))
      continue;
    if (isSource(op))
      return true;
    work.insert_range(op->getOperands());
  }
  return false;
}

/// Whether `pointers` comes from dividing a tile.
bool isDivided(Value pointers) {
  return comesFrom(pointers, llvm::IsaPred<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>,
                   [](Operation *op) { return isTile(op->getResult(0)) && !isa<tt::LoadOp>(op); });
}

/// What the scalar `base` of `load` will be some iterations on in the loop around it, or else null. That takes a base
/// which follows from the loop's index and from scalars that are loaded at addresses which do so.
Value lookAhead(tt::LoadOp load, Value base) {
  constexpr int64_t kBytesAhead = 4 << 10, kFurthest = 8;
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  if (!loop || base.getParentBlock() != loop.getBody() || effectsOf(loop).reports)
    return nullptr;
  auto isInBody = [&](Operation *op) { return op->getBlock() == loop.getBody(); };
  auto cannotBeRepeated = [&](Operation *op) {
    auto isCarried = [&](Value operand) { return llvm::is_contained(loop.getRegionIterArgs(), operand); };
    auto isLookedUp = [&](Value operand) { return comesFrom(operand, llvm::IsaPred<tt::LoadOp>, isInBody); };
    if (op->getNumRegions() > 0 || isTile(op->getResult(0)) || llvm::any_of(op->getOperands(), isCarried))
      return true;
    auto lookup = dyn_cast<tt::LoadOp>(op);
    return lookup ? lookup.getIsVolatile() || llvm::any_of(op->getOperands(), isLookedUp) : effectsOf(op).any();
  };
  SmallVector<Operation *> sources;
  auto note = [&](Operation *op) {
    sources.push_back(op);
    return cannotBeRepeated(op);
  };
  if (comesFrom(base, note, isInBody) || llvm::none_of(sources, llvm::IsaPred<tt::LoadOp>))
    return nullptr;

  ImplicitLocOpBuilder builder(load.getLoc(), load);
  int64_t bytes = llvm::product_of(shapeOf(load)) * llvm::divideCeil(tt::getElementBitWidth(load.getType()), 8);
  Value index = loop.getInductionVar(), step = loop.getStep();
  Value distance =
      arith::ConstantIntOp::create(builder, step.getType(), std::clamp<int64_t>(kBytesAhead / bytes, 1, kFurthest));
  Value one = arith::ConstantIntOp::create(builder, step.getType(), 1);
  Value room = arith::SubIOp::create(builder, arith::SubIOp::create(builder, loop.getUpperBound(), index), one);
  Value exists =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::uge, arith::DivUIOp::create(builder, room, distance), step);
  Value later = arith::AddIOp::create(builder, index, arith::MulIOp::create(builder, step, distance));
  IRMapping mapping;
  mapping.map(index, arith::SelectOp::create(builder, exists, later, index));
  llvm::sort(sources, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *op : llvm::make_range(sources.begin(), llvm::unique(sources)))
    builder.clone(*op, mapping);
  return mapping.lookup(base);
}

class Analyzer {
public:
  explicit Analyzer(tt::FuncOp kernel) : kernel(kernel), forms(kernel) {}

  AccessFacts analyze(Value pointers, Value mask) {
    AccessFacts facts;
    facts.form = forms.form(pointers);
    facts.isLookedUp = comesFrom(pointers, llvm::IsaPred<tt::LoadOp>,
                                 [&](Operation *op) { return op->getBlock() == pointers.getParentBlock(); });
    ArrayRef<int64_t> shape = shapeOf(pointers);
    facts.strides.resize(shape.size());
    Shape box = vectorBox(shape, kMaxLanes);
    for (auto [axis, side] : llvm::enumerate(box))
      if (side > 1)
        facts.strides[axis] = forms.strideAlong(pointers, axis);

    unsigned inner = innermostAxis(shape);
    facts.run = shape[inner];
    for (auto [axis, side] : llvm::enumerate(box)) {
      const std::optional<AxisStride> &stride = facts.strides[axis];
      if (side == 1 || (axis != inner && shape[inner] >= kShortestRow) || (stride && !stride->guard))
        continue;
      bool mayBreak = isDivided(pointers);
      if ((stride && !mayBreak) || (axis == inner && findRuns(pointers, inner, facts)))
        continue;
      facts.oftenBreaks |= mayBreak && (stride || guessStride(pointers, axis, facts));
    }

    if (mask)
      facts.bounds = forms.bounds(mask);
    if (mask && !facts.bounds)
      facts.allTrue = forms.allTrue(mask);
    return facts;
  }

private:
  const TileFacts &groups() {
    if (!lazyGroups)
      lazyGroups.emplace(kernel, Premises{.hints = false, .nonNegativeDividends = true});
    return *lazyGroups;
  }

  Value constant(int64_t value, unsigned bits) {
    auto builder = OpBuilder::atBlockBegin(&kernel.getBody().front());
    return arith::ConstantIntOp::create(builder, kernel.getLoc(), value, bits);
  }

  /// Gives the axis its usual stride, under a guard that never holds.
  bool guessStride(Value pointers, unsigned axis, AccessFacts &facts) {
    std::optional<int64_t> step = groups().likelyStep(pointers, axis);
    if (step)
      facts.strides[axis] = {constant(*step, 64), constant(0, 1)};
    return step.has_value();
  }

  /// Looks for aligned groups of consecutive or equal addresses, as `i % 768` and `i // 768` have.
  bool findRuns(Value pointers, unsigned axis, AccessFacts &facts) {
    int64_t consecutive = groups().contiguity(pointers, axis);
    int64_t run = std::max(consecutive, groups().constancy(pointers, axis));
    Value guard = run >= kShortestRun ? forms.nonNegativeDividends(pointers) : Value();
    if (!guard)
      return false;
    facts.strides[axis] = {constant(run == consecutive, 64), guard};
    facts.run = run;
    return true;
  }

  tt::FuncOp kernel;
  AffineForms forms;
  std::optional<TileFacts> lazyGroups;
};

} // namespace

AccessFactsMap analyzeAccesses(tt::FuncOp kernel) {
  SmallVector<std::tuple<Operation *, Value, Value>> accesses;
  kernel.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op).Case<tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp>([&](auto access) {
      if (isTile(access.getPtr()))
        accesses.emplace_back(op, access.getPtr(), access.getMask());
    });
  });
  Analyzer analyzer(kernel);
  AccessFactsMap all;
  for (auto [op, pointers, mask] : accesses) {
    AccessFacts &facts = all[op] = analyzer.analyze(pointers, mask);
    if (isa<tt::LoadOp>(op) && facts.form && facts.isLookedUp)
      facts.laterBase = lookAhead(cast<tt::LoadOp>(op), facts.form->base);
  }
  return all;
}

} // namespace prong::loops
