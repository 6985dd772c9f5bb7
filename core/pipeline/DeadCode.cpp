#include "core/pipeline/Steps.h"
#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Rewriting.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

/// Everything starts dead and is marked from the side effects, so values that only feed each other around a loop die.
class Liveness {
public:
  explicit Liveness(tt::FuncOp function) : function(function) {
    function.getBody().walk([&](Operation *op) {
      if (isRoot(op))
        markOp(op);
    });
    while (!pending.empty())
      follow(pending.pop_back_val());
  }

  bool isLive(Operation *op) const { return ops.contains(op); }

  template <typename Values>
  BitVector findDead(Values list, unsigned offset = 0) const {
    BitVector dead(offset + list.size());
    for (auto [index, value] : llvm::enumerate(list))
      dead[offset + index] = !values.contains(value);
    return dead;
  }

private:
  bool isRoot(Operation *op) const {
    if (op->hasTrait<OpTrait::IsTerminator>())
      return op->getParentOp() == function;
    // A while loop may be waiting for something.
    if (op->getNumRegions() > 0)
      return isa<scf::WhileOp>(op);
    return !wouldOpBeTriviallyDead(op);
  }

  void mark(Value value) {
    if (values.insert(value).second)
      pending.push_back(value);
  }

  void markOp(Operation *op) {
    for (; op != function && ops.insert(op).second; op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::WhileOp>(op)) {
        mark(loop.getConditionOp().getCondition());
        continue;
      }
      const unsigned count = isa<scf::ForOp>(op) ? cast<scf::ForOp>(op).getNumControlOperands() : op->getNumOperands();
      for (const Value operand : op->getOperands().take_front(count))
        mark(operand);
      if (!isLoopOrBranch(op))
        markTerminatorOperands(op);
    }
  }

  void markTerminatorOperands(Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (const Value operand : block.getTerminator()->getOperands())
          mark(operand);
  }

  void markCarried(scf::ForOp loop, unsigned index) {
    for (const Value value : std::array<Value, 4>{loop.getResult(index), loop.getRegionIterArg(index),
                                                  loop.getInitArgs()[index], loop.getYieldedValues()[index]})
      mark(value);
  }

  void markForwarded(scf::WhileOp loop, unsigned index) {
    mark(loop.getResult(index));
    mark(loop.getAfterArguments()[index]);
    mark(loop.getConditionOp().getArgs()[index]);
  }

  void follow(Value value) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      return followArgument(argument);
    Operation *op = value.getDefiningOp();
    const unsigned index = cast<OpResult>(value).getResultNumber();
    markOp(op);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      markCarried(loop, index);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      markForwarded(loop, index);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      mark(branch.thenYield().getOperand(index));
      mark(branch.elseYield().getOperand(index));
    }
  }

  void followArgument(BlockArgument argument) {
    Operation *owner = argument.getOwner()->getParentOp();
    const unsigned index = argument.getArgNumber();
    if (auto loop = dyn_cast<scf::ForOp>(owner); loop && index > 0) {
      markCarried(loop, index - 1);
    } else if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
      if (argument.getOwner() == loop.getAfterBody())
        return markForwarded(loop, index);
      mark(loop.getInits()[index]);
      mark(loop.getYieldOp().getOperand(index));
    }
  }

  tt::FuncOp function;
  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> pending;
};

void sweep(Block &block, const Liveness &liveness);

/// Uses go before what they use: first the operands of terminators, then the bodies, then their arguments.
void sweepLoopOrBranch(Operation *op, const Liveness &liveness) {
  const BitVector deadResults = liveness.findDead(op->getResults());
  SmallVector<BitVector, 2> deadArguments(op->getNumRegions());
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    deadArguments = {liveness.findDead(loop.getBeforeArguments()), deadResults};
    loop->eraseOperands(deadArguments[0]);
    loop.getYieldOp()->eraseOperands(deadArguments[0]);
    loop.getConditionOp()->eraseOperands(liveness.findDead(op->getResults(), 1));
  } else if (deadResults.any()) {
    for (Region &region : op->getRegions())
      region.front().getTerminator()->eraseOperands(deadResults);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      deadArguments[0] = liveness.findDead(op->getResults(), 1);
      loop->eraseOperands(liveness.findDead(op->getResults(), loop.getNumControlOperands()));
    }
  }
  for (auto [region, dead] : llvm::zip(op->getRegions(), deadArguments)) {
    for (Block &block : region) {
      sweep(block, liveness);
      if (dead.any())
        block.eraseArguments(dead);
    }
  }
  if (deadResults.none())
    return;

  changeResults(op, deadResults, {});
  op->erase();
}

void sweep(Block &block, const Liveness &liveness) {
  // A copy, because sweeping an op may put another in its place.
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block.without_terminator())))) {
    if (!liveness.isLive(op)) {
      op->erase();
    } else if (isLoopOrBranch(op)) {
      sweepLoopOrBranch(op, liveness);
    } else {
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          sweep(inner, liveness);
    }
  }
}

} // namespace

void removeDeadCode(tt::FuncOp function) {
  if (!hasBranches(function))
    for (Block &block : function.getBody())
      sweep(block, Liveness(function));
}

} // namespace prong::pipeline
