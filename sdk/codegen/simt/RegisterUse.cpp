#include "sdk/codegen/simt/RegisterUse.h"

#include "sdk/codegen/analysis/TripCount.h"
#include "sdk/codegen/simt/rewrite/CacheWarming.h"

using namespace mlir;

namespace prong {

constexpr unsigned kSmallBlock = 128;

/// A maths function, or a round of a random generator, on a tile. Roots are one instruction.
static bool isCostly(Operation *op) {
  auto call = dyn_cast<tt::ExternElementwiseOp>(op);
  bool isLong = call ? !call.getSymbol().ends_with("sqrt")
                     : isa<math::ExpOp, math::Exp2Op, math::LogOp, math::Log2Op, math::SinOp, math::CosOp, math::ErfOp,
                           tt::MulhiUIOp>(op);
  return isLong && isa<RankedTensorType>(op->getResult(0).getType());
}

bool waitsForLoads(tt::FuncOp kernel, const Geometry &geometry) {
  bool multiplies = false, computes = false, steps = false;
  kernel.walk([&](Operation *op) {
    multiplies |= isa<tt::DotOp>(op);
    computes |= isCostly(op);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      steps |= hasBriefSteps(loop) && !countTrips(loop);
  });
  return !multiplies && (steps || (geometry.threadsPerBlock() <= kSmallBlock && (!computes || hasFewPrograms(kernel))));
}

} // namespace prong
