#include "sdk/codegen/simt/rewrite/Scales.h"

#include "sdk/codegen/simt/Reduction.h"
#include "sdk/codegen/simt/matrix/DotLegalization.h"

using namespace mlir;

namespace prong {
namespace {

constexpr StringLiteral kUsuallyByOne = "ttg.usually_by_one";
/// Below this, a product's rounding changes its exponential by less than f16's does.
constexpr float kHuge = 1024;

struct Softmax {
  arith::MulFOp scaled;
  /// Null if there is no mask.
  Value isUnmasked;
  tt::ReduceOp maximum;
  arith::SubFOp shifted;
};

std::optional<Softmax> findSoftmax(tt::ReduceOp maximum, const Guards &guards) {
  Value scores = maximum.getSrcs().front();
  if (!isa_and_nonnull<arith::MaxNumFOp, arith::MaximumFOp>(commutativeCombiner(maximum)) ||
      !getElementTypeOrSelf(scores).isF32() || !scores.hasNUses(2) || !comesFromDot(scores))
    return std::nullopt;
  Softmax found{.maximum = maximum};
  for (Operation *user : scores.getUsers())
    if (auto shifted = dyn_cast<arith::SubFOp>(user); shifted && shifted.getLhs() == scores)
      found.shifted = shifted;
  if (auto masked = scores.getDefiningOp<arith::SelectOp>()) {
    found.isUnmasked = guards.lookup(masked);
    scores = masked.getTrueValue();
    if (!found.isUnmasked || !scores.hasOneUse())
      return std::nullopt;
  }
  found.scaled = scores.getDefiningOp<arith::MulFOp>();
  bool isInOrder = found.scaled && found.shifted && found.scaled->getBlock() == maximum->getBlock() &&
                   found.shifted->getBlock() == maximum->getBlock() && maximum->isBeforeInBlock(found.shifted);
  return isInOrder ? std::optional(found) : std::nullopt;
}

void fold(Softmax softmax) {
  arith::MulFOp scaled = softmax.scaled;
  if (scaled.getLhs().getDefiningOp<tt::SplatOp>())
    scaled->setOperands({scaled.getRhs(), scaled.getLhs()});
  auto splat = scaled.getRhs().getDefiningOp<tt::SplatOp>();
  APFloat constant(0.F);
  if (!splat && !matchPattern(scaled.getRhs(), m_ConstantFloat(&constant)))
    return;

  // The mask's guard may come after the product.
  Value scores = softmax.shifted.getLhs();
  if (softmax.isUnmasked)
    scaled->moveBefore(scores.getDefiningOp());
  ImplicitLocOpBuilder builder(scaled.getLoc(), scaled);
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  };
  auto isBelow = [&](Value a, Value b) -> Value {
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, a, b);
  };
  auto choose = [&](Value condition, Value a, Value b) -> Value {
    return arith::SelectOp::create(builder, condition, a, b);
  };
  Value scale = splat ? splat.getSrc() : number(constant.convertToFloat()), one = number(1);
  Value isPlain = arith::AndIOp::create(builder, isBelow(number(0), scale), isBelow(scale, number(INFINITY)));
  if (softmax.isUnmasked)
    isPlain = arith::AndIOp::create(builder, isPlain, softmax.isUnmasked);
  scaled.getRhsMutable().assign(tt::SplatOp::create(builder, scores.getType(), choose(isPlain, one, scale)));
  scaled->setAttr(kUsuallyByOne, builder.getUnitAttr());
  Value deferred = choose(isPlain, scale, one);

  builder.setInsertionPointAfter(softmax.maximum);
  Value unscaled = softmax.maximum->getResult(0);
  auto forRows = [&](Value scalar) -> Value { return tt::SplatOp::create(builder, unscaled.getType(), scalar); };
  Value rowScale = forRows(deferred), rowOne = forRows(one);
  auto maximum = arith::MulFOp::create(builder, unscaled, rowScale);
  unscaled.replaceAllUsesExcept(maximum, maximum);
  Value isSmall = isBelow(math::AbsFOp::create(builder, maximum), forRows(number(kHuge)));

  builder.setInsertionPoint(softmax.shifted);
  auto times = [&](Value tile, Value rows) {
    Value column = tt::ExpandDimsOp::create(builder, rows, softmax.maximum.getAxis());
    return arith::MulFOp::create(builder, tile, tt::BroadcastOp::create(builder, tile.getType(), column));
  };
  arith::MulFOp rounded = times(scores, choose(isSmall, rowOne, rowScale));
  rounded->setAttr(kUsuallyByOne, builder.getUnitAttr());
  softmax.shifted.getLhsMutable().assign(times(rounded, choose(isSmall, rowScale, rowOne)));
}

} // namespace

void foldScales(tt::FuncOp kernel, const Guards &guards) {
  kernel.walk([&](tt::ReduceOp op) {
    if (std::optional<Softmax> softmax = findSoftmax(op, guards))
      fold(*softmax);
  });
}

bool isUsuallyByOne(Operation *op) { return op->hasAttr(kUsuallyByOne); }

} // namespace prong
