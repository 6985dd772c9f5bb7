#include "plugins/amd/pointers/PointerTraits.h"

#include "core/ir/Hints.h"
#include "plugins/amd/pointers/UniformOffsets.h"
#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/TileFacts.h"

using namespace mlir;

namespace prong::amd {

PointerTraits PointerTraits::intersect(const PointerTraits &other) const {
  return {offsets.join(other.offsets), isSmallTensor && other.isSmallTensor, std::min(alignment, other.alignment),
          root == other.root ? root : Value()};
}

namespace {

using namespace symbolic;

/// Nothing for a pointer without parts, which is the bottom of the lattice.
using State = std::optional<PointerTraits>;

State intersect(const State &first, const State &second) {
  return first && second ? first->intersect(*second) : State();
}

/// Starts each loop from its initial values alone, and goes over the kernel until no join gets any weaker.
class Propagation {
public:
  explicit Propagation(tt::FuncOp kernel) : facts(kernel, {.hints = false}) {
    while (std::exchange(changed, false))
      visit(kernel);
  }

  DenseMap<Value, State> states;

private:
  void visit(Operation *op) {
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        for (Value argument : llvm::make_filter_range(block.getArguments(), holdsPointers))
          visitEntry(argument, op);
        for (Operation &inner : block)
          visit(&inner);
      }
    }
    for (OpResult result : llvm::make_filter_range(op->getResults(), holdsPointers)) {
      if (!isLoopOrBranch(op)) {
        State state = derive(result);
        states[result] = state;
      } else if (isa<scf::IfOp>(op) || !isPointerTile(result)) {
        visitEntry(result, op);
      } else {
        auto arguments = op->getRegions().back().getArguments().take_back(op->getNumResults());
        State state = states.at(arguments[result.getResultNumber()]);
        states[result] = state;
      }
    }
  }

  State withoutRule(Value value) const {
    if (isPointerTile(value))
      return std::nullopt;
    return PointerTraits{
        .isSmallTensor = hasSmallStorage(value), .alignment = facts.divisibility(value, 0, 1), .root = value};
  }

  /// `value` is an argument of a region of `op`, or a result that one of them gives.
  void visitEntry(Value value, Operation *op) {
    if (!isPointerTile(value) || !isLoopOrBranch(op) || tt::hasHints(op)) {
      states[value] = withoutRule(value);
      return;
    }
    SmallVector<OpOperand *, 2> sources = mergedOperands(value);
    State state = intersect(states.at(sources.front()->get()), lookup(sources.back()->get(), sources.front()->get()));
    if (state && state->root && op->isAncestor(state->root.getParentBlock()->getParentOp()))
      state->root = nullptr;
    auto [entry, isNew] = states.try_emplace(value, state);
    State &known = entry->second;
    state = intersect(state, known);
    changed |= isNew || state != known;
    // A range that has grown goes straight to its limit.
    if (state && known && state->offsets != known->offsets)
      state->offsets = Range::full(state->canNarrow() ? 32 : 64).resize(64);
    known = state;
  }

  /// The state of `value`, or of `otherwise` if the first has not been reached yet.
  State lookup(Value value, Value otherwise) const { return states.at(states.contains(value) ? value : otherwise); }

  State derive(OpResult result) const {
    Operation *op = result.getOwner();
    if (tt::hasHints(op))
      return withoutRule(result);
    if (isView(op))
      return states.at(op->getOperand(0));
    if (auto select = dyn_cast<arith::SelectOp>(op); select && isPointerTile(result) && scalarOf(select.getCondition()))
      return intersect(states.at(select.getTrueValue()), states.at(select.getFalseValue()));
    auto add = dyn_cast<tt::AddPtrOp>(op);
    State state = add ? states.at(add.getPtr()) : withoutRule(result);
    if (!add || !state)
      return state;
    if (Value amount = scalarOf(add.getOffset()))
      state->alignment = std::min(state->alignment, facts.divisibility(amount, 0, 1) * pointeeBytes(add.getType()));
    else
      state->offsets = apply(IntOp::Add, state->offsets, facts.range(add.getOffset(), op).resize(64));
    return state;
  }

  TileFacts facts;
  bool changed = true;
};

} // namespace

DenseMap<Value, PointerTraits> findPointerTraits(tt::FuncOp kernel) {
  DenseMap<Value, PointerTraits> found;
  for (Propagation propagation(kernel); const auto &[value, state] : propagation.states)
    if (state)
      found[value] = *state;
  return found;
}

} // namespace prong::amd
