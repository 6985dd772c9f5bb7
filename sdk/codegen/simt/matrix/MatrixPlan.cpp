#include "sdk/codegen/simt/matrix/MatrixPlan.h"

#include "sdk/codegen/simt/matrix/DotLegalization.h"

using namespace mlir;

namespace prong {

/// Whether whole rows of `tile` are wanted in one warp: for the left factor of a dot, or for a reduction along them.
static bool isUsedByRows(Value tile) {
  llvm::SetVector<Value> derived;
  derived.insert(tile);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (OpOperand &use : derived[next].getUses()) {
      Operation *op = use.getOwner();
      auto reduce = dyn_cast<tt::ReduceOp>(op);
      if ((isa<tt::DotOp>(op) && use.getOperandNumber() == 0) ||
          (reduce && reduce.getAxis() + 1 == tt::getShape(tile.getType()).size()))
        return true;
      if (op->hasTrait<OpTrait::Elementwise>() || (isa<tt::DotOp>(op) && use.getOperandNumber() == 2))
        derived.insert_range(op->getResults());
    }
  }
  return false;
}

namespace {

/// A step from one block to another.
struct Step {
  unsigned batch = 0, m = 0, n = 0, k = 0;
};

/// Turns fragments and steps into indices of one operand. What falls outside a small operand wraps, into a copy.
class OperandTiling {
public:
  OperandTiling(Value operand, unsigned Step::*rows, unsigned Step::*columns)
      : shape(tt::getShape(operand.getType())), rows(rows), columns(columns) {}

  LinearLayout tile(const LinearLayout &fragment, ArrayRef<Step> registers, ArrayRef<Step> warps) const {
    LinearLayout layout = fragment.map([&](BitVector32 at) { return index(0, at >> 16, at & 0xffff); });
    for (const Step &step : registers)
      layout.registers.push_back(index(step.batch, step.*rows, step.*columns));
    for (const Step &step : warps)
      layout.warps.push_back(index(step.batch, step.*rows, step.*columns));
    return layout;
  }

private:
  BitVector32 index(unsigned batch, unsigned row, unsigned column) const {
    int64_t height = shape[shape.size() - 2], width = shape.back();
    return (batch * height + row % height) * width + column % width;
  }

  ArrayRef<int64_t> shape;
  unsigned Step::*rows, Step::*columns;
};

/// The steps along one axis that double a block of `first` until it covers `size`.
SmallVector<Step> doublings(unsigned Step::*axis, unsigned first, int64_t size) {
  SmallVector<Step> steps;
  for (unsigned distance = first; distance < size; distance *= 2)
    steps.emplace_back().*axis = distance;
  return steps;
}

/// The sum over K may be taken in any order that both factors agree on. This one gives a thread runs of 32 bytes, so
/// that a packed word is not shared between threads.
void keepNeighboursTogether(MatrixPlan &plan, const DotProblem &problem) {
  BitVector32 alongK = problem.k - 1;
  LinearLayout::Bases inThread, order;
  for (BitVector32 basis : plan.a.withoutRepeats().registers)
    if (basis & alongK)
      inThread.push_back(basis);
  size_t run = std::min<size_t>(inThread.size(), llvm::Log2_32(256 / problem.a.getIntOrFloatBitWidth()));
  order.append(inThread.begin(), inThread.begin() + run);
  llvm::copy_if(plan.a.lanes, std::back_inserter(order), [&](BitVector32 basis) { return basis & alongK; });
  order.append(inThread.begin() + run, inThread.end());
  BitSpan positions(order);
  auto reorder = [&](LinearLayout &layout, unsigned shift) {
    layout = layout.map([&](BitVector32 index) {
      return (index & ~(alongK << shift)) | static_cast<BitVector32>(*positions.solve(index >> shift & alongK))
                                                << shift;
    });
  };
  reorder(plan.a, 0);
  reorder(plan.b, llvm::Log2_64(problem.n));
}

} // namespace

std::optional<MatrixPlan> MatrixPlan::of(tt::DotOp op, const Machine &machine, ThreadShape threads) {
  DotProblem problem = problemOf(op, threads.warpBits);
  problem.aIsChained = comesFromDot(op.getA());
  problem.bLiesInRows = liesInRows(op.getB());
  MatrixPlan plan{.instruction = machine.matrixInstruction(problem)};
  if (!plan.instruction)
    return std::nullopt;
  const MatrixInstruction &instruction = *plan.instruction;
  // ptxas 13.0 can overwrite an asynchronous instruction's factor in registers, though the next iteration needs it.
  auto loop = op->getParentOfType<LoopLikeOpInterface>();
  bool outlastsIteration = instruction.readsShared && loop && loop.isDefinedOutsideOfLoop(op.getA());
  plan.aInRegisters = (problem.aIsChained || isUnpacked(op.getA())) && !outlastsIteration;
  plan.bInRegisters = !plan.aInRegisters && !instruction.readsShared && isUnpacked(op.getB());

  SmallVector<Step> batches = doublings(&Step::batch, 1, op.getType().getNumElements() / (problem.m * problem.n));
  SmallVector<Step> down = doublings(&Step::m, instruction.m, problem.m);
  SmallVector<Step> across = doublings(&Step::n, instruction.n, problem.n);
  bool byRows = instruction.readsShared || plan.aInRegisters || isUsedByRows(op);
  // Otherwise no two warps unpack the same columns, or else each one's share is square, which needs the fewest factors.
  SmallVector<Step> warps;
  while (instruction.c.warps.size() + warps.size() < threads.warpBits) {
    bool isTall = !plan.bInRegisters && instruction.m << down.size() >= instruction.n << across.size();
    SmallVector<Step> &axis = !batches.empty()                                        ? batches
                              : !down.empty() && (byRows || isTall || across.empty()) ? down
                                                                                      : across;
    warps.push_back(axis.empty() ? Step() : axis.pop_back_val());
  }

  auto blocks = llvm::to_vector(llvm::concat<Step>(across, down, batches));
  SmallVector<Step> factorSteps = doublings(&Step::k, instruction.k, problem.k);
  plan.steps = 1U << factorSteps.size();
  plan.blocks = 1U << blocks.size();
  factorSteps.append(blocks);
  plan.a = OperandTiling(op.getA(), &Step::m, &Step::k).tile(instruction.a, factorSteps, warps);
  plan.b = OperandTiling(op.getB(), &Step::k, &Step::n).tile(instruction.b, factorSteps, warps);
  plan.c = OperandTiling(op.getC(), &Step::m, &Step::n).tile(instruction.c, blocks, warps);
  if (!instruction.readsShared && !problem.aIsChained && (plan.aInRegisters || plan.bInRegisters))
    keepNeighboursTogether(plan, problem);
  return plan;
}

} // namespace prong
