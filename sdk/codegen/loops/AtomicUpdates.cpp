#include "sdk/codegen/loops/AtomicUpdates.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/TileFacts.h"
#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Folding.h"
#include "sdk/codegen/loops/Shuffles.h"
#include "sdk/codegen/scalar/Atomics.h"
#include "sdk/codegen/scalar/Calls.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace mlir;

namespace prong::loops {
namespace {

/// Programs seldom share a larger result.
constexpr int64_t kMaxElements = 4096;
constexpr int64_t kLargestTable = 1 << 16;

bool isExtreme(tt::AtomicRMWOp op) {
  return llvm::is_contained({tt::RMWOp::MAX, tt::RMWOp::MIN, tt::RMWOp::UMAX, tt::RMWOp::UMIN}, op.getAtomicRmwOp());
}

/// The atomics that come last in `kernel` and give nothing that is used, the last one first.
SmallVector<tt::AtomicRMWOp> findLastUpdates(tt::FuncOp kernel) {
  SmallVector<tt::AtomicRMWOp> updates;
  if (traitsOf(kernel).maySpin)
    return updates;
  for (Operation &op : llvm::reverse(kernel.getBody().front().without_terminator())) {
    if (!effectsOf(&op).any())
      continue;
    if (!isa<tt::AtomicRMWOp>(op) || !op.use_empty())
      break;
    updates.push_back(cast<tt::AtomicRMWOp>(op));
  }
  return updates;
}

/// Whether a program may learn of another's updates while the launch runs.
bool watchesUpdates(tt::FuncOp kernel) {
  return kernel.walk([](Operation *op) { return WalkResult(failure(isAtomic(op) && !op->use_empty())); })
      .wasInterrupted();
}

/// Whether `op` can be saved up together with `last`, which needs them to be of one commutative kind.
bool canSaveUp(tt::AtomicRMWOp op, tt::AtomicRMWOp last) {
  return op.getAtomicRmwOp() != tt::RMWOp::XCHG && op.getAtomicRmwOp() == last.getAtomicRmwOp() &&
         getElementTypeOrSelf(op.getType()) == getElementTypeOrSelf(last.getType()) &&
         tt::getElementBitWidth(op.getType()) >= 32 && llvm::product_of(shapeOf(op)) <= kMaxElements;
}

/// A table has to be cleared and searched, so it has no more entries than half the i64 number of `updates`.
llvm::Value *tableSizeFor(llvm::IRBuilderBase &builder, llvm::Value *updates) {
  llvm::Value *most = larger(builder, builder.CreateLShr(updates, 1), builder.getInt64(kMaxLanes));
  llvm::Value *zeros = builder.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, most, builder.getTrue());
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, builder.CreateLShr(builder.getInt64(1ULL << 63), zeros),
                                       builder.getInt64(kLargestTable));
}

llvm::Value *isAnyLive(llvm::IRBuilderBase &builder, llvm::Value *addresses) {
  return builder.CreateNot(allLanes(builder, builder.CreateIsNull(addresses)));
}

std::optional<int64_t> innerStep(const TileFacts &facts, Value pointers) {
  return facts.likelyStep(pointers, innermostAxis(shapeOf(pointers)));
}

/// The shape that has one element for each row.
Shape rowsOf(ArrayRef<int64_t> shape) {
  Shape rows(shape);
  rows[innermostAxis(shape)] = 1;
  return rows;
}

bool gainsFromLocks(tt::FuncOp kernel) {
  SmallVector<Value> rows;
  WalkResult result = kernel.walk([&](Operation *op) {
    auto update = dyn_cast<tt::AtomicRMWOp>(op);
    if (!update)
      return isAtomic(op) ? WalkResult::interrupt() : WalkResult::advance();
    if (ArrayRef<int64_t> shape = shapeOf(update); !shape.empty() && shape[innermostAxis(shape)] >= kShortestRow)
      rows.push_back(update.getPtr());
    return op->use_empty() && update.getScope() != tt::MemSyncScope::SYSTEM ? WalkResult::advance()
                                                                            : WalkResult::interrupt();
  });
  if (result.wasInterrupted() || rows.empty())
    return false;
  TileFacts facts(kernel);
  return llvm::any_of(rows, [&](Value row) { return innerStep(facts, row) == 1; });
}

} // namespace

bool isAtomic(Operation *op) {
  auto load = dyn_cast<tt::LoadOp>(op);
  return isa<tt::AtomicRMWOp, tt::AtomicCASOp, tt::AtomicLoadOp, tt::AtomicStoreOp, tt::AtomicPollOp>(op) ||
         (load && load.getIsVolatile());
}

AtomicUpdates::AtomicUpdates(Tiles &tiles, const AccessFactsMap &facts, tt::FuncOp kernel, llvm::Value *programs)
    : tiles(tiles), builder(tiles.builder), facts(facts) {
  if (tiles.machine.hasRegionLocks && gainsFromLocks(kernel)) {
    lockedRegion = builder.CreateAlloca(builder.getInt64Ty());
    builder.CreateStore(builder.getInt64(0), lockedRegion);
  }
  Time end = tiles.schedule.endOf(kernel);
  SmallVector<tt::AtomicRMWOp> last = findLastUpdates(kernel);
  looksFirst.insert_range(llvm::make_filter_range(last, isExtreme));
  kernel.walk([&](tt::AtomicRMWOp op) {
    if (isExtreme(op) && op->use_empty() && op.getSem() == tt::MemSemantic::RELAXED)
      looksFirst.insert(op);
  });
  if (last.empty())
    return;
  // Updates that are saved up take effect in any order, and whoever sees the last may count on those before it.
  if (watchesUpdates(kernel))
    last.truncate(1);
  TileFacts steps(kernel);
  auto allocateZeroed = [&](Type type, llvm::Value *bytes = nullptr) {
    Home home = tiles.allocate(type, end);
    builder.CreateMemSet(home.view.base, builder.getInt8(0), bytes ? bytes : builder.getInt64(home.buffer->bytes),
                         llvm::Align(kScratchAlignment));
    return home.view;
  };
  for (tt::AtomicRMWOp op : last) {
    Type pointers = op.getPtr().getType(), operands = op.getType();
    int64_t elements = llvm::product_of(shapeOf(op));
    bool isScattered = elements > 1 && !innerStep(steps, op.getPtr());
    if (!canSaveUp(op, last.front()) || (isScattered && isExtreme(op)))
      break;
    Pending &saved = pending[op];
    llvm::Value *usedBytes = nullptr;
    if (isScattered) {
      pointers = cast<RankedTensorType>(pointers).clone({kLargestTable});
      operands = cast<RankedTensorType>(operands).clone({kLargestTable});
      saved.tableSize = tableSizeFor(builder, builder.CreateMul(programs, builder.getInt64(elements)));
      usedBytes = builder.CreateMul(saved.tableSize, builder.getInt64(ScalarEmitter::storageBytes(pointers)));
    } else if (isByRows(op)) {
      pointers = cast<RankedTensorType>(pointers).clone(rowsOf(shapeOf(op)));
      saved.counts = allocateZeroed(tt::withElementType(pointers, IntegerType::get(op.getContext(), 64)));
    }
    saved.addresses = allocateZeroed(pointers, usedBytes);
    saved.operands = tiles.allocate(operands, end).view;
  }
}

bool AtomicUpdates::isByRows(tt::AtomicRMWOp op) const {
  if (!locksRegions() || !isTile(op.getPtr()))
    return false;
  const AccessFacts &known = facts.at(op);
  unsigned inner = innermostAxis(shapeOf(op));
  const std::optional<AxisStride> &stride = known.strides[inner];
  return stride && matchPattern(stride->stride, m_One()) && known.run == shapeOf(op)[inner] &&
         known.run >= kShortestRow && !known.oftenBreaks && (known.bounds || !op.getMask());
}

Nest AtomicUpdates::nestOf(tt::AtomicRMWOp op, ArrayRef<int64_t> shape) const {
  int64_t lanes = tiles.nativeLanes(tt::getElementBitWidth(op.getType()));
  return {Shape(shape), vectorBox(shape, shape.empty() ? 1 : std::gcd(lanes, shape[innermostAxis(shape)]))};
}

void AtomicUpdates::lower(tt::AtomicRMWOp op) {
  Prefetches prefetches = tiles.prefetchesFor({});
  if (isByRows(op)) {
    LiveBox live(tiles, facts.at(op), shapeOf(op), op.getMask());
    unsigned inner = innermostAxis(shapeOf(op));
    llvm::Value *hasRows = both(builder, live.isBox, holds(tiles, facts.at(op).strides[inner]->guard));
    emitEither(
        builder, both(builder, hasRows, builder.CreateIsNull(live.starts[inner])),
        [&] { lowerRows(op, live, prefetches); }, [&] { lowerVectors(op, prefetches); });
  } else {
    lowerVectors(op, prefetches);
  }
  holdOnly(builder.getInt64(0));
}

void AtomicUpdates::lowerRows(tt::AtomicRMWOp op, const LiveBox &live, const Prefetches &prefetches) {
  Nest vectors = nestOf(op, shapeOf(op)), rows = Nest::byElement(rowsOf(vectors.shape));
  unsigned inner = innermostAxis(vectors.shape);
  rows.starts = live.starts;
  rows.ends = live.ends;
  rows.starts[inner] = builder.getInt64(0);
  llvm::Value *count = std::exchange(rows.ends[inner], builder.getInt64(1));
  Nest row{Shape(vectors.shape.size(), 1), vectors.box};
  row.shape[inner] = vectors.shape[inner];

  const Pending *saved = pending.contains(op) && pending[op].counts ? &pending[op] : nullptr;
  View operands = saved ? saved->operands : tiles.allocateTemporary(tiles.emitter.storageType(op.getType()), row.shape);
  if (!saved)
    for (unsigned axis : llvm::seq(inner))
      operands.strides[axis] = builder.getInt64(0);
  rows.emitCorners(builder, Position::origin(row.shape.size()), [&](const Position &start) {
    llvm::Value *address = Evaluator(tiles).get(op.getPtr(), start), *isRepeated = builder.getFalse();
    if (saved) {
      isRepeated = builder.CreateAnd(builder.CreateICmpEQ(saved->addresses.read(builder, start), address),
                                     builder.CreateICmpEQ(saved->counts->read(builder, start), count));
      emitWhen(builder, builder.CreateNot(isRepeated), [&] { applySavedRow(op, *saved, start); });
      saved->addresses.write(builder, start, address);
      saved->counts->write(builder, start, count);
    }
    // Another thread is likely to have the lines, which are asked for once they are soon to be written.
    llvm::Value *wanted = choose(builder, isRepeated, operands.address(builder, start), address);
    row.emitCorners(builder, start, [&](const Position &corner) {
      Position at = corner.spread(row.box);
      prefetches.emit(vectors.shape, vectors.box, at);
      emitPrefetch(builder, builder.CreateGEP(operands.element, wanted, corner.axes[inner].emitShared(builder)),
                   Locality::FirstLevel, /*toWrite=*/true);
      llvm::Value *value = Evaluator(tiles).getWide(op.getVal(), at).front();
      operands.write(
          builder, at,
          emitGuarded(builder, isRepeated, [&] { return combine(op, operands.read(builder, at), value); }, value));
    });
    if (!saved)
      applyRow(op, address, operands.base, count);
  });
}

void AtomicUpdates::applySavedRow(tt::AtomicRMWOp op, const Pending &saved, const Position &row) {
  llvm::Value *address = saved.addresses.read(builder, row), *count = saved.counts->read(builder, row);
  applyRow(op, address, saved.operands.address(builder, row), count);
}

void AtomicUpdates::applyRow(tt::AtomicRMWOp op, llvm::Value *address, llvm::Value *operands, llvm::Value *count) {
  llvm::Type *element = tiles.emitter.storageType(op.getType());
  int64_t bytes = ScalarEmitter::storageBytes(op.getType()), lanes = llvm::product_of(nestOf(op, shapeOf(op)).box);
  auto update = [&](llvm::Value *from, llvm::Value *to, int64_t step) {
    emitFor(builder, {.lower = from, .upper = to, .step = builder.getInt64(step), .staysRolled = true},
            [&](llvm::Value *index) {
              llvm::Value *operand = builder.CreateGEP(element, operands, index);
              updateHeld(op, builder.CreateGEP(element, address, index),
                         builder.CreateAlignedLoad(withLanes(element, step), operand, llvm::Align(bytes)));
            });
  };
  auto isLeft = [&](ArrayRef<llvm::Value *> done) { return Values{builder.CreateICmpSLT(done[0], count), done[0]}; };
  std::ignore = emitWhile(builder, builder.getInt64(0), isLeft, [&](ArrayRef<llvm::Value *> done) {
    llvm::Value *first = builder.CreateGEP(element, address, done[0]);
    holdOnly(regionOf(first));
    llvm::Value *bytesAfter =
        builder.CreateAnd(builder.CreateNot(builder.CreatePtrToInt(first, count->getType())), (1 << kRegionBits) - 1);
    llvm::Value *room = builder.CreateAdd(builder.CreateLShr(bytesAfter, llvm::Log2_64(bytes)), builder.getInt64(1));
    llvm::Value *length = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, room, builder.CreateSub(count, done[0]));
    llvm::Value *whole = builder.CreateAdd(done[0], builder.CreateAnd(length, -lanes)),
                *end = builder.CreateAdd(done[0], length);
    update(done[0], whole, lanes);
    update(whole, end, 1);
    return Values{end};
  });
}

void AtomicUpdates::lowerVectors(tt::AtomicRMWOp op, const Prefetches &prefetches) {
  Nest nest = nestOf(op, shapeOf(op));
  nest.emit(builder, [&](const Position &at) {
    prefetches.emit(nest.shape, nest.box, at);
    Values values = Evaluator(tiles).getWide(op->getOperands(), at);
    llvm::Value *addresses = values[0];
    if (op.getMask())
      addresses = builder.CreateSelect(values[2], addresses, llvm::Constant::getNullValue(addresses->getType()));
    auto *saved = pending.find(op);
    if (saved == pending.end() || saved->second.counts)
      return apply(op, addresses, values[1]);
    if (!saved->second.tableSize)
      return saveUp(op, at, addresses, values[1]);
    forEachLive(addresses, values[1], [&](llvm::Value *address, llvm::Value *operand) {
      llvm::Value *index = builder.CreateLShr(builder.CreatePtrToInt(address, builder.getInt64Ty()),
                                              llvm::Log2_32(ScalarEmitter::storageBytes(op.getType())));
      index = builder.CreateAnd(index, builder.CreateSub(saved->second.tableSize, builder.getInt64(1)));
      saveUp(op, {{Coordinate::variable(index, kLargestTable, 1)}}, address, operand);
    });
  });
}

void AtomicUpdates::saveUp(tt::AtomicRMWOp op, const Position &at, llvm::Value *addresses, llvm::Value *operands) {
  const Pending &saved = pending.find(op)->second;
  llvm::Value *previous = saved.addresses.read(builder, at), *sofar = saved.operands.read(builder, at);
  auto fold = [&] { saved.operands.write(builder, at, combine(op, sofar, operands)); };
  auto replace = [&] {
    saved.addresses.write(builder, at, addresses);
    saved.operands.write(builder, at, operands);
    // Another thread is likely to have the line, which has until the next program to come.
    if (lanesOf(addresses) > 1)
      emitPrefetch(builder, pickLanes(builder, addresses, 0), Locality::FirstLevel, /*toWrite=*/true);
    apply(op, previous, sofar);
  };
  emitWhen(builder, isAnyLive(builder, addresses),
           [&] { emitEither(builder, allLanes(builder, builder.CreateICmpEQ(addresses, previous)), fold, replace); });
}

void AtomicUpdates::flush() {
  for (auto &[op, saved] : llvm::reverse(pending)) {
    auto update = cast<tt::AtomicRMWOp>(op);
    Nest nest = saved.counts ? Nest::byElement(saved.addresses.shape) : nestOf(update, saved.addresses.shape);
    if (saved.tableSize)
      nest.ends = {saved.tableSize};
    nest.emit(builder, [&](const Position &at) {
      if (saved.counts)
        return applySavedRow(update, saved, at);
      llvm::Value *addresses = saved.addresses.read(builder, at);
      emitWhen(builder, isAnyLive(builder, addresses),
               [&] { apply(update, addresses, saved.operands.read(builder, at)); });
    });
    holdOnly(builder.getInt64(0));
  }
}

void AtomicUpdates::forEachLive(llvm::Value *addresses, llvm::Value *operands, ElementUpdate update) {
  int64_t lanes = lanesOf(addresses);
  auto spill = [&](llvm::Value *value) {
    View list = tiles.allocateTemporary(value->getType()->getScalarType(), lanes);
    list.write(builder, Position::origin(1).spread(lanes), value);
    return list;
  };
  View addressList = spill(addresses), operandList = spill(operands);
  // Going from one set bit to the next spares a branch that is hard to predict.
  llvm::Type *bits = builder.getInt64Ty();
  llvm::Value *live =
      builder.CreateZExt(builder.CreateBitCast(builder.CreateIsNotNull(addresses), builder.getIntNTy(lanes)), bits);
  auto isAnyLeft = [&](ArrayRef<llvm::Value *> left) { return Values{builder.CreateIsNotNull(left[0]), left[0]}; };
  std::ignore = emitWhile(builder, live, isAnyLeft, [&](ArrayRef<llvm::Value *> left) {
    llvm::Value *first = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left[0], builder.getTrue());
    Position lane{{Coordinate::variable(first, lanes, 1)}};
    update(addressList.read(builder, lane), operandList.read(builder, lane));
    return Values{builder.CreateAnd(left[0], builder.CreateSub(left[0], builder.getInt64(1)))};
  });
}

void AtomicUpdates::apply(tt::AtomicRMWOp op, llvm::Value *addresses, llvm::Value *operands) {
  unsigned lanes = lanesOf(addresses);
  auto byLane = [&] {
    forEachLive(addresses, operands, [&](llvm::Value *address, llvm::Value *operand) {
      llvm::Value *mayChange = builder.getTrue();
      if (looksFirst.contains(op)) {
        llvm::LoadInst *old = builder.CreateLoad(operand->getType(), address);
        old->setAtomic(llvm::AtomicOrdering::Monotonic);
        mayChange = builder.CreateICmpNE(combine(op, old, operand), old);
      }
      emitWhen(builder, mayChange, [&] {
        if (locksRegions())
          applyRun(op, address, operand);
        else
          emitAtomicRmw(builder, op, address, operand, atomicOrdering(op.getSem()));
      });
    });
  };
  if (!locksRegions() || lanes == 1)
    return byLane();
  llvm::Type *element = operands->getType()->getScalarType();
  llvm::Value *first = pickLanes(builder, addresses, 0);
  llvm::Value *run =
      builder.CreateGEP(element, first, builder.CreateStepVector(withLanes(builder.getInt64Ty(), lanes)));
  llvm::Value *isRun = allLanes(builder, builder.CreateICmpEQ(addresses, run));
  llvm::Value *firstRegion = regionOf(first),
              *lastRegion = regionOf(builder.CreateConstGEP1_64(element, first, lanes - 1));
  emitEither(
      builder, builder.CreateAnd(isRun, builder.CreateICmpEQ(firstRegion, lastRegion)),
      [&] { applyRun(op, first, operands); }, byLane);
}

void AtomicUpdates::applyRun(tt::AtomicRMWOp op, llvm::Value *address, llvm::Value *operands) {
  holdOnly(regionOf(address));
  updateHeld(op, address, operands);
}

void AtomicUpdates::updateHeld(tt::AtomicRMWOp op, llvm::Value *address, llvm::Value *operands) {
  llvm::Align alignment(ScalarEmitter::storageBytes(op.getType()));
  llvm::Value *old = builder.CreateAlignedLoad(operands->getType(), address, alignment);
  builder.CreateAlignedStore(combine(op, old, operands), address, alignment);
}

llvm::Value *AtomicUpdates::combine(tt::AtomicRMWOp op, llvm::Value *old, llvm::Value *operands) {
  Type type = getElementTypeOrSelf(op.getType());
  if (op.getAtomicRmwOp() != tt::RMWOp::FADD || type.getIntOrFloatBitWidth() >= 32)
    return llvm::buildAtomicRMWValue(atomicKind(op), builder, old, operands);
  Type wide = Float32Type::get(op.getContext());
  llvm::Value *wideOld = tiles.emitter.convert(old, type, wide);
  return tiles.emitter.convert(builder.CreateFAdd(wideOld, tiles.emitter.convert(operands, type, wide)), wide, type);
}

llvm::Value *AtomicUpdates::regionOf(llvm::Value *address) {
  return builder.CreateLShr(builder.CreatePtrToInt(address, builder.getInt64Ty()), kRegionBits);
}

void AtomicUpdates::holdOnly(llvm::Value *region) {
  if (!locksRegions())
    return;
  llvm::Type *type = region->getType();
  llvm::Value *held = builder.CreateLoad(type, lockedRegion);
  emitWhen(builder, builder.CreateICmpNE(held, region), [&] {
    callExternal(builder, kSwitchRegion, builder.getVoidTy(), {held, region});
    builder.CreateStore(region, lockedRegion);
  });
}

} // namespace prong::loops
