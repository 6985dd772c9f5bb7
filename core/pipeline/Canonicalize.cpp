#include "core/ir/Hints.h"
#include "core/pipeline/Peepholes.h"
#include "core/pipeline/Steps.h"
#include "sdk/codegen/analysis/DataFlow.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

/// A block that the walk is inside.
struct Scope {
  Block *block;
  /// The index of the scope that holds this one's constants: the function's, or that of a scalar function such as a
  /// reduction's, which takes nothing from outside.
  size_t root;
  DenseMap<Attribute, Value> constants{};
  /// Ops seen so far, by hash. Loads are forgotten at each op that may write.
  DenseMap<llvm::hash_code, Operation *> pureOps{};
  DenseMap<llvm::hash_code, Operation *> loads{};
};

llvm::hash_code hashOf(Operation *op) {
  return llvm::hash_combine(op->getName(), op->getRawDictionaryAttrs(), op->hashProperties(),
                            llvm::hash_combine_range(op->getResultTypes()),
                            llvm::hash_combine_range(op->getOperands()));
}

bool isSame(Operation *earlier, Operation *op) {
  return earlier && OperationEquivalence::isEquivalentTo(earlier, op, OperationEquivalence::IgnoreLocations);
}

/// Whether it is safe and cheap to run `op` before a loop that may not run at all.
bool isHoistable(Operation *op) {
  return isPlainElementwise(op) ||
         isa<tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::TransOp, tt::JoinOp, tt::SplitOp,
             tt::UnsplatOp, tt::MakeRangeOp, tt::GetProgramIdOp, tt::GetNumProgramsOp>(op);
}

/// Replaces what a loop or branch only passes along by the value itself. Says whether a use changed.
bool bypassInvariants(Operation *op) {
  bool changed = false;
  auto bypass = [&](Value from, Value to) {
    changed |= !from.use_empty();
    from.replaceAllUsesWith(to);
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [init, argument, next, result] :
         llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs(), loop.getYieldedValues(), loop.getResults())) {
      if (next == argument || next == init) {
        bypass(argument, init);
        bypass(result, init);
      }
    }
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    const ValueRange forwarded = loop.getConditionOp().getArgs();
    for (auto [init, argument, next] :
         llvm::zip(loop.getInits(), loop.getBeforeArguments(), loop.getYieldOp().getOperands())) {
      auto passed = dyn_cast<BlockArgument>(next);
      if (next == init ||
          (passed && passed.getOwner() == loop.getAfterBody() && forwarded[passed.getArgNumber()] == argument))
        bypass(argument, init);
    }
    for (auto [value, argument, result] : llvm::zip(forwarded, loop.getAfterArguments(), loop.getResults())) {
      if (value.getParentBlock() != loop.getBeforeBody()) {
        bypass(argument, value);
        bypass(result, value);
      }
    }
  } else if (auto branch = dyn_cast<scf::IfOp>(op); branch && op->getNumResults() > 0) {
    for (auto [first, second, result] :
         llvm::zip(branch.thenYield().getOperands(), branch.elseYield().getOperands(), branch.getResults()))
      if (first == second)
        bypass(result, first);
  }
  return changed;
}

class Simplifier {
public:
  /// Says whether another walk would find more.
  bool run(tt::FuncOp function) {
    visitRegions(function);
    return foundLate;
  }

private:
  void visitRegions(Operation *owner) {
    const bool isRoot = !isLoopOrBranch(owner);
    for (Region &region : owner->getRegions()) {
      for (Block &block : region) {
        scopes.push_back(Scope{.block = &block, .root = isRoot ? scopes.size() : scopes.back().root});
        for (Operation *op = block.empty() ? nullptr : &block.front(); op;)
          op = visit(op);
        scopes.pop_back();
      }
    }
  }

  /// Gives the op to visit next, which is the first of any that were put in the place of `op`.
  Operation *visit(Operation *op) {
    Operation *next = op->getNextNode();
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      poolConstant(constant);
      return next;
    }
    if (scopes.back().root != 0)
      copyCapturedConstants(op);
    if (op->hasTrait<OpTrait::IsTerminator>())
      return next;
    if (op->getNumRegions() == 0 && fold(op))
      return next;

    // A rewrite would lose the hints, which may be worth more.
    if (!tt::hasHints(op)) {
      Operation *previous = op->getPrevNode();
      if (const auto values = applyPeepholes(op)) {
        replace(op, *values);
        return previous ? previous->getNextNode() : &scopes.back().block->front();
      }
    }
    if (op->getNumRegions() > 0) {
      bypassInvariants(op);
      visitRegions(op);
      foundLate |= bypassInvariants(op);
    }
    merge(op);
    return next;
  }

  Value getConstant(Attribute value, Location loc) {
    Scope &root = scopes[scopes.back().root];
    Value &known = root.constants[value];
    if (!known) {
      OpBuilder builder = OpBuilder::atBlockBegin(root.block);
      known = arith::ConstantOp::create(builder, loc, cast<TypedAttr>(value));
    }
    return known;
  }

  void poolConstant(arith::ConstantOp constant) {
    Scope &root = scopes[scopes.back().root];
    const auto [known, isNew] = root.constants.try_emplace(constant.getValue(), constant);
    if (known->second != constant.getResult())
      return replace(constant, known->second);
    constant->setDiscardableAttrs(DictionaryAttr::get(constant.getContext()));
    if (isNew && constant->getBlock() != root.block)
      constant->moveBefore(&root.block->front());
  }

  void copyCapturedConstants(Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (auto constant = operand.get().getDefiningOp<arith::ConstantOp>())
        operand.set(getConstant(constant.getValue(), constant.getLoc()));
  }

  /// Says whether `op` is gone.
  bool fold(Operation *op) {
    SmallVector<OpFoldResult> folded;
    while (folded.empty())
      if (failed(op->fold(folded)))
        return false;
    SmallVector<Value> values;
    for (auto [outcome, type] : llvm::zip(folded, op->getResultTypes())) {
      if (auto constant = dyn_cast<Attribute>(outcome)) {
        if (!arith::ConstantOp::isBuildableWith(constant, type))
          return false;
        values.push_back(getConstant(constant, op->getLoc()));
      } else if (tt::hasHints(op)) {
        return false;
      } else {
        values.push_back(cast<Value>(outcome));
      }
    }
    replace(op, values);
    return true;
  }

  /// Replaces `op` by an equal one that came before, or else records it, outside as many loops as it can be.
  void merge(Operation *op) {
    auto load = dyn_cast<tt::LoadOp>(op);
    if (load && !load.getIsVolatile()) {
      Operation *&earlier = scopes.back().loads[hashOf(op)];
      if (isSame(earlier, op))
        return replace(op, earlier->getResults());
      earlier = op;
      return;
    }
    if (isLoopOrBranch(op) || !isMemoryEffectFree(op)) {
      scopes.back().loads.clear();
      return;
    }

    const llvm::hash_code hash = hashOf(op);
    for (const Scope &scope : llvm::drop_begin(scopes, scopes.back().root))
      if (Operation *earlier = scope.pureOps.lookup(hash); isSame(earlier, op))
        return replace(op, earlier->getResults());

    size_t level = scopes.size() - 1;
    auto isDefinedThere = [&](Value operand) { return operand.getParentBlock() == scopes[level].block; };
    while (isa<scf::ForOp, scf::WhileOp>(scopes[level].block->getParentOp()) &&
           llvm::none_of(op->getOperands(), isDefinedThere) && isHoistable(op))
      op->moveBefore(scopes[level--].block->getParentOp());
    scopes[level].pureOps[hash] = op;
  }

  std::vector<Scope> scopes;
  bool foundLate = false;
};

} // namespace

LogicalResult canonicalize(ModuleOp module) {
  // A value carried through nested loops is seen to be invariant one level at a time.
  constexpr unsigned kMaxWalks = 4;
  for (const tt::FuncOp function : module.getOps<tt::FuncOp>()) {
    if (hasBranches(function))
      continue;
    bool again = true;
    for (unsigned walk = 0; again && walk < kMaxWalks; ++walk) {
      again = Simplifier().run(function);
      removeDeadCode(function);
    }
  }
  return success();
}

} // namespace prong::pipeline
