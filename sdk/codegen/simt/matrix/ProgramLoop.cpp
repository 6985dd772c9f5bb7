#include "sdk/codegen/simt/matrix/ProgramLoop.h"

#include "sdk/codegen/simt/matrix/BlockPrograms.h"
#include "sdk/codegen/simt/matrix/Producer.h"

namespace prong {

using llvm::Value;

ProgramLoop::ProgramLoop(Program &program, MatrixDots &dots, LowerOp lowerOp)
    : LoopFeed(program, dots, program.plan.persistence->loop, lowerOp), plan(*program.plan.persistence),
      engine(*program.machine.copyEngine()) {}

Value *ProgramLoop::turnOf(Value *group) {
  return builder.CreatePtrAdd(
      program.commonShared(),
      builder.CreateAdd(builder.getInt32(plan.commonBytes - plan.groups * CopyEngine::kSignalBytes),
                        builder.CreateMul(group, builder.getInt32(CopyEngine::kSignalBytes))));
}

/// Where the ring is after so many `runs` of the loop, the first of which starts at `from`.
RingPlace ProgramLoop::afterRuns(RingPlace from, Value *runs) {
  LoopRange range = program.rangeOf(loop);
  auto wide = [&](Value *value) {
    return builder.CreateZExt(value, builder.getIntNTy(std::max(32U, value->getType()->getIntegerBitWidth())));
  };
  Value *distance = wide(builder.CreateSub(range.upper, range.lower)),
        *one = llvm::ConstantInt::get(distance->getType(), 1);
  Value *step = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, wide(range.step), one);
  Value *count = builder.CreateAdd(builder.CreateUDiv(builder.CreateSub(distance, one), step), one);
  count = builder.CreateURem(count, llvm::ConstantInt::get(count->getType(), uint64_t{2} * prefetch.slots));
  count = builder.CreateSelect(range.isNotEmpty(builder), builder.CreateTrunc(count, builder.getInt32Ty()),
                               builder.getInt32(0));
  Value *sum = builder.CreateAdd(from.slot, builder.CreateMul(count, runs)), *slots = builder.getInt32(prefetch.slots);
  return {builder.CreateURem(sum, slots),
          builder.CreateXor(from.isOddTurn, builder.CreateAnd(builder.CreateUDiv(sum, slots), 1))};
}

llvm::LogicalResult ProgramLoop::emit(llvm::function_ref<llvm::LogicalResult()> lowerProgram) {
  uint64_t offset = 0;
  for (const PrefetchedLoad &load : prefetch.loads) {
    rings.push_back(builder.CreatePtrAdd(program.commonShared(), builder.getInt32(offset)));
    offset += load.slotBytes * prefetch.slots;
  }
  ThreadShape threads = program.geometry.threads;
  ring.emplace(
      program, prefetch,
      builder.CreatePtrAdd(program.commonShared(), builder.getInt32(plan.commonBytes - Persistence::kSignalRoom)),
      prefetch.firstMap ? prefetch.loads.size() : CopyEngine::kProducerWarps);
  Value *isProducer = builder.CreateICmpEQ(program.group(), builder.getInt32(plan.groups));
  program.when(isProducer, [&] {
    ring->makeSignals();
    program.when(builder.CreateICmpULT(program.thread(), builder.getInt32(plan.groups)),
                 [&] { engine.makeSignal(builder, turnOf(program.thread()), 1U << threads.warpBits); });
  });
  engine.publish(builder);
  program.machine.blockBarrier(builder);

  auto consume = [&](llvm::ArrayRef<Value *> carried) -> llvm::FailureOr<Values> {
    round = {carried[0], carried[1]};
    isOddRun = carried[2];
    if (llvm::failed(lowerProgram()))
      return llvm::failure();
    return Values{round.slot, round.isOddTurn, builder.CreateXor(isOddRun, 1)};
  };
  bool works = true;
  auto asProducer = [&] {
    engine.resizeRegisters(builder, plan.producerRegisters, /*grows=*/false);
    works = llvm::succeeded(
        Producer(program, *this, *ring, builder.CreatePtrAdd(program.commonShared(), builder.getInt32(offset))).emit());
    return Values();
  };
  auto asGroup = [&] {
    engine.resizeRegisters(builder, plan.groupRegisters, /*grows=*/true);
    Value *zero = builder.getInt32(0);
    Values first{zero, zero, builder.CreateXor(program.group(), 1)};
    works = works && llvm::succeeded(forEachProgram(program, program.group(), plan.groups, first, consume));
    return Values();
  };
  std::ignore = emitIf(builder, isProducer, asProducer, asGroup);
  return llvm::success(works);
}

llvm::FailureOr<Values> ProgramLoop::start() {
  RingPlace first = plan.groups == 2 ? afterRuns(round, program.group()) : round;
  if (plan.groups == 2)
    engine.wait(builder, turnOf(program.group()), isOddRun);
  return Values{first.slot, first.isOddTurn, first.slot, builder.getFalse()};
}

llvm::LogicalResult ProgramLoop::beginIteration(llvm::ArrayRef<Value *> state) {
  place = {state[0], state[1]};
  previousSlot = state[2];
  hasStarted = state[3];
  ring->waitUntilFull(place);
  bindLoads(place.slot);
  return llvm::success();
}

llvm::FailureOr<Values> ProgramLoop::endIteration() {
  waitForEarlierDots();
  ring->release(previousSlot, hasStarted);
  RingPlace next = placeAfter(place);
  return Values{next.slot, next.isOddTurn, place.slot, builder.getTrue()};
}

void ProgramLoop::finish(llvm::ArrayRef<Value *> lastState) {
  if (plan.groups == 2)
    ring->arriveAsWarp(turnOf(builder.CreateXor(program.group(), 1)), nullptr);
  waitForAllDots();
  ring->release(lastState[2], lastState[3]);
  round = plan.groups == 2 ? afterRuns(round, builder.getInt32(2)) : RingPlace{lastState[0], lastState[1]};
}

} // namespace prong
