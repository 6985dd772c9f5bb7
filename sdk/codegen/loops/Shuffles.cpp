#include "sdk/codegen/loops/Shuffles.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace prong::loops {

Type *withLanes(Type *element, unsigned lanes) { return lanes == 1 ? element : FixedVectorType::get(element, lanes); }

unsigned lanesOf(Value *value) {
  auto *type = dyn_cast<FixedVectorType>(value->getType());
  return type ? type->getNumElements() : 1;
}

Value *widen(IRBuilderBase &builder, Value *value, unsigned lanes) {
  return lanes == 1 || value->getType()->isVectorTy() ? value : builder.CreateVectorSplat(lanes, value);
}

Value *pickLanes(IRBuilderBase &builder, Value *value, ArrayRef<int> chosen) {
  auto *type = dyn_cast<FixedVectorType>(value->getType());
  if (!type)
    return value;
  if (chosen.size() == 1)
    return builder.CreateExtractElement(value, chosen.front());
  if (equal(chosen, seq<int>(type->getNumElements())))
    return value;
  return builder.CreateShuffleVector(value, chosen);
}

Value *concatenate(IRBuilderBase &builder, ArrayRef<Value *> parts) {
  if (parts.size() == 1)
    return parts.front();
  Type *type = parts.front()->getType();
  if (type->isVectorTy())
    return concatenateVectors(builder, parts);
  Value *result = PoisonValue::get(FixedVectorType::get(type, parts.size()));
  for (auto [lane, part] : enumerate(parts))
    result = builder.CreateInsertElement(result, part, lane);
  return result;
}

Values transposeBlocks(IRBuilderBase &builder, Values rows) {
  int side = rows.size(), lanes = lanesOf(rows.front());
  for (int round = 1; round < side; round *= 2) {
    Values zipped;
    for (int row : seq(side)) {
      LaneList order;
      for (int lane : seq(lanes))
        order.push_back(lane / side * side + (row % 2 * side + lane % side) / 2 + lane % 2 * lanes);
      zipped.push_back(builder.CreateShuffleVector(rows[row / 2], rows[row / 2 + side / 2], order));
    }
    rows = zipped;
  }
  return rows;
}

// First inside each part, and then the parts as wholes.
Values transposeSquare(IRBuilderBase &builder, ArrayRef<Value *> rows) {
  int lanes = rows.size(), side = std::min<int>(lanes, 128 / rows.front()->getType()->getScalarSizeInBits());
  Values result;
  for (int first = 0; first < lanes; first += side)
    result.append(transposeBlocks(builder, Values(rows.slice(first, side))));
  for (int parts = lanes / side, round = 1; round < parts; round *= 2) {
    Values unzipped;
    for (int row : seq(lanes)) {
      int part = row / side, source = 2 * part % parts * side + row % side;
      LaneList order;
      for (int lane : seq(lanes))
        order.push_back((lane / side * 2 + 2 * part / parts) * side + lane % side);
      unzipped.push_back(builder.CreateShuffleVector(result[source], result[source + side], order));
    }
    result = unzipped;
  }
  return result;
}

Value *allLanes(IRBuilderBase &builder, Value *mask) {
  return mask->getType()->isVectorTy() ? builder.CreateAndReduce(mask) : mask;
}

Value *noLane(IRBuilderBase &builder, Value *mask) {
  return builder.CreateNot(mask->getType()->isVectorTy() ? builder.CreateOrReduce(mask) : mask);
}

} // namespace prong::loops
