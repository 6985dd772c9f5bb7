#include "sdk/codegen/simt/matrix/Producer.h"

#include "sdk/codegen/simt/GeneralAccesses.h"
#include "sdk/codegen/simt/matrix/BlockPrograms.h"
#include "sdk/codegen/simt/matrix/RowCopies.h"

#include "llvm/Support/SaveAndRestore.h"

namespace prong {

using llvm::Value;

Producer::Producer(Program &program, LoopFeed &feed, EngineRing &ring, Value *margins)
    : program(program), builder(program.builder), plan(*program.plan.persistence),
      prefetch(program.plan.prefetches.at(plan.loop)), feed(feed), ring(ring), margins(margins) {}

llvm::FailureOr<Values> Producer::forEachIteration(const Values &initial, Fill fill) {
  size_t lasting = 2 + initial.size();
  auto iterate = [&](Value *index, llvm::ArrayRef<Value *> carried) -> llvm::FailureOr<Values> {
    llvm::FailureOr<Values> own = feed.lowerProducer(index, carried.drop_front(lasting));
    if (llvm::failed(own))
      return llvm::failure();
    RingPlace place{carried[0], carried[1]}, next = feed.placeAfter(place);
    Values filled = fill(place, carried.slice(2, initial.size()));
    return llvm::to_vector(llvm::concat<Value *>(Values{next.slot, next.isOddTurn}, filled, *own));
  };
  auto produce = [&](llvm::ArrayRef<Value *> before) -> llvm::FailureOr<Values> {
    if (llvm::failed(feed.lowerAll(plan.head)))
      return llvm::failure();
    Values carried(before);
    carried.append(feed.firstOfProducer());
    llvm::FailureOr<Values> last = emitFor(builder, program.rangeOf(plan.loop), carried, iterate);
    if (llvm::succeeded(last))
      last->truncate(lasting);
    return last;
  };
  Values first(2, builder.getInt32(0));
  first.append(initial);
  return forEachProgram(program, builder.getInt32(0), 1, first, produce);
}

/// For a tile that is no box. So many `threads` stand in for all of a group's.
void Producer::copyElements(size_t number, Value *slot, unsigned threads) {
  const PrefetchedLoad &load = prefetch.loads[number];
  LoopRange shares{builder.getInt32(0), builder.getInt32(program.geometry.threads.count()), builder.getInt32(threads),
                   false, true};
  emitFor(builder, shares, [&](Value *first) {
    llvm::SaveAndRestore standIn(program.bindings.thread,
                                 builder.CreateAdd(first, builder.CreateAnd(program.thread(), threads - 1)));
    bool isRare = program.plan.boxes.at(load.op).isAlmostSure;
    copyOneByOne(program, load.op, feed.slotAddress(number, slot), load.layout, /*inFlight=*/isRare ? 1 : 4);
  });
}

void Producer::publish(Value *slot) {
  program.plan.matrices.find(prefetch.overlapped.front())->second.instruction->publishShared(builder);
  ring.callFull(slot, nullptr);
}

llvm::LogicalResult Producer::copyByEngine(size_t load) {
  return forEachIteration({}, [&](RingPlace place, llvm::ArrayRef<Value *>) {
    program.setLocation(prefetch.loads[load].op);
    auto byEngine = [&] {
      EngineRing::Coordinates coordinates = ring.locate(load);
      ring.waitUntilFree(place);
      ring.copy(load, coordinates, place.slot, feed.slotAddress(load, place.slot));
      return Values();
    };
    return *emitIf(builder, ring.isBox(load), byEngine, [&] {
      ring.waitUntilFree(place);
      copyElements(load, place.slot, 1U << program.geometry.threads.laneBits);
      publish(place.slot);
      return Values();
    });
  });
}

Value *Producer::marginOf(size_t load, Value *slot) {
  auto bytes = llvm::map_to_vector(prefetch.loads, [&](const PrefetchedLoad &each) {
    return RowCopies::marginBytes(program.plan.boxes.at(each.op));
  });
  return builder.CreatePtrAdd(
      margins, builder.CreateAdd(builder.CreateMul(slot, builder.getInt32(llvm::sum_of(bytes))),
                                 builder.getInt32(llvm::sum_of(llvm::ArrayRef(bytes).take_front(load)))));
}

/// `started` is whether there is a tile, its slot, and each load's skew.
void Producer::finishRows(llvm::ArrayRef<Value *> started, unsigned laterTiles) {
  Value *slot = started[1];
  program.when(started.front(), [&] {
    program.machine.waitForCopies(builder, laterTiles);
    program.machine.warpBarrier(builder);
    for (auto [load, skew] : llvm::enumerate(started.drop_front(2)))
      RowCopies(program, prefetch.loads[load]).move(feed.slotAddress(load, slot), marginOf(load, slot), skew);
    publish(slot);
  });
}

/// The last few tiles wait in a queue while their copies are under way. A slot is freed only once the next is full,
/// which limits it.
llvm::LogicalResult Producer::copyRows() {
  unsigned queued = std::min(prefetch.slots - 2, 2U);
  Values none(2 + prefetch.loads.size(), builder.getInt32(0)), queue;
  none.front() = builder.getFalse();
  for (unsigned tile = 0; tile < queued; ++tile)
    queue.append(none);
  auto advance = [&](llvm::ArrayRef<Value *> waiting, const Values &newest, unsigned laterTiles) {
    finishRows(waiting.take_front(none.size()), laterTiles);
    Values rest(waiting.drop_front(none.size()));
    rest.append(newest);
    return rest;
  };

  llvm::FailureOr<Values> last = forEachIteration(queue, [&](RingPlace place, llvm::ArrayRef<Value *> waiting) {
    ring.waitUntilFree(place);
    Values started{builder.getTrue(), place.slot};
    for (size_t load = 0; load < prefetch.loads.size(); ++load) {
      program.setLocation(prefetch.loads[load].op);
      auto asRows = [&] {
        return Values{RowCopies(program, prefetch.loads[load])
                          .start(feed.slotAddress(load, place.slot), marginOf(load, place.slot))};
      };
      started.append(*emitIf(builder, ring.isBox(load), asRows, [&] {
        copyElements(load, place.slot, plan.producerThreads);
        return Values{builder.getInt32(0)};
      }));
    }
    program.machine.commitCopies(builder);
    return advance(waiting, started, queued);
  });
  if (llvm::failed(last))
    return llvm::failure();
  LoopRange rest{builder.getInt32(0), builder.getInt32(queued), builder.getInt32(1), false, true};
  return emitFor(builder, rest, llvm::ArrayRef(*last).take_back(queue.size()),
                 [&](Value *, llvm::ArrayRef<Value *> waiting) { return advance(waiting, none, 0); });
}

llvm::LogicalResult Producer::emit() {
  if (!prefetch.firstMap)
    return copyRows();
  // Each load has a warp of its own, as one could not keep up with the matrix units.
  bool works = true;
  for (size_t load = 0; load < prefetch.loads.size(); ++load)
    program.when(builder.CreateICmpEQ(program.warp(), builder.getInt32(load)),
                 [&] { works = works && llvm::succeeded(copyByEngine(load)); });
  return llvm::success(works);
}

} // namespace prong
