#include "sdk/codegen/simt/rewrite/RollTiles.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Range.h"
#include "sdk/codegen/simt/rewrite/Subtiles.h"

using namespace mlir;

namespace prong {
namespace {

/// A loop carries what a reduction or a scan has so far, and starts that at zero, which no pointer is.
bool canRoll(Operation *op) {
  if (isa<tt::ReduceOp, tt::ScanOp>(op))
    return llvm::none_of(op->getOperands(), holdsPointers);
  return Subtiles::canRepeat(op) || isLoopOrBranch(op) || isa<scf::YieldOp, scf::ConditionOp>(op);
}

SmallVector<Value> buildZeros(ImplicitLocOpBuilder &builder, TypeRange like, ArrayRef<int64_t> shape) {
  return llvm::map_to_vector(like, [&](Type type) -> Value {
    Type element = getElementTypeOrSelf(type);
    return arith::ConstantOp::create(
        builder, builder.getZeroAttr(shape.empty() ? element : RankedTensorType::get(shape, element)));
  });
}

/// Repeats the result of a reduction along the axis that it lacks.
Value buildSpread(ImplicitLocOpBuilder &builder, Value reduced, Type like, unsigned axis) {
  return tt::getShape(like).size() == 1
             ? symbolic::buildSplat(builder, like, reduced)
             : tt::BroadcastOp::create(builder, like, tt::ExpandDimsOp::create(builder, reduced, axis));
}

/// The elements of `tiles` at the start or the end of an axis.
ValueRange buildEdge(ImplicitLocOpBuilder &builder, ValueRange tiles, unsigned axis, bool atStart) {
  SmallVector<Value> sources(tiles);
  sources.push_back(symbolic::buildIndex(
      builder, RankedTensorType::get(tt::getShape(tiles.front().getType()), builder.getI32Type()), axis));
  auto reduce = tt::ReduceOp::create(builder, sources, axis);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&reduce.getCombineOp());
  SmallVector<Value> left, right;
  for (SmallVector<Value> *side : {&left, &right})
    for (Value source : sources)
      side->push_back(body->addArgument(getElementTypeOrSelf(source), builder.getLoc()));
  Value isLeft = arith::CmpIOp::create(builder, atStart ? arith::CmpIPredicate::slt : arith::CmpIPredicate::sgt,
                                       left.back(), right.back());
  for (auto [chosen, other] : llvm::zip_equal(left, right))
    chosen = arith::SelectOp::create(builder, isLeft, chosen, other);
  tt::ReduceReturnOp::create(builder, left);
  return reduce.getResults().drop_back();
}

/// A copy of a scan, on other tiles.
tt::ScanOp buildScan(OpBuilder &builder, tt::ScanOp like, ValueRange tiles) {
  auto scan = cast<tt::ScanOp>(builder.clone(*like));
  scan->setOperands(tiles);
  for (auto [result, tile] : llvm::zip_equal(scan.getResults(), tiles))
    result.setType(tile.getType());
  return scan;
}

/// Applies the combiner of a scan to two lists of tiles, element by element, as a scan of pairs.
SmallVector<Value> buildCombination(ImplicitLocOpBuilder &builder, tt::ScanOp like, ValueRange left, ValueRange right) {
  SmallVector<Value> pairs;
  for (auto [first, second] : llvm::zip_equal(left, right))
    pairs.push_back(tt::JoinOp::create(builder, first, second));
  tt::ScanOp scan = buildScan(builder, like, pairs);
  scan.setAxis(tt::getShape(left.front().getType()).size());
  scan.setReverse(false);
  return llvm::map_to_vector(scan.getResults(),
                             [&](Value pair) -> Value { return tt::SplitOp::create(builder, pair).getOutRHS(); });
}

class Roller {
public:
  Roller(tt::FuncOp kernel, int64_t size, int64_t chunks) : kernel(kernel), size(size), chunks(chunks) {}

  /// Finds the tiles to cut, and says whether every op on them allows it.
  bool findLongTiles() {
    bool possible = true;
    auto note = [&](ValueRange values) {
      for (Value value : values) {
        ArrayRef<int64_t> shape = tt::getShape(value.getType());
        possible &= llvm::count(shape, size) <= 1;
        if (llvm::is_contained(shape, size))
          longAxes[value] = llvm::find(shape, size) - shape.begin();
      }
    };
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      note(op->getResults());
      for (Region &region : op->getRegions())
        note(region.getArguments());
      if (!hasLong(op->getOperands()) && !hasLong(op->getResults()))
        return;
      possible &= isa<tt::HistogramOp>(op) ? !hasLong(op->getResults()) : canRoll(op);
      touched.push_back(op);
    });
    return possible;
  }

  void run() {
    rollBlock(kernel.getBody().front());
    eraseLongTiles();
    kernel.walk([](ttg::StashOp stash) {
      if (llvm::any_of(stash->getUsers(), llvm::IsaPred<ttg::GetOp>))
        return;
      for (Operation *put : llvm::to_vector(stash->getUsers()))
        put->erase();
      stash.erase();
    });
  }

private:
  using Body = function_ref<SmallVector<Value>(ImplicitLocOpBuilder &, Subtiles &, Value chunk, ValueRange carried)>;

  bool hasLong(ValueRange values) const {
    return llvm::any_of(values, [&](Value value) { return longAxes.contains(value); });
  }

  Value stashFor(Value tile, Operation *before) {
    SmallVector<int64_t> shape(tt::getShape(tile.getType()));
    shape[longAxes.at(tile)] /= chunks;
    OpBuilder builder(before);
    return stashes[tile] = ttg::StashOp::create(builder, tile.getLoc(),
                                                cast<RankedTensorType>(tile.getType()).clone(shape), chunks);
  }

  /// Makes a loop over the chunks before `op`. The waiting ops that it runs are stashed on the way.
  scf::ForOp loopBefore(Operation *op, ValueRange initial, Body body, bool isBackwards = false) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    auto number = [&](int64_t value) -> Value { return arith::ConstantIntOp::create(builder, value, 32); };
    auto loop = scf::ForOp::create(builder, number(0), number(chunks), number(1), initial,
                                   [](OpBuilder &, Location, Value, ValueRange) {});
    builder.setInsertionPointToStart(loop.getBody());
    Value chunk = loop.getInductionVar();
    if (isBackwards)
      chunk = arith::SubIOp::create(builder, number(chunks - 1), chunk);
    Value range = tt::MakeRangeOp::create(builder, 0, static_cast<int32_t>(size / chunks));
    Value first = arith::MulIOp::create(builder, chunk, number(size / chunks));
    Value positions = arith::AddIOp::create(builder, symbolic::buildSplat(builder, range.getType(), first), range);

    llvm::SetVector<Operation *> ran;
    Subtiles parts(builder, positions, [&](Value tile) -> Value {
      if (Value stash = stashes.lookup(tile))
        return ttg::GetOp::create(builder, stash.getType(), stash, chunk);
      if (waiting.remove(tile.getDefiningOp()))
        ran.insert(tile.getDefiningOp());
      return {};
    });
    SmallVector<Value> next = body(builder, parts, chunk, loop.getRegionIterArgs());
    for (Operation *done : ran)
      for (Value tile : done->getResults())
        ttg::PutOp::create(builder, stashFor(tile, loop), chunk, parts.of(tile, longAxes.at(tile)));
    scf::YieldOp::create(builder, next);
    return loop;
  }

  void runWaiting(Operation *before) {
    if (!waiting.empty())
      loopBefore(before, {}, [&](ImplicitLocOpBuilder &, Subtiles &parts, Value, ValueRange) {
        for (Operation *op : llvm::to_vector(waiting))
          parts.of(op->getResult(0), longAxes.at(op->getResult(0)));
        return SmallVector<Value>();
      });
  }

  /// Each chunk is reduced to one element of the axis, and `op` then reduces those.
  void rollReduction(tt::ReduceOp op) {
    ImplicitLocOpBuilder outside(op.getLoc(), op);
    unsigned axis = op.getAxis();
    SmallVector<int64_t> shape(tt::getShape(op.getSrcs().front().getType()));
    shape[axis] = chunks;
    SmallVector<Value> zeros = buildZeros(outside, op.getResultTypes(), shape);
    scf::ForOp loop =
        loopBefore(op, zeros, [&](ImplicitLocOpBuilder &builder, Subtiles &parts, Value chunk, ValueRange carried) {
          auto sources = llvm::map_to_vector(op.getSrcs(), [&](Value source) { return parts.of(source, axis); });
          Operation *part = builder.clone(*op);
          part->setOperands(sources);
          auto indices = RankedTensorType::get(shape, builder.getI32Type());
          Value isOwn =
              arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, symbolic::buildIndex(builder, indices, axis),
                                    symbolic::buildSplat(builder, indices, chunk));
          SmallVector<Value> next;
          for (auto [result, others] : llvm::zip_equal(part->getResults(), carried))
            next.push_back(
                arith::SelectOp::create(builder, isOwn, buildSpread(builder, result, others.getType(), axis), others));
          return next;
        });
    op->setOperands(loop.getResults());
    llvm::erase(touched, op);
  }

  /// Each chunk is scanned, and then takes in the total of those before it.
  void rollScan(tt::ScanOp op) {
    ImplicitLocOpBuilder outside(op.getLoc(), op);
    unsigned axis = op.getAxis();
    SmallVector<int64_t> others(tt::getShape(op.getSrcs().front().getType()));
    others.erase(others.begin() + axis);
    SmallVector<Value> kept = llvm::map_to_vector(op.getResults(), [&](Value tile) { return stashFor(tile, op); });
    auto body = [&](ImplicitLocOpBuilder &builder, Subtiles &parts, Value chunk, ValueRange totals) {
      auto sources = llvm::map_to_vector(op.getSrcs(), [&](Value source) { return parts.of(source, axis); });
      ValueRange own = buildScan(builder, op, sources).getResults();
      SmallVector<Value> before;
      for (auto [total, tile] : llvm::zip_equal(totals, own))
        before.push_back(buildSpread(builder, total, tile.getType(), axis));
      SmallVector<Value> results = buildCombination(builder, op, before, own);
      Value isFirst =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, chunk,
                                arith::ConstantIntOp::create(builder, op.getReverse() ? chunks - 1 : 0, 32));
      for (auto [result, alone, stash] : llvm::zip_equal(results, own, kept)) {
        result =
            arith::SelectOp::create(builder, symbolic::buildSplat(builder, alone.getType(), isFirst), alone, result);
        ttg::PutOp::create(builder, stash, chunk, result);
      }
      return SmallVector<Value>(buildEdge(builder, results, axis, op.getReverse()));
    };
    loopBefore(op, buildZeros(outside, op.getResultTypes(), others), body, op.getReverse());
  }

  void rollHistogram(tt::HistogramOp op) {
    ImplicitLocOpBuilder outside(op.getLoc(), op);
    auto body = [&](ImplicitLocOpBuilder &builder, Subtiles &parts, Value, ValueRange counts) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value tile) { return parts.of(tile, longAxes.at(tile)); });
      Operation *part = builder.clone(*op);
      part->setOperands(operands);
      return SmallVector<Value>{arith::AddIOp::create(builder, counts.front(), part->getResult(0))};
    };
    op->replaceAllUsesWith(loopBefore(op, buildZeros(outside, op.getType(), op.getType().getShape()), body));
  }

  void rollEffect(Operation *op) {
    SmallVector<Value> kept = llvm::map_to_vector(op->getResults(), [&](Value tile) { return stashFor(tile, op); });
    Value like = op->getNumResults() > 0 ? op->getResult(0) : op->getOperand(0);
    loopBefore(op, {}, [&](ImplicitLocOpBuilder &builder, Subtiles &parts, Value chunk, ValueRange) {
      for (auto [stash, part] : llvm::zip_equal(kept, parts.repeat(op, longAxes.at(like))->getResults()))
        ttg::PutOp::create(builder, stash, chunk, part);
      return SmallVector<Value>();
    });
  }

  /// Gives each long tile that `op` carries a stash, which the operands that become that tile are to be written to.
  void stashCarried(Operation *op) {
    SmallVector<Value> carried(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(carried, region.getArguments());
    for (Value tile : carried) {
      if (!longAxes.contains(tile))
        continue;
      SmallVector<OpOperand *, 2> sources = mergedOperands(tile);
      Value stash = destinations.lookup(sources.back());
      stashes[tile] = stash = stash ? stash : stashFor(tile, op);
      for (OpOperand *source : sources)
        destinations[source] = stash;
    }
  }

  /// All of a chunk is computed before any is written, as one carried tile may be made from another.
  void passOn(Operation *op) {
    auto uses =
        llvm::make_filter_range(op->getOpOperands(), [&](OpOperand &use) { return destinations.contains(&use); });
    if (!uses.empty())
      loopBefore(op, {}, [&](ImplicitLocOpBuilder &builder, Subtiles &parts, Value chunk, ValueRange) {
        auto tiles =
            llvm::map_to_vector(uses, [&](OpOperand &use) { return parts.of(use.get(), longAxes.at(use.get())); });
        for (auto [use, tile] : llvm::zip_first(uses, tiles))
          ttg::PutOp::create(builder, destinations.at(&use), chunk, tile);
        return SmallVector<Value>();
      });
  }

  void rollBlock(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      Effects effects = effectsOf(op);
      if (effects.writes || effects.orders || isLoopOrBranch(op))
        runWaiting(op);
      if (isLoopOrBranch(op)) {
        stashCarried(op);
        passOn(op);
        for (Region &region : op->getRegions())
          for (Block &inner : region)
            rollBlock(inner);
      } else if (op == block.getTerminator()) {
        passOn(op);
      } else if (!hasLong(op->getOperands()) && !hasLong(op->getResults())) {
        continue;
      } else if (isa<tt::ReduceOp>(op) && !hasLong(op->getResults())) {
        rollReduction(cast<tt::ReduceOp>(op));
      } else if (auto scan = dyn_cast<tt::ScanOp>(op); scan && scan.getAxis() == longAxes.at(op->getResult(0))) {
        rollScan(scan);
      } else if (auto histogram = dyn_cast<tt::HistogramOp>(op)) {
        rollHistogram(histogram);
      } else if (isa<tt::ReduceOp, tt::ScanOp>(op) || (isa<tt::LoadOp>(op) && !effects.orders)) {
        waiting.insert(op);
      } else if (effects.any()) {
        rollEffect(op);
      }
    }
    waiting.clear();
  }

  void eraseLongTiles() {
    auto longAmong = [&](ValueRange values) {
      BitVector found;
      for (Value value : values)
        found.push_back(longAxes.contains(value));
      return found;
    };
    for (Operation *op : touched)
      op->eraseOperands(longAmong(op->getOperands()));
    IRRewriter rewriter(kernel.getContext());
    for (Operation *op : llvm::reverse(touched)) {
      if (isLoopOrBranch(op)) {
        for (Region &region : op->getRegions())
          region.front().eraseArguments(longAmong(region.getArguments()));
        rewriter.eraseOpResults(op, longAmong(op->getResults()));
      } else if (!op->hasTrait<OpTrait::IsTerminator>()) {
        op->erase();
      }
    }
  }

  tt::FuncOp kernel;
  int64_t size, chunks;
  DenseMap<Value, unsigned> longAxes;
  /// The ops on long tiles, in the kernel's order.
  SmallVector<Operation *> touched;
  DenseMap<Value, Value> stashes;
  DenseMap<OpOperand *, Value> destinations;
  /// Loads, and reductions and scans along other axes, that no loop has run yet.
  llvm::SetVector<Operation *> waiting;
};

} // namespace

void rollTiles(tt::FuncOp kernel, int64_t tooMany, int64_t chunkElements) {
  ArrayRef<int64_t> largest;
  kernel.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (llvm::product_of(tt::getShape(type)) > llvm::product_of(largest))
        largest = tt::getShape(type);
  });
  if (llvm::product_of(largest) < tooMany)
    return;
  int64_t size = *llvm::max_element(largest);
  // An axis that is cut down to one element would be taken for one that is broadcast.
  Roller roller(kernel, size, std::min(size / 2, llvm::product_of(largest) / chunkElements));
  if (size > 2 && roller.findLongTiles())
    roller.run();
}

} // namespace prong
