#include "sdk/codegen/loops/Access.h"

#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Folding.h"

using namespace mlir;

namespace prong::loops {

LiveBox::LiveBox(Tiles &tiles, const AccessFacts &facts, ArrayRef<int64_t> shape, Value mask) {
  llvm::IRBuilderBase &builder = tiles.builder;
  isBox = facts.bounds    ? holds(tiles, facts.bounds->guard)
          : facts.allTrue ? holds(tiles, facts.allTrue)
                          : builder.getInt1(!mask);
  for (auto [axis, size] : llvm::enumerate(shape)) {
    starts.push_back(builder.getInt64(0));
    ends.push_back(builder.getInt64(size));
    if (facts.bounds) {
      auto bound = [&](Value value) { return builder.CreateZExt(tiles.scalar(value), builder.getInt64Ty()); };
      starts.back() = bound(facts.bounds->lo[axis]);
      ends.back() = choose(builder, isBox, bound(facts.bounds->hi[axis]), ends.back());
    }
  }
}

Access::Access(Tiles &tiles, const AccessFacts &facts, Value pointers, Value mask)
    : LiveBox(tiles, facts, shapeOf(pointers), mask), tiles(tiles), builder(tiles.builder), facts(facts),
      pointers(pointers), mask(mask), shape(shapeOf(pointers)) {
  if (facts.bounds)
    tiles.maskBounds.try_emplace(mask, *facts.bounds);
}

Access::Access(Tiles &tiles, const AccessFacts &facts, tt::LoadOp op)
    : Access(tiles, facts, op.getPtr(), op.getMask()) {
  other = op.getOther();
  isLoad = true;
  isVolatile = op.getIsVolatile();
  skipsDead = facts.bounds && tiles.schedule.isOnlyStoredUnder(op, mask);
}

Access::Access(Tiles &tiles, const AccessFacts &facts, tt::StoreOp op)
    : Access(tiles, facts, op.getPtr(), op.getMask()) {
  skipsDead = facts.bounds.has_value();
}

llvm::Value *Access::isPlain() const {
  if (!facts.form)
    return builder.getFalse();
  llvm::Value *plain = both(builder, isBox, holds(tiles, facts.form->guard));
  if (unsigned axis = innermostAxis(shape); shape[axis] > 1)
    plain = both(builder, plain, equals(builder, tiles.scalar(facts.form->strides[axis]), builder.getInt64(1)));
  for (llvm::Value *start : starts)
    plain = both(builder, plain, builder.CreateIsNull(start));
  return plain;
}

View Access::arrayView() const {
  View view = View::dense(tiles.emitter.storageType(tt::getLoadedType(pointers.getType())), shape,
                          tiles.scalar(facts.form->base));
  for (unsigned axis : llvm::seq(innermostAxis(shape)))
    if (shape[axis] > 1)
      view.strides[axis] = tiles.scalar(facts.form->strides[axis]);
  return view;
}

bool Access::hasRows() const {
  return facts.form && knownInt(tiles.scalar(facts.form->strides[innermostAxis(shape)])) == 1;
}

/// Whether the innermost counted loop around `op` is about to end.
static llvm::Value *isLastTrip(Tiles &tiles, Operation *op) {
  auto loop = op->getParentOfType<scf::ForOp>();
  if (!loop)
    return tiles.builder.getFalse();
  llvm::Value *left = tiles.builder.CreateSub(tiles.scalar(loop.getUpperBound()), tiles.scalar(loop.getInductionVar()));
  return tiles.builder.CreateICmpULE(left, tiles.scalar(loop.getStep()));
}

void Access::prefetch(Operation *op, Time deadline, llvm::Value *isWanted) {
  unsigned inner = innermostAxis(shape);
  int64_t bytes = staging.elementBytes(builder);
  if (!tiles.prefetcher.isWorthIt(llvm::product_of(shape) * bytes))
    return;
  const std::optional<AxisStride> &stride = facts.strides[inner];
  bool hasLongRows = isLoad && stride && knownInt(tiles.scalar(stride->stride)) == 1 && facts.run == shape[inner] &&
                     !facts.oftenBreaks && shape[inner] * bytes >= tiles.machine.cacheLineBytes;
  auto guessMove = [&](llvm::Value *first) { return tiles.prefetcher.guessMove(first, isLastTrip(tiles, op)); };
  if (!hasRows()) {
    if (hasLongRows)
      prefetchRows(guessMove(Evaluator(tiles).get(pointers, Position::origin(shape.size()))));
    return;
  }
  View next = arrayView();
  // What comes straight from an argument never moves.
  auto *origin = dyn_cast<llvm::Instruction>(next.base);
  if (!origin || origin->getParent()->isEntryBlock())
    return;
  if (facts.laterBase) {
    next.base = tiles.scalar(facts.laterBase);
  } else {
    llvm::Value *move = guessMove(next.base);
    if (facts.isLookedUp && hasLongRows)
      emitWhen(builder, builder.CreateIsNull(move), [&] { prefetchRows(builder.getInt64(0)); });
    next.base = builder.CreatePtrAdd(next.base, move);
  }
  tiles.prefetcher.expect(op, next, deadline, isWanted);
}

void Access::prefetchRows(llvm::Value *move) {
  unsigned inner = innermostAxis(shape);
  int64_t line = tiles.machine.cacheLineBytes, bytes = staging.elementBytes(builder);
  Nest nest{shape, Shape(shape.size(), 1), {}, ends};
  nest.box[inner] = std::gcd(shape[inner], 8 * line / bytes);
  nest.emitCorners(builder, Position::origin(shape.size()), [&](const Position &corner) {
    llvm::Value *start = builder.CreatePtrAdd(Evaluator(tiles).get(pointers, corner), move);
    for (int64_t offset = 0; offset < nest.box[inner] * bytes; offset += line)
      emitPrefetch(builder, builder.CreatePtrAdd(start, builder.getInt64(offset)), Locality::SecondLevel);
  });
}

Home Access::place(llvm::Value *mayUseArray, ArrayRef<int64_t> box) {
  Home home = tiles.allocate(tt::getLoadedType(pointers.getType()));
  staging = home.view;
  allInArray = mayUseArray;
  if (isFalse(mayUseArray))
    return home;

  unsigned inner = innermostAxis(shape);
  bool isLongRow = shape[inner] == llvm::product_of(shape) && shape[inner] > kMaxLanes && !knownInt(ends[inner]);
  for (unsigned axis : llvm::seq<unsigned>(shape.size())) {
    llvm::Value *whole = skipsDead ? builder.CreateIsNull(builder.CreateAnd(ends[axis], box[axis] - 1))
                                   : equals(builder, ends[axis], builder.getInt64(shape[axis]));
    if (isLongRow && axis != inner)
      mayUseArray = both(builder, mayUseArray, whole);
    allInArray = both(builder, allInArray, whole);
  }

  View array = arrayView();
  home.mayBeArray = true;
  if (isLongRow) {
    home.view = array;
    home.view.tailBase = staging.base;
    llvm::Value *wholeGroups =
        choose(builder, mayUseArray, builder.CreateAnd(ends[inner], -kMaxLanes), builder.getInt64(0));
    home.view.split = choose(builder, allInArray, ends[inner], wholeGroups);
    stagedFrom.assign(shape.size(), builder.getInt64(0));
    stagedFrom[inner] = home.view.split;
    return home;
  }
  home.view.base = choose(builder, allInArray, array.base, staging.base);
  for (auto [stride, arrayStride] : llvm::zip_equal(home.view.strides, array.strides))
    stride = choose(builder, allInArray, arrayStride, stride);
  return home;
}

} // namespace prong::loops
