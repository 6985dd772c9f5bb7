// Reductions and scans. A vector covers part of the axis, or one step of it across the axes inside; the rest of the
// axis is the innermost loop, which carries its state in registers.

#include "sdk/codegen/analysis/Combiners.h"
#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Shuffles.h"
#include "sdk/codegen/loops/Stages.h"

using namespace mlir;

namespace prong::loops {
namespace {

/// How the vectors of a nest lie along one axis.
struct Walk {
  Walk(ArrayRef<int64_t> shape, unsigned axis, int64_t lanes)
      : axis(axis), outer{Shape(shape), vectorBox(shape, lanes)}, steps(outer.box[axis]), chunks(shape[axis] / steps),
        laneStride(denseStrides(outer.box)[axis]) {
    outer.shape[axis] = steps;
  }

  /// The vector number `chunk` along the axis.
  Position at(Position corner, llvm::Value *chunk) const {
    corner.axes[axis].advance(chunk, chunks, steps);
    return corner.spread(outer.box);
  }
  /// Where a lane is along the axis, within its vector.
  int64_t stepOf(int lane) const { return lane / laneStride % steps; }

  unsigned axis;
  /// Visits the first vector of each run along the axis.
  Nest outer;
  /// The elements of the axis in one vector, and the vectors in the axis.
  int64_t steps, chunks;
  int64_t laneStride;
};

Values pickAll(llvm::IRBuilderBase &builder, ArrayRef<llvm::Value *> values, ArrayRef<int> lanes) {
  return Values(llvm::map_range(values, [&](llvm::Value *value) { return pickLanes(builder, value, lanes); }));
}

Values poisonFor(Tiles &tiles, ValueRange tilesOfType, unsigned lanes) {
  return Values(llvm::map_range(tilesOfType.getTypes(), [&](Type type) {
    return llvm::PoisonValue::get(withLanes(tiles.emitter.elementType(type), lanes));
  }));
}

/// `next` for the first chunk, and later its combination with `sofar`. A combiner need not have a neutral element.
Values combineUnlessFirst(Tiles &tiles, Region &combiner, llvm::Value *chunk, ArrayRef<llvm::Value *> sofar,
                          const Values &next) {
  if (isa<llvm::Constant>(chunk))
    return next;
  return *emitIf(
      tiles.builder, tiles.builder.CreateIsNotNull(chunk), [&] { return tiles.combine(combiner, sofar, next); },
      [&] { return next; });
}

/// The neutral element of a combiner that is one op, or null.
llvm::Constant *neutralElement(Tiles &tiles, tt::ReduceOp op) {
  Operation *combiner = commutativeCombiner(op);
  TypedAttr neutral = combiner ? neutralElementOf(combiner) : nullptr;
  return neutral ? tiles.emitter.constant(neutral) : nullptr;
}

/// Combines the lanes along the axis, by halves.
Values reduceLanes(Tiles &tiles, Region &combiner, const Walk &walk, Values values, int64_t lanes) {
  for (int64_t half = walk.steps / 2 * walk.laneStride; half >= walk.laneStride; half /= 2, lanes /= 2) {
    LaneList low, high;
    for (int lane : llvm::seq<int>(lanes))
      (lane & half ? high : low).push_back(lane);
    Values lows = pickAll(tiles.builder, values, low);
    values = tiles.combine(combiner, lows, pickAll(tiles.builder, values, high));
  }
  return values;
}

/// Scans within a vector, in steps that double. `rank` is a lane's place in the order of the scan.
Values scanLanes(Tiles &tiles, tt::ScanOp op, const Walk &walk, Values values, int64_t lanes) {
  llvm::IRBuilderBase &builder = tiles.builder;
  int direction = op.getReverse() ? -1 : 1;
  // After the round for `half`, each aligned group of twice that many is scanned: its second half takes in the last
  // element of its first. That keeps most shuffles inside a 128-bit part of the register.
  for (int64_t half = 1; half < walk.steps; half *= 2) {
    LaneList earlier, blend;
    for (int lane : llvm::seq<int>(lanes)) {
      int64_t rank = op.getReverse() ? walk.steps - 1 - walk.stepOf(lane) : walk.stepOf(lane);
      int64_t back = rank % (2 * half) - (half - 1);
      earlier.push_back(lane - direction * back * walk.laneStride);
      blend.push_back(rank & half ? lane + lanes : lane);
    }
    Values combined = tiles.combine(op.getCombineOp(), pickAll(builder, values, earlier), values);
    for (auto [value, update] : llvm::zip_equal(values, combined))
      value = builder.CreateShuffleVector(value, update, blend);
  }
  return values;
}

} // namespace

void lowerReduce(Tiles &tiles, tt::ReduceOp op) {
  llvm::IRBuilderBase &builder = tiles.builder;
  Region &combiner = op.getCombineOp();
  Inputs inputs = tiles.inputsOf(op.getSrcs());
  // Several registers of partial results hide the latency of the combiner.
  int64_t native = tiles.nativeLanes(inputs.widestBits), room = tiles.machine.vectorRegisters / 4 / op.getNumOperands();
  int64_t lanes = std::min<int64_t>(std::max(tiles.lanesFor(inputs), 2 * native),
                                    native * llvm::bit_floor<uint64_t>(std::max<int64_t>(room, 1)));
  ArrayRef<int64_t> shape = shapeOf(op.getSrcs().front());
  Walk walk(shape, op.getAxis(), ScalarEmitter::isStraightLine(combiner) ? lanes : 1);
  lanes = llvm::product_of(walk.outer.box);

  SmallVector<Value> guests = tiles.schedule.keptBy(op);
  SmallVector<Home, 1> guestHomes, resultHomes;
  for (Value guest : guests)
    guestHomes.emplace_back(tiles.allocateOver(guest, inputs)).constantFrom = tiles.constantFrom(guest);
  for (Value result : llvm::make_filter_range(op.getResults(), isTile))
    resultHomes.push_back(tiles.allocate(result.getType()));

  llvm::Constant *neutral = walk.chunks > 1 ? neutralElement(tiles, op) : nullptr;
  Values initial = neutral ? Values{widen(builder, neutral, lanes)} : poisonFor(tiles, op.getSrcs(), lanes);
  // Where a costly row ends in one repeated value, only the first vector of that is computed.
  llvm::Value *constantFrom = walk.axis + 1 == shape.size() && walk.chunks >= 16 && inputs.cost > 0
                                  ? tiles.constantFrom(op.getSrcs())
                                  : nullptr;
  Prefetches prefetches = tiles.prefetchesFor(inputs);
  size_t count = op.getNumOperands();
  SmallVector<Value> computed(op.getSrcs());
  computed.append(guests);

  walk.outer.emitCorners(builder, Position::origin(shape.size()), [&](const Position &corner) {
    auto takeIn = [&](llvm::Value *chunk, ArrayRef<llvm::Value *> sofar, ArrayRef<llvm::Value *> vectors) {
      for (auto [home, value] : llvm::zip_equal(guestHomes, vectors.drop_front(count)))
        home.view.write(builder, walk.at(corner, chunk), tiles.emitter.toStorage(value));
      Values next(vectors.take_front(count));
      return neutral ? tiles.combine(combiner, sofar, next) : combineUnlessFirst(tiles, combiner, chunk, sofar, next);
    };
    Values vectors;
    auto compute = [&](llvm::Value *chunk, ArrayRef<llvm::Value *> sofar) {
      Position at = walk.at(corner, chunk);
      prefetches.emit(shape, walk.outer.box, at, walk.axis);
      vectors = tiles.compute(computed, inputs, at);
      return takeIn(chunk, sofar, vectors);
    };
    Values partial;
    if (constantFrom) {
      LoopRange rest = upTo(builder, walk.chunks);
      llvm::Value *end = builder.CreateAdd(constantFrom, builder.getInt64(2 * walk.steps - 1));
      rest.lower = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin,
                                                 builder.CreateLShr(end, llvm::Log2_64(walk.steps)), rest.upper);
      partial = emitAtLeastOnce(builder, rest.lower, initial, compute);
      partial = *emitFor(builder, rest, partial,
                         [&](llvm::Value *chunk, auto sofar) { return takeIn(chunk, sofar, vectors); });
    } else {
      partial = emitCountedLoop(builder, walk.chunks, initial, compute);
    }
    Values totals = reduceLanes(tiles, combiner, walk, partial, lanes);

    Shape box = walk.outer.box;
    box[walk.axis] = 1;
    for (auto [result, total] : llvm::zip_equal(op.getResults(), totals))
      if (isTile(result))
        resultHomes[result.getResultNumber()].view.write(builder, corner.spread(box).without(walk.axis),
                                                         tiles.emitter.toStorage(total));
      else
        tiles.bind(result, total);
  });

  for (auto [guest, home] : llvm::zip_equal(guests, guestHomes))
    tiles.bind(guest, home);
  for (auto [result, home] : llvm::zip(op.getResults(), resultHomes))
    tiles.bind(result, home);
}

void lowerScan(Tiles &tiles, tt::ScanOp op) {
  llvm::IRBuilderBase &builder = tiles.builder;
  Region &combiner = op.getCombineOp();
  Inputs inputs = tiles.inputsOf(op.getSrcs());
  Walk walk(shapeOf(op.getSrcs().front()), op.getAxis(),
            ScalarEmitter::isStraightLine(combiner) ? tiles.nativeLanes(inputs.widestBits) : 1);
  int64_t lanes = llvm::product_of(walk.outer.box);

  SmallVector<std::pair<OpResult, Home>, 1> outputs;
  for (OpResult result : op->getOpResults())
    if (!result.use_empty())
      outputs.emplace_back(result, tiles.allocateOver(result, inputs));
  Prefetches prefetches = tiles.prefetcher.take(op, tiles.now, /*isBusy=*/true);
  LaneList last;
  for (int lane : llvm::seq<int>(lanes))
    last.push_back(lane + ((op.getReverse() ? 0 : walk.steps - 1) - walk.stepOf(lane)) * walk.laneStride);

  walk.outer.emitCorners(builder, Position::origin(walk.outer.shape.size()), [&](const Position &corner) {
    emitCountedLoop(builder, walk.chunks, poisonFor(tiles, op.getSrcs(), lanes), [&](llvm::Value *count, auto sofar) {
      Position at =
          walk.at(corner, op.getReverse() ? builder.CreateSub(builder.getInt64(walk.chunks - 1), count) : count);
      prefetches.emit(shapeOf(op.getSrcs().front()), walk.outer.box, at, walk.axis);
      Values values = scanLanes(tiles, op, walk, Evaluator(tiles).getWide(op.getSrcs(), at), lanes);
      values = combineUnlessFirst(tiles, combiner, count, sofar, values);
      for (auto &[result, home] : outputs)
        home.view.write(builder, at, tiles.emitter.toStorage(values[result.getResultNumber()]));
      return pickAll(builder, values, last);
    });
  });
  for (auto &[result, home] : outputs)
    tiles.bind(result, home);
}

} // namespace prong::loops
