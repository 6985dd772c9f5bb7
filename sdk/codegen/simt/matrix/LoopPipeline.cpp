#include "sdk/codegen/simt/matrix/LoopPipeline.h"

#include "sdk/codegen/simt/Accesses.h"
#include "sdk/codegen/simt/GeneralAccesses.h"
#include "sdk/codegen/simt/SharedTile.h"

#include "llvm/Support/SaveAndRestore.h"

namespace prong {

using llvm::Value;

Values LoopPipeline::State::flatten() const {
  Values values{index, exists, place.slot, place.isOddTurn, hasStarted, hasFallenBack};
  values.append(carried);
  return values;
}

LoopPipeline::State LoopPipeline::State::from(llvm::ArrayRef<Value *> values) {
  return {values[0], values[1], {values[2], values[3]}, values[4], values[5], Values(values.drop_front(6))};
}

LoopPipeline::LoopPipeline(Program &program, MatrixDots &dots, mlir::scf::ForOp loop, LowerOp lowerOp)
    : LoopFeed(program, dots, loop, lowerOp), range(program.rangeOf(loop)),
      anyAsync(llvm::any_of(prefetch.loads, [](const PrefetchedLoad &load) { return load.isAsync; })) {}

/// Whether a slot is filled at the end of an iteration, which gives others the most time to finish with it.
bool LoopPipeline::fillsLate() const {
  return !prefetch.overlapped.empty() || (engine && prefetch.stages > 3 && !prefetch.covering);
}

/// The threads copy a tile themselves if it is no box, as when its rows wrap around.
void LoopPipeline::copyBoxes() {
  auto loads = llvm::seq(prefetch.loads.size());
  Values slots = llvm::map_to_vector(loads, [&](size_t load) { return slotAddress(load, state.place.slot); });
  Value *areBoxes = builder.CreateAnd(llvm::map_to_vector(loads, [&](size_t load) { return engine->isBox(load); }));
  Value *isCopyingWarp = builder.CreateICmpULT(program.warp(), builder.getInt32(loads.size()));
  program.when(builder.CreateAnd({state.exists, areBoxes, isCopyingWarp}), [&] {
    // Waiting before the tile is located, and not after, makes attention several percent faster.
    engine->waitUntilFree(state.place);
    for (size_t load : loads)
      program.when(builder.CreateICmpEQ(program.warp(), builder.getInt32(load)),
                   [&] { engine->copy(load, engine->locate(load), state.place.slot, slots[load]); });
  });
  Value *fallsBack = builder.CreateAnd(state.exists, builder.CreateNot(areBoxes));
  state.hasFallenBack = builder.CreateOr(state.hasFallenBack, fallsBack);
  program.when(state.hasFallenBack, [&] {
    program.when(fallsBack, [&] {
      engine->waitUntilFree(state.place);
      engine->callFull(state.place.slot, isCopyingWarp);
      for (auto [load, slot] : llvm::zip_equal(prefetch.loads, slots)) {
        program.setLocation(load.op);
        if (!load.isAsync)
          copyOneByOne(program, load.op, slot, load.layout, /*inFlight=*/8);
        else if (program.plan.boxes.at(load.op).isAlmostSure)
          copyOneByOne(program, load.op, slot, load.layout);
        else
          copyToShared(program, load.op, slot, load.layout);
      }
    });
    program.machine.commitCopies(builder);
  });
}

/// Runs the producer for `state`, and starts either the loads that are asynchronous or those that are not.
llvm::LogicalResult LoopPipeline::produce(bool async) {
  if (engine ? !async
             : llvm::none_of(prefetch.loads, [&](const PrefetchedLoad &load) { return load.isAsync == async; }))
    return llvm::success();
  llvm::SaveAndRestore speculating(program.iterationExists, state.exists);
  llvm::FailureOr<Values> next = lowerProducer(state.index, state.carried);
  if (llvm::failed(next))
    return llvm::failure();
  nextCarried = *next;

  if (engine) {
    program.setLocation(prefetch.loads.front().op);
    copyBoxes();
    return llvm::success();
  }
  for (auto [number, load] : llvm::enumerate(prefetch.loads)) {
    if (load.isAsync != async)
      continue;
    program.setLocation(load.op);
    if (async)
      copyToShared(program, load.op, slotAddress(number, state.place.slot), load.layout);
    else
      loaded.emplace_back(number, loadRegisters(program, load.op));
  }
  if (async)
    program.machine.commitCopies(builder);
  return llvm::success();
}

void LoopPipeline::writeLoaded() {
  for (const auto &[number, registers] : std::exchange(loaded, {})) {
    PrefetchedLoad load = prefetch.loads[number];
    writeShared(program, slotAddress(number, state.place.slot), load.layout.place(program.layoutOf(load.op)),
                registers);
  }
}

Values LoopPipeline::nextState() {
  // While an iteration exists, the distance to the bound fits an unsigned number, however the index would wrap.
  Value *hasNext = builder.CreateICmpUGT(builder.CreateSub(range.upper, state.index), range.step);
  return State{builder.CreateAdd(state.index, range.step),
               builder.CreateAnd(state.exists, hasNext),
               placeAfter(state.place),
               state.hasStarted,
               state.hasFallenBack,
               nextCarried}
      .flatten();
}

llvm::FailureOr<Values> LoopPipeline::start() {
  llvm::SmallVector<MemoryAccess> accesses{MemoryAccess::globalRead()};
  for (const PrefetchedLoad &load : prefetch.loads) {
    buffers.push_back(
        program.allocate(load.slotBytes * prefetch.slots, load.home ? Home::kAlignment : kWidestAccessBytes));
    rings.push_back(program.addressOf(buffers.back()));
    accesses.push_back(buffers.back().write());
  }
  if (prefetch.firstMap) {
    buffers.push_back(program.allocate(EngineRing::signalBytes(prefetch)));
    program.barriers.before(buffers.back().write());
    engine.emplace(program, prefetch, program.addressOf(buffers.back()), prefetch.loads.size()).makeSignals();
    program.machine.copyEngine()->publish(builder);
    program.barriers.synchronize();
  } else {
    program.barriers.before(accesses);
  }

  Value *zero = builder.getInt32(0);
  State first{range.lower,        range.isNotEmpty(builder), {zero, zero},
              builder.getFalse(), builder.getFalse(),        firstOfProducer()};
  LoopRange early{builder.getInt32(0), builder.getInt32(prefetch.stages - 1), builder.getInt32(1), false, true};
  return program.emitLoop(early, first.flatten(),
                          [&](Value *, llvm::ArrayRef<Value *> carried) -> llvm::FailureOr<Values> {
                            state = State::from(carried);
                            if (llvm::failed(produce(true)) || llvm::failed(produce(false)))
                              return llvm::failure();
                            writeLoaded();
                            return nextState();
                          });
}

void LoopPipeline::waitForOwnCopies() {
  if (anyAsync)
    program.machine.waitForCopies(builder, prefetch.stages - 2);
  for (const PrefetchedLoad &load : prefetch.loads) {
    if (const MatrixInstruction *reader = load.home ? program.plan.factors.homes[*load.home].directReader : nullptr) {
      reader->publishShared(builder);
      break;
    }
  }
}

llvm::LogicalResult LoopPipeline::beginIteration(llvm::ArrayRef<Value *> carriedState) {
  state = State::from(carriedState);
  // The producer is one slot short of a whole turn ahead.
  RingPlace place = placeAfter(state.place);
  place.isOddTurn = builder.CreateXor(place.isOddTurn, 1);
  if (engine) {
    program.when(state.hasFallenBack, [&] {
      waitForOwnCopies();
      program.machine.blockBarrier(builder);
    });
    engine->waitUntilFull(place);
  } else {
    waitForOwnCopies();
    program.barriers.synchronize();
  }
  if (llvm::failed(produce(false)) || (!fillsLate() && !prefetch.covering && llvm::failed(produce(true))))
    return llvm::failure();

  bindLoads(place.slot);
  return llvm::success();
}

llvm::LogicalResult LoopPipeline::after(mlir::Operation *op) {
  if (op != prefetch.covering)
    return llvm::success();
  if (llvm::SaveAndRestore body(program.bindings); llvm::failed(produce(true)))
    return llvm::failure();
  program.bind(op->getResult(0), dots.finish(prefetch.covering, program.registersOf(op->getResult(0)), 0));
  return llvm::success();
}

llvm::FailureOr<Values> LoopPipeline::endIteration() {
  if (!prefetch.overlapped.empty()) {
    waitForEarlierDots();
    engine ? engine->release(state.place.slot, state.hasStarted) : program.barriers.synchronize();
  } else if (engine) {
    engine->release(placeAfter(state.place).slot, nullptr);
  }
  state.hasStarted = builder.getTrue();
  if (fillsLate() && llvm::failed(produce(true)))
    return llvm::failure();
  if (prefetch.slots == 1)
    program.barriers.synchronize();
  writeLoaded();
  return nextState();
}

void LoopPipeline::finish(llvm::ArrayRef<Value *>) {
  waitForAllDots();
  if (anyAsync)
    program.machine.waitForCopies(builder, 0);
  if (engine) {
    program.barriers.synchronize();
    engine->dropSignals();
  }
  for (const SharedBuffer &buffer : buffers) {
    if (!engine || buffer == buffers.back())
      program.barriers.after(buffer.write());
    program.release(buffer);
  }
}

} // namespace prong
