#include "sdk/codegen/simt/RegisterUse.h"

#include "sdk/codegen/analysis/TripCount.h"
#include "sdk/codegen/layout/VectorWidth.h"
#include "sdk/codegen/simt/rewrite/CacheWarming.h"

using namespace mlir;

namespace prong {

/// The threads of a small block. One that loops may have twice as many.
constexpr unsigned kSmallBlock = 128;
/// So many single elements for a thread, each with its address, would leave room for too few threads.
constexpr int64_t kManySingles = 32;

/// A maths function, or a round of a random generator, on a tile. Roots are one instruction.
static bool isCostly(Operation *op) {
  auto call = dyn_cast<tt::ExternElementwiseOp>(op);
  bool isLong = call ? !call.getSymbol().ends_with("sqrt")
                     : isa<math::ExpOp, math::Exp2Op, math::LogOp, math::Log2Op, math::SinOp, math::CosOp, math::ErfOp,
                           tt::MulhiUIOp>(op);
  return isLong && isa<RankedTensorType>(op->getResult(0).getType());
}

bool waitsForLoads(tt::FuncOp kernel, const Geometry &geometry) {
  bool multiplies = false, computes = false, loops = false, recurs = false;
  int64_t singles = 0;
  kernel.walk([&](Operation *op) {
    multiplies |= isa<tt::DotOp>(op);
    computes |= isCostly(op);
    if (isa<tt::LoadOp>(op) && VectorWidth::of(op).elements == 1)
      singles += llvm::product_of(tt::getShape(op->getResult(0).getType())) / geometry.threads.count();
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      loops = true;
      recurs |= hasBriefSteps(loop) && !countTrips(loop) &&
                llvm::any_of(loop.getResultTypes(), llvm::IsaPred<RankedTensorType>);
    }
  });
  unsigned threads = geometry.threadsPerBlock();
  bool hasRoom = loops ? threads <= 2 * kSmallBlock : threads <= kSmallBlock && singles < kManySingles;
  return hasRoom && !multiplies && (recurs || !computes || hasFewPrograms(kernel));
}

} // namespace prong
