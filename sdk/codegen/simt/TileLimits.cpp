#include "sdk/codegen/simt/TileLimits.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/driver/Diagnostics.h"

using namespace mlir;

namespace prong {

constexpr int64_t kMostInThread = 8192;
/// Each is four times what the registers hold.
constexpr int64_t kMostUnrolledInThread = 1024, kMostUnrolled = 1 << 18;
/// A thread that has this many elements of a tile spills them. They are counted over all ops, as a sort has thousands.
constexpr int64_t kSpilled = 128, kMostSpilled = 1 << 18;

static LogicalResult forEachResult(tt::FuncOp kernel, function_ref<LogicalResult(Operation *, Type)> check) {
  auto visit = [&](Operation *op) -> WalkResult {
    return success(llvm::all_of(op->getResultTypes(), [&](Type type) { return succeeded(check(op, type)); }));
  };
  return failure(kernel.walk(visit).wasInterrupted());
}

LogicalResult checkTileSizes(tt::FuncOp kernel, ThreadShape threads) {
  return forEachResult(kernel, [&](Operation *op, Type type) -> LogicalResult {
    ArrayRef<int64_t> shape = tt::getShape(type);
    if (!llvm::all_of(shape, llvm::isPowerOf2_64))
      return op->emitError() << "the sizes of a tile must be powers of two on a GPU, and " << type << " has others";
    if (int64_t each = llvm::product_of(shape) / threads.count(); each > kMostInThread)
      return emitOutOfResources(op->getLoc(), "elements of one tile in a thread", each, kMostInThread);
    return success();
  });
}

LogicalResult checkUnrolledSizes(tt::FuncOp kernel, ThreadShape threads) {
  auto refuse = [](Operation *op, StringRef resource, int64_t need, int64_t limit) {
    InFlightDiagnostic error = emitOutOfResources(op->getLoc(), resource, need, limit);
    error.attachNote() << "use smaller blocks, and loop over them";
    return LogicalResult(error);
  };
  int64_t most = std::min<int64_t>(kMostUnrolled, kMostUnrolledInThread * threads.count()), spilled = 0;
  LogicalResult fits = forEachResult(kernel, [&](Operation *op, Type type) {
    int64_t elements = llvm::product_of(tt::getShape(type)), each = elements / threads.count();
    if (each >= kSpilled && !mapAxes(op) && !isOrderedReshape(op) && !isa<arith::ConstantOp>(op))
      spilled += each;
    return elements > most ? refuse(op, "elements of a tile that is needed all at once", elements, most) : success();
  });
  if (succeeded(fits) && spilled > kMostSpilled)
    return refuse(kernel, "instructions on tiles that no registers hold", spilled, kMostSpilled);
  return fits;
}

} // namespace prong
