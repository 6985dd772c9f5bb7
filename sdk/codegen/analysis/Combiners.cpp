#include "sdk/codegen/analysis/Combiners.h"

using namespace mlir;

namespace prong {

Operation *commutativeCombiner(tt::ReduceOp op) {
  Block &body = op.getCombineOp().front();
  Operation &first = body.front();
  bool isOneOp = llvm::hasNItems(body, 2) && first.hasTrait<OpTrait::IsCommutative>() &&
                 std::is_permutation(first.operand_begin(), first.operand_end(), body.args_begin(), body.args_end()) &&
                 llvm::equal(body.getTerminator()->getOperands(), first.getResults());
  return isOneOp ? &first : nullptr;
}

TypedAttr neutralElementOf(Operation *op) {
  using namespace mlir::arith;
  // MLIR gives +0.0, which would turn a sum of negative zeros positive.
  if (isa<AddFOp>(op))
    return FloatAttr::get(op->getResult(0).getType(), -0.0);
  bool hasOne = isa<MulFOp, MaxNumFOp, MinNumFOp, MaximumFOp, MinimumFOp, AddIOp, MulIOp, AndIOp, OrIOp, XOrIOp,
                    MaxSIOp, MinSIOp, MaxUIOp, MinUIOp>(op);
  return hasOne ? getNeutralElement(op).value_or(nullptr) : nullptr;
}

} // namespace prong
