#include "sdk/codegen/simt/rewrite/ShortLoops.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/TripCount.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace prong {

constexpr uint64_t kMostIterations = 8;
/// The elements that one thread computes in all iterations, about one instruction each.
constexpr uint64_t kMostWork = 1536;

static bool isShort(scf::ForOp loop, uint64_t iterations, int64_t threads) {
  uint64_t work = 0;
  for (Operation &op : *loop.getBody()) {
    if (op.getNumRegions() > 0 || isa<tt::DotOp>(op))
      return false;
    if (op.getNumResults() > 0 && !isa<tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp>(op))
      work += llvm::divideCeil(llvm::product_of(tt::getShape(op.getResult(0).getType())), threads);
  }
  return iterations <= kMostIterations && work * iterations <= kMostWork && !effectsOf(loop).orders;
}

void unrollShortLoops(tt::FuncOp kernel, int64_t threads) {
  kernel.walk([&](scf::ForOp loop) {
    std::optional<uint64_t> iterations = countTrips(loop);
    if (!iterations || !isShort(loop, *iterations, threads))
      return;
    OpBuilder builder(loop);
    Value index = loop.getLowerBound();
    SmallVector<Value> carried(loop.getInitArgs());
    for (uint64_t left = *iterations; left > 0; --left) {
      IRMapping copies;
      copies.map(loop.getInductionVar(), index);
      copies.map(loop.getRegionIterArgs(), carried);
      for (Operation &op : loop.getBody()->without_terminator())
        builder.clone(op, copies);
      carried =
          llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) { return copies.lookupOrDefault(value); });
      index = builder.createOrFold<arith::AddIOp>(loop.getLoc(), index, loop.getStep());
    }
    loop->replaceAllUsesWith(carried);
    loop.erase();
  });
}

} // namespace prong
