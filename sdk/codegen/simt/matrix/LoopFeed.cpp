#include "sdk/codegen/simt/matrix/LoopFeed.h"

#include "sdk/codegen/simt/SharedTile.h"

namespace prong {

using llvm::Value;

LoopFeed::LoopFeed(Program &program, MatrixDots &dots, mlir::scf::ForOp loop, LowerOp lowerOp)
    : program(program), builder(program.builder), dots(dots), loop(loop), prefetch(program.plan.prefetches.at(loop)),
      lowerOp(lowerOp) {}

Value *LoopFeed::slotAddress(size_t load, Value *slot) {
  if (prefetch.slots == 1)
    return rings[load];
  return builder.CreatePtrAdd(rings[load], builder.CreateMul(slot, builder.getInt32(prefetch.loads[load].slotBytes)));
}

RingPlace LoopFeed::placeAfter(RingPlace place) {
  if (prefetch.slots == 1)
    return place;
  Value *wraps = builder.CreateICmpEQ(place.slot, builder.getInt32(prefetch.slots - 1));
  return {builder.CreateSelect(wraps, builder.getInt32(0), builder.CreateAdd(place.slot, builder.getInt32(1))),
          builder.CreateXor(place.isOddTurn, builder.CreateZExt(wraps, builder.getInt32Ty()))};
}

void LoopFeed::bindLoads(Value *slot) {
  for (auto [number, prefetched] : llvm::enumerate(prefetch.loads)) {
    PrefetchedLoad load = prefetched;
    Value *base = slotAddress(number, slot);
    if (load.home)
      dots.setRingSlot(*load.home, base);
    for (mlir::Operation *reader : load.inRegisters)
      program.bind(reader->getResult(0),
                   readShared(program, base, load.layout.place(program.layoutOf(reader->getResult(0))),
                              program.scalars.elementType(load.op.getType())));
  }
}

mlir::BlockArgument LoopFeed::carriedSums(tt::DotOp dot) {
  return loop.getRegionIterArg(dot->use_begin()->getOperandNumber());
}

/// Sums pass through a wait, which hides that they are constant. LLVM would set them once for the loop and once for its
/// exit.
Values LoopFeed::initialValues() {
  program.bindAll(loop.getRegionIterArgs(), program.registersOfAll(loop.getInitArgs()));
  for (tt::DotOp dot : prefetch.overlapped)
    program.bind(carriedSums(dot), dots.finish(dot, program.registersOf(carriedSums(dot)), 0));
  return program.registersOfAll(loop.getRegionIterArgs());
}

void LoopFeed::waitForEarlierDots() { dots.finish(prefetch.overlapped.front(), {}, prefetch.overlapped.size()); }

void LoopFeed::waitForAllDots() {
  for (tt::DotOp dot : prefetch.overlapped) {
    mlir::Value sums = loop.getTiedLoopResult(carriedSums(dot));
    program.bind(sums, dots.finish(dot, program.registersOf(sums), 0));
  }
}

llvm::LogicalResult LoopFeed::lowerAll(llvm::ArrayRef<mlir::Operation *> ops) {
  return llvm::success(llvm::all_of(ops, [&](mlir::Operation *op) { return llvm::succeeded(lowerOp(op)); }));
}

Values LoopFeed::firstOfProducer() {
  return program.registersOfAll(
      llvm::map_to_vector(prefetch.carried, [&](unsigned at) { return loop.getInitArgs()[at]; }));
}

llvm::FailureOr<Values> LoopFeed::lowerProducer(Value *index, llvm::ArrayRef<Value *> carried) {
  program.bind(loop.getInductionVar(), {index});
  program.bindAll(
      llvm::map_to_vector(prefetch.carried, [&](unsigned at) -> mlir::Value { return loop.getRegionIterArg(at); }),
      carried);
  if (llvm::failed(lowerAll(prefetch.producer)))
    return llvm::failure();
  return program.registersOfAll(
      llvm::map_to_vector(prefetch.carried, [&](unsigned at) { return loop.getYieldedValues()[at]; }));
}

} // namespace prong
