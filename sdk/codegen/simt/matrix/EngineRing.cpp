#include "sdk/codegen/simt/matrix/EngineRing.h"

namespace prong {

using llvm::Value;

EngineRing::EngineRing(Program &program, const Prefetch &prefetch, Value *signals, unsigned fillers)
    : program(program), builder(program.builder), engine(*program.machine.copyEngine()), prefetch(prefetch),
      signals(signals), fillers(fillers) {}

void EngineRing::makeSignals() {
  forEachSignal([&](Signal kind, Value *address) {
    engine.makeSignal(builder, address, kind == Signal::Full ? fillers : 1U << program.geometry.threads.warpBits);
  });
}

void EngineRing::dropSignals() {
  forEachSignal([&](Signal, Value *address) { engine.dropSignal(builder, address); });
}

Value *EngineRing::signal(Signal kind, Value *slot) {
  Value *first = builder.CreatePtrAdd(signals, builder.getInt32(kind == Signal::Full ? 0 : signalBytes(prefetch) / 2));
  return builder.CreatePtrAdd(first, builder.CreateMul(slot, builder.getInt32(CopyEngine::kSignalBytes)));
}

void EngineRing::forEachSignal(llvm::function_ref<void(Signal, Value *)> action) {
  program.when(builder.CreateICmpULT(program.thread(), builder.getInt32(prefetch.slots)), [&] {
    for (Signal kind : {Signal::Full, Signal::Free})
      action(kind, signal(kind, program.thread()));
  });
}

void EngineRing::waitUntilFull(RingPlace place) {
  engine.wait(builder, signal(Signal::Full, place.slot), place.isOddTurn);
}

void EngineRing::waitUntilFree(RingPlace place) {
  engine.wait(builder, signal(Signal::Free, place.slot), builder.CreateXor(place.isOddTurn, 1));
}

EngineRing::Coordinates EngineRing::locate(size_t load) {
  const Box &box = boxOf(load);
  llvm::Type *wide = builder.getInt64Ty(), *word = builder.getInt32Ty();
  unsigned bytes = box.elementBytes(), panel = box.panelWidth();
  Value *rowsOff = builder.CreateSub(builder.getInt32(box.height()), scalar(box.rows));
  // Of the panel before the first, so that no panel has to step back from it.
  Value *origin =
      builder.CreateAdd(builder.CreatePtrToInt(program.parameter(box.baseArgument), wide),
                        builder.CreateAdd(builder.CreateMul(builder.CreateZExt(rowsOff, wide), scalar(box.rowBytes)),
                                          builder.getInt64(uint64_t{panel} * bytes)));
  Value *offset = builder.CreateSub(builder.CreatePtrToInt(scalar(box.first), wide), origin);
  Value *near = builder.CreateAnd(builder.CreateTrunc(builder.CreateLShr(offset, Box::kPieceBits), word),
                                  (1U << Box::kFarBits) - 1);
  Value *far = builder.CreateTrunc(builder.CreateLShr(offset, Box::kPieceBits + Box::kFarBits), word);

  Coordinates panels;
  for (unsigned column = 0; column < box.width(); column += panel) {
    Value *end = builder.getInt32(column + panel);
    Value *keptEnd = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, end, scalar(box.columns));
    Value *pieces = builder.CreateLShr(keptEnd, Box::kPieceBits - llvm::Log2_32(bytes));
    panels.push_back({builder.CreateSub(end, keptEnd), rowsOff, builder.CreateAdd(near, pieces), far});
  }
  return panels;
}

void EngineRing::copy(size_t load, const Coordinates &coordinates, Value *slot, Value *destination) {
  Value *full = signal(Signal::Full, slot), *leader = engine.electLane(builder);
  unsigned bytes = boxOf(load).bytes();
  engine.arrive(builder, full, leader, bytes);
  for (auto [panel, at] : llvm::enumerate(coordinates))
    engine.copy(builder, builder.CreatePtrAdd(destination, builder.getInt32(panel * bytes / coordinates.size())),
                program.tensorMap(*prefetch.firstMap + load), at, full, leader);
}

void EngineRing::callFull(Value *slot, Value *predicate) { arriveAsWarp(signal(Signal::Full, slot), predicate); }

void EngineRing::release(Value *slot, Value *predicate) { arriveAsWarp(signal(Signal::Free, slot), predicate); }

void EngineRing::arriveAsWarp(Value *signal, Value *predicate) {
  program.machine.warpBarrier(builder);
  Value *isFirstLane = program.hasNoneOf((1U << program.geometry.threads.laneBits) - 1);
  engine.arrive(builder, signal, program.both(isFirstLane, predicate), 0);
}

} // namespace prong
