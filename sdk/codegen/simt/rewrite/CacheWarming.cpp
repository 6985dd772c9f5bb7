#include "sdk/codegen/simt/rewrite/CacheWarming.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Rewriting.h"
#include "sdk/codegen/analysis/TripCount.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace prong {
namespace {

constexpr llvm::StringLiteral kWarms = "ttg.warms_cache", kBrief = "ttg.brief_steps";
/// The memory is kept busy by more threads in the grid than this, or by more bytes for a thread in each iteration.
constexpr int64_t kBusyThreads = 144 << 10, kBusyBytes = 192;
/// A load of so many elements for each thread does so by itself.
constexpr int64_t kBusyElements = 32;
/// An iteration that loads no more than this is over sooner than memory answers, so the requests go further ahead.
constexpr int64_t kBriefBytes = 4 << 10;
constexpr unsigned kBriefDistance = 3;
constexpr uint64_t kFewestIterations = 4;

/// Computes the addresses and masks of a loop's later iterations.
class Foresight {
public:
  /// Finds the values of the body that follow from the index, and from carried scalars that do so in turn.
  explicit Foresight(scf::ForOp loop) : loop(loop) {
    for (BlockArgument carried : loop.getRegionIterArgs())
      if (isa<RankedTensorType>(carried.getType()))
        unknown.insert(carried);
    for (size_t before = SIZE_MAX; std::exchange(before, unknown.size()) != unknown.size();) {
      for (Operation &op : loop.getBody()->without_terminator())
        if (op.getNumRegions() > 0 || !isMemoryEffectFree(&op) || isa<tt::ElementwiseInlineAsmOp>(op) ||
            !knows(op.getOperands()))
          unknown.insert_range(op.getResults());
      for (auto [carried, next] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
        if (!knows(next))
          unknown.insert(carried);
    }
  }

  bool knows(ValueRange values) const {
    return llvm::none_of(values, [&](Value value) { return unknown.contains(value); });
  }

  /// What `values` will be `distance` iterations on.
  SmallVector<Value> later(OpBuilder &builder, ArrayRef<Value> values, unsigned distance) const {
    SmallVector<Operation *> ops = sourcesOf(values);
    IRMapping mapping;
    for (unsigned iteration = 0;; ++iteration) {
      for (Operation *op : ops)
        builder.clone(*op, mapping);
      auto mapped = [&](ValueRange all) {
        return llvm::map_to_vector(all, [&](Value value) { return mapping.lookupOrDefault(value); });
      };
      if (iteration == distance)
        return mapped(values);
      Value index = mapping.lookupOrDefault(loop.getInductionVar());
      mapping.map(loop.getRegionIterArgs(), mapped(loop.getYieldedValues()));
      mapping.map(loop.getInductionVar(), arith::AddIOp::create(builder, loop.getLoc(), index, loop.getStep()));
    }
  }

  /// The ops of the body that `values` come from, in this iteration or an earlier one. They are in order.
  SmallVector<Operation *> sourcesOf(ArrayRef<Value> values) const {
    llvm::SetVector<Value> sources(llvm::from_range, values);
    for (size_t next = 0; next < sources.size(); ++next) {
      if (Value source = sources[next]; source.getParentBlock() != loop.getBody())
        continue;
      else if (Operation *op = source.getDefiningOp())
        sources.insert_range(op->getOperands());
      else if (source != loop.getInductionVar())
        sources.insert(loop.getTiedLoopYieldedValue(cast<BlockArgument>(source))->get());
    }
    return llvm::filter_to_vector(llvm::make_pointer_range(*loop.getBody()), [&](Operation *op) {
      return llvm::any_of(op->getResults(), [&](Value result) { return sources.contains(result); });
    });
  }

private:
  mutable scf::ForOp loop;
  llvm::DenseSet<Value> unknown;
};

bool isWorthWarming(scf::ForOp loop) {
  auto stop = [](Operation *op) {
    return isa<LoopLikeOpInterface, tt::DotOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  Effects effects = effectsOf(loop);
  bool takesTurns = effects.writes || !loop.getOps<tt::ReduceOp>().empty() || !loop.getOps<tt::ScanOp>().empty();
  return takesTurns && !loop.getBody()->walk(stop).wasInterrupted() && !effects.orders &&
         countTrips(loop).value_or(UINT64_MAX) >= kFewestIterations;
}

Value isGridSmall(ImplicitLocOpBuilder &builder, int64_t threads) {
  Value programs = arith::ConstantIntOp::create(builder, 1, 32);
  for (tt::ProgramIDDim axis : {tt::ProgramIDDim::X, tt::ProgramIDDim::Y, tt::ProgramIDDim::Z})
    programs = arith::MulIOp::create(builder, programs, tt::GetNumProgramsOp::create(builder, axis));
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ule, programs,
                               arith::ConstantIntOp::create(builder, kBusyThreads / threads, 32));
}

void warm(scf::ForOp loop, int64_t threads) {
  Foresight foresight(loop);
  SmallVector<tt::LoadOp> loads;
  SmallVector<Value> operands;
  int64_t bytes = 0;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>()) {
    SmallVector<Value> own{load.getPtr()};
    if (load.getMask())
      own.push_back(load.getMask());
    int64_t elements = llvm::product_of(tt::getShape(load.getType()));
    if (elements >= kBusyElements * threads || loop.isDefinedOutsideOfLoop(load.getPtr()) || !foresight.knows(own))
      continue;
    loads.push_back(load);
    operands.append(own);
    bytes += elements * llvm::divideCeil(tt::getElementBitWidth(load.getType()), 8);
  }
  if (loads.empty() || bytes > kBusyBytes * threads)
    return;

  unsigned distance = bytes <= kBriefBytes ? kBriefDistance : 1;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  if (distance > 1)
    loop->setAttr(kBrief, builder.getUnitAttr());
  Value isSmall = isGridSmall(builder, threads);
  Value reach = arith::MulIOp::create(builder, loop.getStep(),
                                      arith::ConstantIntOp::create(builder, loop.getStep().getType(), distance));
  builder.setInsertionPointToStart(loop.getBody());
  Value left = arith::SubIOp::create(builder, loop.getUpperBound(), loop.getInductionVar());
  Value exists = arith::CmpIOp::create(builder, arith::CmpIPredicate::ugt, left, reach);
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, arith::AndIOp::create(builder, isSmall, exists)).thenBlock());
  IRMapping later;
  later.map(operands, foresight.later(builder, operands, distance));
  for (tt::LoadOp load : loads) {
    auto request = cast<tt::LoadOp>(builder.clone(*load, later));
    request.getOtherMutable().clear();
    // An ordinary load whose result is unused would be dropped.
    request.setIsVolatile(true);
    request->setAttr(kWarms, builder.getUnitAttr());
  }
}

} // namespace

void warmCache(tt::FuncOp kernel, int64_t threads) {
  bool changed = false;
  kernel.walk([&](scf::ForOp loop) {
    if (isWorthWarming(loop)) {
      warm(loop, threads);
      changed = true;
    }
  });
  if (changed)
    eraseDeadOps(kernel);
}

bool hasBriefSteps(scf::ForOp loop) { return loop->hasAttr(kBrief); }

bool onlyWarmsCache(tt::LoadOp op) { return op->hasAttr(kWarms); }

} // namespace prong
