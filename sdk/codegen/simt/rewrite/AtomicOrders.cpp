#include "sdk/codegen/simt/rewrite/AtomicOrders.h"

#include "sdk/codegen/analysis/MemoryEffects.h"

using namespace mlir;

namespace prong {

/// Whether `matters` holds for an op that can run on one side of `op`, which `step` moves to.
static bool hasOnSide(Operation *op, function_ref<Operation *(Operation *)> step,
                      function_ref<bool(Operation *)> matters) {
  for (; !isa<tt::FuncOp>(op); op = op->getParentOp()) {
    if (isa<scf::ForOp, scf::WhileOp>(op))
      return true;
    for (Operation *other = step(op); other; other = step(other))
      if (matters(other))
        return true;
  }
  return false;
}

/// The ops that must have ended before `op` can start. A select may not need its operands.
static llvm::SetVector<Operation *> prerequisitesOf(Operation *op) {
  llvm::SetVector<Operation *> needed;
  needed.insert(op);
  for (size_t next = 0; next < needed.size(); ++next)
    if (!isa<arith::SelectOp>(needed[next]))
      for (Value operand : needed[next]->getOperands())
        if (Operation *source = operand.getDefiningOp())
          needed.insert(source);
  return needed;
}

void weakenAtomics(tt::FuncOp kernel) {
  kernel.walk([](tt::AtomicRMWOp op) {
    using enum tt::MemSemantic;
    bool acquires = (op.getSem() == ACQUIRE || op.getSem() == ACQUIRE_RELEASE) &&
                    hasOnSide(
                        op, [](Operation *at) { return at->getNextNode(); },
                        [](Operation *later) { return effectsOf(later).any(); });
    bool releases = op.getSem() == RELEASE || op.getSem() == ACQUIRE_RELEASE;
    if (releases) {
      llvm::SetVector<Operation *> needed = prerequisitesOf(op);
      releases = hasOnSide(
          op, [](Operation *at) { return at->getPrevNode(); },
          [&](Operation *earlier) {
            Effects effects = effectsOf(earlier);
            return effects.writes || effects.orders ||
                   (effects.reads && !(isa<tt::LoadOp>(earlier) && needed.contains(earlier)));
          });
    }
    // An acquire also empties the cache for the programs that run there next, which a lock that is taken with a relaxed
    // atomic counts on. Beside a release it costs little.
    if (!releases)
      op.setSem(acquires ? ACQUIRE : RELAXED);
  });
}

} // namespace prong
