#include "sdk/codegen/simt/matrix/ProgramLoop.h"

#include "sdk/codegen/simt/GeneralAccesses.h"

#include "llvm/Support/SaveAndRestore.h"

namespace prong {

using llvm::Value;

ProgramLoop::ProgramLoop(Program &program, MatrixDots &dots, LowerOp lowerOp)
    : LoopFeed(program, dots, program.plan.persistence->loop, lowerOp), plan(*program.plan.persistence),
      engine(*program.machine.copyEngine()) {}

/// The block's program that comes `turns` later, with axis 0 changing fastest. The last axis may pass its end.
ProgramIds ProgramLoop::advance(ProgramIds ids, Value *turns) {
  Value *carry = builder.CreateMul(turns, engine.blockCount(builder));
  for (unsigned axis = 0; axis < 2; ++axis) {
    Value *sum = builder.CreateAdd(ids[axis], carry), *size = program.gridSize(axis);
    Values digit = *emitIf(
        builder, builder.CreateICmpULT(sum, size), [&] { return Values{sum, builder.getInt32(0)}; },
        [&] { return Values{builder.CreateURem(sum, size), builder.CreateUDiv(sum, size)}; });
    ids[axis] = digit[0];
    carry = digit[1];
  }
  ids[2] = builder.CreateAdd(ids[2], carry);
  return ids;
}

/// Runs `step` for the block's programs from the `first`, with the values that it gave last.
llvm::LogicalResult ProgramLoop::forEachProgram(Value *first, unsigned stride, const Values &initial, Step step) {
  Value *zero = builder.getInt32(0);
  Values carried{program.machine.blockId(builder, 0), zero, zero, first};
  carried.append(initial);
  Barriers::Loop programs(program.barriers);
  auto find = [&](llvm::ArrayRef<Value *> values) {
    ProgramIds ids = advance({values[0], values[1], values[2]}, values[3]);
    Values found{builder.CreateICmpULT(ids[2], program.gridSize(2)), ids[0], ids[1], ids[2]};
    llvm::append_range(found, values.drop_front(4));
    return found;
  };
  auto run = [&](llvm::ArrayRef<Value *> values) -> llvm::FailureOr<Values> {
    program.bindings.programIds = {values[0], values[1], values[2]};
    llvm::FailureOr<Values> next = step(values.drop_front(3));
    if (llvm::succeeded(next))
      next->insert(next->begin(), {values[0], values[1], values[2], builder.getInt32(stride)});
    programs.repeat();
    return next;
  };
  if (llvm::failed(emitWhile(builder, carried, find, run)))
    return llvm::failure();
  programs.leave();
  return llvm::success();
}

/// For a tile that is no box. The warp stands in for each of a group's.
void ProgramLoop::copyByThreads(size_t number, RingPlace to) {
  ring->waitUntilFree(to);
  const PrefetchedLoad &load = prefetch.loads[number];
  unsigned lanes = 1U << program.geometry.threads.laneBits;
  LoopRange warps{builder.getInt32(0), builder.getInt32(program.geometry.threads.count()), builder.getInt32(lanes),
                  false, true};
  emitFor(builder, warps, [&](Value *first) {
    llvm::SaveAndRestore standIn(program.bindings.thread,
                                 builder.CreateAdd(first, builder.CreateAnd(program.thread(), lanes - 1)));
    copyOneByOne(program, load.op, slotAddress(number, to.slot), load.layout, load.isAsync ? 1 : 4);
  });
  engine.publish(builder);
  ring->callFull(to.slot, nullptr);
}

/// Each load has a warp of its own, as one could not keep up with the matrix units.
llvm::LogicalResult ProgramLoop::emitProducer(size_t load) {
  auto iterate = [&](Value *index, llvm::ArrayRef<Value *> carried) -> llvm::FailureOr<Values> {
    RingPlace to{carried[0], carried[1]};
    llvm::FailureOr<Values> next = lowerProducer(index, carried.drop_front(2));
    if (llvm::failed(next))
      return llvm::failure();
    program.setLocation(prefetch.loads[load].op);
    auto byEngine = [&] { return ring->fill(load, to, slotAddress(load, to.slot)), Values(); };
    std::ignore = emitIf(builder, ring->isBox(load), byEngine, [&] { return copyByThreads(load, to), Values(); });
    to = placeAfter(to);
    next->insert(next->begin(), {to.slot, to.isOddTurn});
    return next;
  };
  auto produce = [&](llvm::ArrayRef<Value *> to) -> llvm::FailureOr<Values> {
    if (llvm::failed(lowerAll(plan.head)))
      return llvm::failure();
    Values carried(to);
    carried.append(firstOfProducer());
    llvm::FailureOr<Values> last = emitFor(builder, program.rangeOf(loop), carried, iterate);
    if (llvm::succeeded(last))
      last->truncate(2);
    return last;
  };
  Value *zero = builder.getInt32(0);
  return forEachProgram(zero, 1, {zero, zero}, produce);
}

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
  ring.emplace(program, prefetch, builder.CreatePtrAdd(program.commonShared(), builder.getInt32(offset)));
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
    for (size_t load = 0; load < prefetch.loads.size(); ++load)
      program.when(builder.CreateICmpEQ(program.warp(), builder.getInt32(load)),
                   [&] { works = works && llvm::succeeded(emitProducer(load)); });
    return Values();
  };
  auto asGroup = [&] {
    engine.resizeRegisters(builder, plan.groupRegisters, /*grows=*/true);
    Value *zero = builder.getInt32(0);
    Values first{zero, zero, builder.CreateXor(program.group(), 1)};
    works = works && llvm::succeeded(forEachProgram(program.group(), plan.groups, first, consume));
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
