// The loop that moves a tile between an array and its staging buffer. Each vector takes the quickest way open to it,
// and the last resort is a copy for each lane.

#include "sdk/codegen/loops/Access.h"
#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Folding.h"
#include "sdk/codegen/loops/Shuffles.h"

using namespace mlir;

namespace prong::loops {

Shape Access::transferBox() const {
  unsigned inner = innermostAxis(shape);
  const std::optional<AxisStride> &stride = facts.strides[inner];
  int64_t lanes = tiles.nativeLanes(staging.elementBytes(builder) * 8);
  if (stride && knownInt(tiles.scalar(stride->stride)) && !facts.oftenBreaks)
    lanes *= 2;
  if (shape[inner] >= kShortestRow || facts.run < shape[inner])
    lanes = std::gcd(lanes, facts.run);
  return vectorBox(shape, isVolatile ? 1 : lanes);
}

void Access::transferRest() {
  emitWhen(builder, builder.CreateNot(allInArray), [&] {
    Nest nest{shape, transferBox(), stagedFrom, skipsDead ? ends : Values()};
    nest.emitCorners(builder, Position::origin(shape.size()),
                     [&](const Position &corner) { transferVector(corner, nest.box); });
  });
}

std::pair<llvm::Value *, llvm::Value *> Access::testLanes(const Position &corner, const Shape &box) {
  if (mask && !facts.bounds) {
    llvm::Value *lanes = Evaluator(tiles).get(mask, corner.spread(box));
    return {allLanes(builder, lanes), noLane(builder, lanes)};
  }
  llvm::Value *all = isBox, *none = builder.getFalse();
  for (auto [axis, side] : llvm::enumerate(box)) {
    bool startsLate = knownInt(starts[axis]) != 0, endsEarly = knownInt(ends[axis]) != shape[axis];
    if (!startsLate && !endsEarly)
      continue;
    llvm::Value *first = corner.axes[axis].emit(builder, builder.getInt64Ty());
    llvm::Value *end = builder.CreateNSWAdd(first, builder.getInt64(side));
    if (startsLate) {
      all = both(builder, all, builder.CreateICmpSGE(first, starts[axis]));
      none = either(builder, none, both(builder, isBox, builder.CreateICmpSLE(end, starts[axis])));
    }
    if (endsEarly)
      all = both(builder, all, builder.CreateICmpSLE(end, ends[axis]));
    if (endsEarly && !skipsDead)
      none = either(builder, none, builder.CreateICmpSGE(first, ends[axis]));
  }
  return {all, none};
}

// A remainder starts over somewhere in most tiles, but in few vectors.
llvm::Value *Access::followsStrides(const Position &corner, const Shape &box) {
  Position lanes = Position::origin(box.size()).spread(box);
  llvm::Value *addresses = Evaluator(tiles).getWide(pointers, corner.spread(box)).front();
  llvm::Value *expected = pickLanes(builder, addresses, 0);
  for (auto [side, stride, axis] : llvm::zip_equal(box, facts.strides, lanes.axes))
    if (side > 1)
      expected = builder.CreateGEP(staging.element, expected,
                                   builder.CreateMul(axis.emit(builder, builder.getInt64Ty()),
                                                     widen(builder, tiles.scalar(stride->stride), lanes.lanes)));
  return allLanes(builder, builder.CreateICmpEQ(addresses, expected));
}

void Access::transferVector(const Position &corner, const Shape &box) {
  if (llvm::product_of(box) == 1)
    return transferElement(corner);

  llvm::Value *hasStrides = builder.getTrue();
  bool isContiguous = true, mayHaveStrides = true;
  for (auto [side, dense, stride] : llvm::zip_equal(box, denseStrides(box), facts.strides)) {
    if (side == 1)
      continue;
    hasStrides = both(builder, hasStrides, stride ? holds(tiles, stride->guard) : builder.getFalse());
    mayHaveStrides &= stride.has_value();
    isContiguous &= stride && knownInt(tiles.scalar(stride->stride)) == dense;
  }
  unsigned narrowest = tiles.machine.maskedElementBits;
  bool canMask = mask && isContiguous && narrowest && staging.elementBytes(builder) * 8 >= narrowest;
  auto [allLive, noneLive] = testLanes(corner, box);

  bool isIrregular = !mayHaveStrides || facts.oftenBreaks;
  if (mayHaveStrides && isIrregular)
    hasStrides = emitGuarded(
        builder, builder.CreateNot(hasStrides), [&] { return followsStrides(corner, box); }, builder.getTrue());

  auto atOnce = [&](bool isMasked) { return [&, isMasked] { transferAtOnce(corner, box, isMasked); }; };
  // Code for all the lanes is long, and worth having only where it is no rare case.
  auto oneByOne = [&] {
    if (isIrregular)
      return transferLanes(corner, box);
    Nest::byElement(box).emitCorners(builder, corner, [&](const Position &at) { transferElement(at); });
  };
  auto dead = [&] {
    if (isLoad)
      staging.write(builder, corner.spread(box), fallback(corner.spread(box)));
  };
  auto someLive = [&] { emitEither(builder, canMask ? hasStrides : builder.getFalse(), atOnce(true), oneByOne); };
  emitEither(builder, both(builder, allLive, hasStrides), atOnce(false),
             [&] { emitEither(builder, noneLive, dead, someLive); });
}

void Access::transferAtOnce(const Position &corner, const Shape &box, bool isMasked) {
  Position all = corner.spread(box);
  Evaluator evaluator(tiles);
  llvm::Value *address = evaluator.get(pointers, corner), *value = isLoad ? nullptr : staging.read(builder, all);
  if (isMasked) {
    llvm::Align alignment(staging.elementBytes(builder));
    llvm::Value *lanes = evaluator.getWide(mask, all).front();
    value = isLoad ? builder.CreateMaskedLoad(withLanes(staging.element, all.lanes), address, alignment, lanes,
                                              widen(builder, fallback(all), all.lanes))
                   : builder.CreateMaskedStore(value, address, alignment, lanes);
  } else {
    View array = View::dense(staging.element, box, address);
    for (auto [axis, side] : llvm::enumerate(box))
      if (side > 1)
        array.strides[axis] = tiles.scalar(facts.strides[axis]->stride);
    Position lanes = Position::origin(box.size()).spread(box);
    if (isLoad)
      value = array.read(builder, lanes);
    else
      array.write(builder, lanes, value);
  }
  if (isLoad)
    staging.write(builder, all, value);
}

void Access::copyElement(llvm::Value *address, llvm::Value *staged) {
  llvm::Type *bits = builder.getIntNTy(8 * staging.elementBytes(builder));
  builder.CreateStore(builder.CreateLoad(bits, isLoad ? address : staged, isVolatile), isLoad ? staged : address);
}

// The addresses are computed as a vector. Plain loads and stores then beat the gather instructions of most processors.
void Access::transferLanes(const Position &corner, const Shape &box) {
  Position all = corner.spread(box);
  Evaluator evaluator(tiles);
  llvm::Value *addresses = evaluator.getWide(pointers, all).front(), *staged = staging.address(builder, corner);
  if (mask) {
    llvm::Value *steps = builder.CreateStepVector(withLanes(builder.getInt64Ty(), all.lanes));
    addresses =
        builder.CreateSelect(evaluator.get(mask, all), addresses, builder.CreateGEP(staging.element, staged, steps));
    if (isLoad)
      staging.write(builder, all, fallback(all));
  }
  View list = tiles.allocateTemporary(builder.getPtrTy(), all.lanes);
  Position lanes = Position::origin(1).spread(all.lanes);
  list.write(builder, lanes, addresses);
  for (int lane : llvm::seq<int>(all.lanes))
    copyElement(list.read(builder, lanes.pick(lane)), builder.CreateConstGEP1_64(staging.element, staged, lane));
}

// A dead element goes to or from its own place in the staging buffer, which saves a branch that is hard to predict.
void Access::transferElement(const Position &at) {
  Evaluator evaluator(tiles);
  llvm::Value *staged = staging.address(builder, at), *address = evaluator.get(pointers, at);
  if (mask) {
    address = builder.CreateSelect(evaluator.get(mask, at), address, staged);
    if (isLoad)
      builder.CreateStore(fallback(at), staged);
  }
  copyElement(address, staged);
}

llvm::Value *Access::fallback(const Position &at) {
  return other ? Evaluator(tiles).getStored(other, at) : llvm::Constant::getNullValue(staging.element);
}

} // namespace prong::loops
