#include "sdk/codegen/simt/rewrite/RunningTotals.h"

#include "core/ir/Encoding.h"
#include "sdk/codegen/analysis/Combiners.h"
#include "sdk/codegen/layout/Views.h"

using namespace mlir;

namespace prong {
namespace {

struct RunningTotal {
  BlockArgument total;
  /// The reduction, the views of its result, and last the op that adds that to the total.
  SmallVector<Operation *> steps;
  TypedAttr neutral;
};

/// Sums of narrow floats would lose too much in another order, and products of floats could overflow.
bool mayRegroup(Operation *op) {
  auto floatType = dyn_cast<FloatType>(op->getResult(0).getType());
  return !isa<arith::MulFOp>(op) && (!floatType || floatType.getWidth() >= (isa<arith::AddFOp>(op) ? 32 : 16));
}

std::optional<RunningTotal> findRunningTotal(scf::ForOp loop, BlockArgument total) {
  Operation *update = loop.getTiedLoopYieldedValue(total)->get().getDefiningOp();
  if (!total.hasOneUse() || update != *total.user_begin() || update->getNumOperands() != 2)
    return std::nullopt;
  auto isPrivate = [&](Operation *op) { return op && op->hasOneUse() && op->getParentOp() == loop; };
  SmallVector<Operation *> steps{update, update->getOperand(1 - total.use_begin()->getOperandNumber()).getDefiningOp()};
  while (isa_and_nonnull<ttg::ConvertLayoutOp, tt::ExpandDimsOp>(steps.back()))
    steps.push_back(steps.back()->getOperand(0).getDefiningOp());
  auto reduce = dyn_cast_or_null<tt::ReduceOp>(steps.back());
  if (!reduce || !llvm::all_of(steps, isPrivate) ||
      !getLayout(cast<RankedTensorType>(reduce->getOperandTypes()[0]))->isPermutation())
    return std::nullopt;
  Operation *combiner = commutativeCombiner(reduce);
  bool fits = combiner && combiner->getName() == update->getName() && mayRegroup(combiner);
  TypedAttr neutral = fits ? neutralElementOf(combiner) : nullptr;
  if (!neutral)
    return std::nullopt;
  return RunningTotal{total, llvm::to_vector(llvm::reverse(steps)), neutral};
}

LinearLayout layoutOf(Value tile) { return *getLayout(cast<RankedTensorType>(tile.getType())); }

Value reshape(OpBuilder &builder, Value tile, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(tile));
  return tt::ReshapeOp::create(builder, tile.getLoc(), withLayout(type, layoutOf(tile)), tile);
}

/// The operand of `reduce`, shortened along the axis until each thread has one element there.
Value reduceWithinThreads(OpBuilder &builder, tt::ReduceOp reduce) {
  Value tile = reduce->getOperand(0);
  SmallVector<int64_t> shape(tt::getShape(tile.getType()));
  for (;;) {
    BitVector32 own = 0;
    for (BitVector32 basis : layoutOf(tile).registers)
      own |= basis & IndexBits(shape).mask(reduce.getAxis());
    if (own == 0)
      return tile;
    int64_t inner = int64_t{1} << std::countr_zero(own),
            run = int64_t{1} << std::countr_one(own / static_cast<unsigned>(inner));
    int64_t outer = llvm::product_of(shape) / run / inner;
    Value runs = reshape(builder, tile, {outer, run, inner});
    auto part = cast<tt::ReduceOp>(builder.clone(*reduce));
    part->setOperand(0, runs);
    part.setAxis(1);
    auto type = RankedTensorType::get({outer, inner}, getElementTypeOrSelf(tile));
    part->getResult(0).setType(type);
    part->getResult(0).setType(withLayout(type, layoutOfResult(part, layoutOf(runs))->canonical()));
    shape[reduce.getAxis()] /= run;
    tile = reshape(builder, part->getResult(0), shape);
  }
}

void defer(scf::ForOp loop, RunningTotal running) {
  auto reduce = cast<tt::ReduceOp>(running.steps.front());
  Operation *update = running.steps.back();
  OpBuilder builder(reduce);
  Value part = reduceWithinThreads(builder, reduce);
  auto type = cast<RankedTensorType>(part.getType());

  OpOperand &initial = *loop.getTiedLoopInit(running.total);
  Value result = loop.getTiedLoopResult(running.total);
  result.replaceAllUsesWith(update->getResult(0));
  running.total.replaceAllUsesWith(initial.get());
  running.total.setType(type);
  result.setType(type);
  Operation *own = builder.create(update->getLoc(), update->getName().getIdentifier(), {running.total, part}, type,
                                  update->getAttrs());
  loop.getTiedLoopYieldedValue(running.total)->set(own->getResult(0));
  builder.setInsertionPoint(loop);
  initial.set(arith::ConstantOp::create(builder, loop.getLoc(), DenseElementsAttr::get(type, running.neutral)));
  reduce->setOperand(0, result);
  for (Operation *step : llvm::reverse(running.steps))
    step->moveAfter(loop);
}

} // namespace

void deferRunningTotals(tt::FuncOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  for (scf::ForOp loop : loops)
    for (BlockArgument total : loop.getRegionIterArgs())
      if (std::optional<RunningTotal> running = findRunningTotal(loop, total))
        defer(loop, *running);
}

} // namespace prong
