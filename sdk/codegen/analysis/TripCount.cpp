#include "sdk/codegen/analysis/TripCount.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace prong {

std::optional<uint64_t> countTrips(scf::ForOp loop) {
  APInt lower, upper, step;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)))
    return std::nullopt;
  if (loop.getUnsignedCmp() ? lower.uge(upper) : lower.sge(upper))
    return 0;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)) || !step.isStrictlyPositive())
    return std::nullopt;
  return (upper - lower - 1).udiv(step).getLimitedValue() + 1;
}

} // namespace prong
