#include "sdk/codegen/analysis/TileFacts.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Facts.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

#include <bit>

using namespace mlir;
using arith::CmpIPredicate;

namespace prong {

/// Visits ops in program order, and goes back to an earlier one whenever one of its operands changes. A loop's
/// arguments start with the facts of their initial values and only ever lose some, which ends the iteration.
class TileFacts::Propagation {
public:
  Propagation(tt::FuncOp func, Premises premises) : premises(premises) {
    func.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      positions[op] = ops.size();
      ops.push_back(op);
    });
    indices.reserve(ops.size() + func.getNumArguments());
    known.reserve(ops.size() + func.getNumArguments());
    pending.resize(ops.size(), true);
    for (Operation *op : ops)
      collectConditions(op);
    if (!func.isExternal())
      for (BlockArgument argument : func.getArguments())
        update(argument, describeArgument(func, argument));

    for (int position = pending.find_first(); position >= 0; position = pending.find_first_in(next, ops.size())) {
      pending.reset(position);
      next = position;
      visit(ops[position]);
    }
  }

  const Facts *find(Value value) const {
    auto index = indices.find(value);
    return index == indices.end() ? nullptr : &known[index->second];
  }

  /// The range of `value`, narrowed by the conditions that hold at `op`.
  Range getRange(Value value, Operation *op) const {
    Range range = getOwnRange(value);
    auto list = conditions.find(value);
    auto position = list == conditions.end() ? positions.end() : positions.find(op);
    if (position != positions.end())
      for (const Condition &condition : list->second)
        if (condition.first <= position->second && position->second <= condition.last)
          range = range.given(condition.predicate, getOwnRange(condition.other));
    return range;
  }

private:
  /// `value predicate other` holds for the ops at the positions from `first` to `last`.
  struct Condition {
    CmpIPredicate predicate;
    Value other;
    unsigned first, last;
  };

  Range getOwnRange(Value value) const {
    const Facts *facts = find(value);
    return facts ? facts->range : Facts::unknown(value.getType()).range;
  }

  static Facts describeArgument(tt::FuncOp func, BlockArgument argument) {
    Facts facts = Facts::unknown(argument.getType());
    auto multiple = func.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), tt::kDivisibility);
    if (Range &range = facts.range; multiple && facts.axes.empty() && integerWidth(argument.getType()))
      range = Range::wrapping(range.width, range.min, range.max, multiple.getValue().countr_zero());
    facts.settle();
    return facts;
  }

  void collectConditions(Operation *op) {
    if (auto assume = dyn_cast<tt::AssumeOp>(op)) {
      addCondition(assume.getCondition(), true, op->getNextNode());
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      addCondition(loop.getConditionOp().getCondition(), true, &loop.getAfterBody()->front());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      addCondition(branch.getCondition(), true, &branch.thenBlock()->front());
      if (branch.elseBlock())
        addCondition(branch.getCondition(), false, &branch.elseBlock()->front());
    }
  }

  /// Records that `condition` is `outcome` from `first` to the end of its block.
  void addCondition(Value condition, bool outcome, Operation *first) {
    unsigned from = positions.at(first), to = positions.at(&first->getBlock()->back());
    llvm::SmallSetVector<Value, 4> parts;
    parts.insert(condition);
    for (size_t index = 0; index < parts.size(); ++index) {
      Operation *op = parts[index].getDefiningOp();
      if (outcome ? isa_and_present<arith::AndIOp>(op) : isa_and_present<arith::OrIOp>(op)) {
        parts.insert(op->operand_begin(), op->operand_end());
      } else if (auto cmp = dyn_cast_if_present<arith::CmpIOp>(op)) {
        CmpIPredicate predicate = outcome ? cmp.getPredicate() : arith::invertPredicate(cmp.getPredicate());
        if (!matchPattern(cmp.getLhs(), m_Constant()))
          conditions[cmp.getLhs()].push_back({predicate, cmp.getRhs(), from, to});
        if (!matchPattern(cmp.getRhs(), m_Constant()))
          conditions[cmp.getRhs()].push_back({mirror(predicate), cmp.getLhs(), from, to});
      }
    }
  }

  void scheduleUsers(Value value) {
    for (Operation *user : value.getUsers()) {
      schedule(user);
      // A loop bounds its counters by what is added to them.
      if (isa<arith::AddIOp>(user) && isa<scf::ForOp>(user->getParentOp()) && isa<BlockArgument>(user->getOperand(0)))
        schedule(&user->getBlock()->back());
    }
  }

  void schedule(Operation *op) {
    unsigned position = positions.at(op);
    pending.set(position);
    next = std::min(next, position);
  }

  void update(Value value, Facts facts) {
    auto [index, isNew] = indices.try_emplace(value, known.size());
    if (!isNew && known[index->second] == facts)
      return;
    (isNew ? known.emplace_back() : known[index->second]) = std::move(facts);
    scheduleUsers(value);
    if (auto list = conditions.find(value); !isNew && list != conditions.end())
      for (const Condition &condition : list->second)
        scheduleUsers(condition.other);
  }

  /// The facts about `value` as `op` sees it.
  Facts getFactsAt(Value value, Operation *op) const {
    const Facts *own = find(value);
    Facts facts = own ? *own : Facts::unknown(value.getType());
    facts.range = getRange(value, op);
    if (premises.nonNegativeDividends && !facts.axes.empty() && isa<arith::DivSIOp, arith::RemSIOp>(op) &&
        value == op->getOperand(0))
      facts.range = facts.range.given(CmpIPredicate::sge, Range::constant(facts.range.width, 0));
    facts.settle();
    return facts;
  }

  void visit(Operation *op) {
    Operation *owner = isa<scf::YieldOp, scf::ConditionOp>(op) ? op->getParentOp() : op;
    bool merges = isLoopOrBranch(owner);
    for (Region &region : (merges ? owner : op)->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          visitArgument(argument);
    if (merges) {
      for (OpResult result : owner->getResults())
        visitMergedResult(result);
      return;
    }

    SmallVector<Facts, 0> narrowed;
    SmallVector<const Facts *, 4> operands;
    for (OpResult result : op->getResults()) {
      for (Value operand : op->getOperands()) {
        const Facts *facts = find(operand);
        if (!facts || conditions.contains(operand) ||
            (premises.nonNegativeDividends && isa<arith::DivSIOp, arith::RemSIOp>(op))) {
          narrowed.reserve(op->getNumOperands());
          facts = &narrowed.emplace_back(getFactsAt(operand, op));
        }
        operands.push_back(facts);
      }
      update(result, inferFacts(result, operands, premises.hints));
      narrowed.clear();
      operands.clear();
    }
  }

  /// Joins the operands that can become `value`, leaving out those that have not been reached yet.
  std::optional<Facts> merge(Value value, ArrayRef<OpOperand *> sources) const {
    std::optional<Facts> merged;
    for (OpOperand *source : sources) {
      if (!find(source->get()))
        continue;
      // What enters the body of an scf.while has passed its condition.
      bool passed = isa<scf::ConditionOp>(source->getOwner()) && isa<BlockArgument>(value);
      Facts facts = getFactsAt(source->get(), passed ? &value.getParentBlock()->front() : source->getOwner());
      merged = merged ? merged->join(facts) : std::move(facts);
    }
    return merged;
  }

  void visitMergedResult(OpResult result) {
    std::optional<Facts> facts = merge(result, mergedOperands(result));
    if (!facts)
      return;
    if (premises.hints)
      addHints(result, *facts);
    facts->settle();
    update(result, std::move(*facts));
  }

  void visitArgument(BlockArgument argument) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    SmallVector<OpOperand *, 2> sources = mergedOperands(argument);
    std::optional<Facts> facts = merge(argument, sources);
    if (sources.empty())
      facts = loop ? describeInduction(loop) : Facts::unknown(argument.getType());
    if (!facts)
      return;

    if (const Facts *previous = find(argument); previous && sources.size() == 2) {
      facts = facts->join(*previous);
      // A bound that has moved goes straight to its limit.
      Range &range = facts->range, limit = Range::full(range.width);
      range = Range::wrapping(range.width, range.min < previous->range.min ? limit.min : range.min,
                              range.max > previous->range.max ? limit.max : range.max, range.zeros);
      if (std::optional<Range> counted = loop ? boundCounter(loop, argument, sources) : std::nullopt)
        range = *counted;
    }
    facts->settle();
    update(argument, std::move(*facts));
  }

  /// Whether the loop counts upwards, between bounds that read the same when signed.
  bool countsUp(scf::ForOp loop) const {
    auto isNonNegative = [&](Value value) { return getRange(value, loop).isNonNegative(); };
    return isNonNegative(loop.getStep()) &&
           (!loop.getUnsignedCmp() || (isNonNegative(loop.getLowerBound()) && isNonNegative(loop.getUpperBound())));
  }

  Facts describeInduction(scf::ForOp loop) const {
    Facts lower = getFactsAt(loop.getLowerBound(), loop), step = getFactsAt(loop.getStep(), loop);
    Range range = Range::full(lower.range.width);
    if (countsUp(loop)) {
      range.min = lower.range.min;
      range.max = static_cast<int64_t>(
          std::max<__int128>(range.min, static_cast<__int128>(getRange(loop.getUpperBound(), loop).max) - 1));
    }
    return {.range = Range::wrapping(range.width, range.min, range.max, std::min(lower.range.zeros, step.range.zeros)),
            .originZeros = std::min(lower.originZeros, step.originZeros)};
  }

  /// The range of an argument to which each iteration adds one amount, from the most iterations that there can be.
  std::optional<Range> boundCounter(scf::ForOp loop, Value argument, ArrayRef<OpOperand *> sources) const {
    auto add = sources[1]->get().getDefiningOp<arith::AddIOp>();
    Range step = getRange(loop.getStep(), loop);
    if (!add || add.getLhs() != argument || !loop.isDefinedOutsideOfLoop(add.getRhs()) || step.min < 1)
      return std::nullopt;
    Range amount = getRange(add.getRhs(), loop);
    Range earlier = Range::wrapping(amount.width, 0, getOwnRange(loop.getInductionVar()).span() / step.min);
    return apply(IntOp::Add, getRange(sources[0]->get(), loop), apply(IntOp::Mul, amount, earlier));
  }

  Premises premises;
  /// All ops, each before those nested in it, so that the rest of a block is an interval of positions.
  std::vector<Operation *> ops;
  DenseMap<Operation *, unsigned> positions;
  DenseMap<Value, SmallVector<Condition, 1>> conditions;
  DenseMap<Value, unsigned> indices;
  std::vector<Facts> known;
  llvm::BitVector pending;
  /// No op before this position is pending.
  unsigned next = 0;
};

namespace {

/// A step in elements, from one in the units of the facts.
std::optional<int64_t> inElements(Value value, int64_t step) {
  int64_t unit = pointeeBytes(value.getType());
  return step % unit == 0 ? std::optional(step / unit) : std::nullopt;
}

unsigned getExactRun(Value value, const Facts &facts, unsigned axis) {
  return holdsPointers(value) ? facts.axes[axis].run : facts.axes[axis].runWithoutWrap(facts.range);
}

/// The largest group, up to `level`, that divides the axis.
int64_t getGroupSize(Value value, unsigned axis, unsigned level) {
  return int64_t{1} << std::min<unsigned>(level, std::countr_zero<uint64_t>(tt::getShape(value.getType())[axis]));
}

} // namespace

TileFacts::TileFacts(tt::FuncOp func, Premises premises) : propagation(std::make_unique<Propagation>(func, premises)) {}
TileFacts::TileFacts(TileFacts &&) noexcept = default;
TileFacts::~TileFacts() = default;

int64_t TileFacts::contiguity(Value value, unsigned axis) const {
  const Facts *facts = propagation->find(value);
  if (!facts || inElements(value, facts->axes[axis].step) != 1)
    return 1;
  return getGroupSize(value, axis, getExactRun(value, *facts, axis));
}

int64_t TileFacts::constancy(Value value, unsigned axis) const {
  const Facts *facts = propagation->find(value);
  return facts ? getGroupSize(value, axis, facts->axes[axis].constantRun()) : 1;
}

int64_t TileFacts::divisibility(Value value, unsigned axis, int64_t n) const {
  const Facts *facts = propagation->find(value);
  if (!facts)
    return 1;
  unsigned level = std::min(std::countr_zero<uint64_t>(n), 31);
  unsigned zeros = facts->axes.empty() ? facts->originZeros : facts->axes[axis].zeros[level];
  return int64_t{1} << std::min(zeros, 30U);
}

std::optional<int64_t> TileFacts::step(Value value, unsigned axis) const {
  const Facts *facts = propagation->find(value);
  if (!facts || getExactRun(value, *facts, axis) != facts->axes[axis].levels)
    return std::nullopt;
  return inElements(value, facts->axes[axis].step);
}

std::optional<int64_t> TileFacts::likelyStep(Value value, unsigned axis) const {
  const Facts *facts = propagation->find(value);
  if (!facts || !facts->axes[axis].likelyStep)
    return std::nullopt;
  return inElements(value, *facts->axes[axis].likelyStep);
}

Range TileFacts::range(Value value, Operation *at) const { return propagation->getRange(value, at); }

std::optional<bool> TileFacts::truth(Value mask) const {
  std::optional<int64_t> constant = range(mask).getConstant();
  return constant ? std::optional(*constant != 0) : std::nullopt;
}

} // namespace prong
