// The facts about values that are computed element by element.

#include "core/ir/Ops.h"
#include "sdk/codegen/analysis/Facts.h"
#include "sdk/codegen/analysis/GridBounds.h"

#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using arith::CmpIPredicate;

namespace prong {
namespace {

int64_t wrappingAdd(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
int64_t wrappingMul(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// One operand of an op, along one axis.
struct Operand {
  const AxisFacts &axis;
  const Range &range;

  /// The low zeros of all its values, short of the sign bit.
  unsigned alignment() const { return std::min<unsigned>(axis.zeros[0], range.width - 1); }
};

/// The highest level whose groups have one value of `boundary`, and values of `x` that cross no multiple of it.
unsigned runBetweenMultiples(const Operand &x, const Operand &boundary) {
  return std::min(x.axis.runWithin(boundary.alignment()), boundary.axis.constantRun());
}

/// Whether most neighbours in `x` fall between the same two multiples of `period`. One that is not known is taken to
/// be large.
bool seldomCrosses(const AxisFacts &x, std::optional<int64_t> period) {
  return x.likelyStep && (!period || llvm::AbsoluteValue(*x.likelyStep) <= llvm::AbsoluteValue(*period) / 2);
}

void add(AxisFacts &result, const AxisFacts &x, const AxisFacts &y, int64_t sign) {
  result.offerRun(std::min(x.run, y.run), wrappingAdd(x.step, wrappingMul(y.step, sign)));
  if (x.likelyStep && y.likelyStep)
    result.likelyStep = wrappingAdd(*x.likelyStep, wrappingMul(*y.likelyStep, sign));
}

void scale(AxisFacts &result, const AxisFacts &x, std::optional<int64_t> factor) {
  if (!factor)
    return;
  result.offerRun(x.run, wrappingMul(x.step, *factor));
  if (x.likelyStep)
    result.likelyStep = wrappingMul(*x.likelyStep, *factor);
}

/// `x / divisor`, which is constant over groups of level `run`.
void quotient(AxisFacts &result, const Operand &x, std::optional<int64_t> divisor, unsigned run) {
  result.offerRun(run, 0);
  if (seldomCrosses(x.axis, divisor))
    result.likelyStep = 0;
  if (!(divisor > 0))
    return;
  if (x.range.isNonNegative() && x.axis.step % *divisor == 0)
    result.offerRun(x.axis.run, x.axis.step / *divisor);
  if (x.axis.likelyStep && *x.axis.likelyStep % *divisor == 0)
    result.likelyStep = *x.axis.likelyStep / *divisor;
}

/// `x % divisor`, which follows `x` over groups of level `run`.
void remainder(AxisFacts &result, const Operand &x, std::optional<int64_t> divisor, unsigned run) {
  result.offerRun(run, x.axis.step);
  if (seldomCrosses(x.axis, divisor))
    result.likelyStep = x.axis.likelyStep;
  if (divisor > 0 && x.range.isNonNegative() && x.axis.step % *divisor == 0)
    result.offerRun(x.axis.run, 0);
}

/// `x & mask`, where the mask keeps the bits that vary within a group, or drops them.
void applyMask(AxisFacts &result, const Operand &x, const Operand &mask) {
  result.offerRun(runBetweenMultiples(x, mask), 0);
  std::optional<int64_t> bits = mask.range.getConstant();
  unsigned kept = std::min<unsigned>(std::countr_one<uint64_t>(bits.value_or(0)), 62);
  if (!kept)
    return;
  result.offerRun(x.axis.runWithin(kept), x.axis.step);
  if (*bits >> kept == 0)
    remainder(result, x, *bits + 1, 0);
}

/// A choice between `x` and `y` that can differ between neighbours: a clamp, which is mostly not reached.
void clamp(AxisFacts &result, const AxisFacts &x, const AxisFacts &y) {
  if (x.likelyStep == y.likelyStep || y.likelyStep == 0)
    result.likelyStep = x.likelyStep;
  else if (x.likelyStep == 0)
    result.likelyStep = y.likelyStep;
}

void inferAxis(AxisFacts &result, IntOp kind, const Operand &x, const Operand &y) {
  std::optional<int64_t> constant = y.range.getConstant();
  std::optional<int64_t> power;
  if (constant && y.range.isShiftAmount() && *constant < 63)
    power = int64_t{1} << *constant;
  // Signed division rounds towards zero, so it treats the two sides of zero differently.
  bool roundsDown = x.range.isNonNegative() || kind == IntOp::DivU || kind == IntOp::RemU;

  switch (kind) {
  case IntOp::Add: return add(result, x.axis, y.axis, 1);
  case IntOp::Sub: return add(result, x.axis, y.axis, -1);
  case IntOp::Mul: scale(result, x.axis, constant); return scale(result, y.axis, x.range.getConstant());
  case IntOp::Shl: return scale(result, x.axis, power);
  case IntOp::ShrS:
  case IntOp::ShrU:
    if (power)
      quotient(result, x, power, x.axis.runWithin(*constant));
    return;
  case IntOp::DivS:
  case IntOp::DivU:
    if (y.axis.likelyStep == 0)
      quotient(result, x, constant, roundsDown ? runBetweenMultiples(x, y) : 0);
    return;
  case IntOp::RemS:
  case IntOp::RemU:
    if (y.axis.likelyStep == 0)
      remainder(result, x, constant, roundsDown ? runBetweenMultiples(x, y) : 0);
    return;
  case IntOp::And: applyMask(result, x, y); return applyMask(result, y, x);
  case IntOp::Or:
  case IntOp::Xor:
    result.offerRun(runBetweenMultiples(x, y), x.axis.step);
    return result.offerRun(runBetweenMultiples(y, x), y.axis.step);
  case IntOp::MinS:
  case IntOp::MinU:
  case IntOp::MaxS:
  case IntOp::MaxU: return clamp(result, x.axis, y.axis);
  }
}

/// For a min or max, the comparison under which it gives its left operand.
std::optional<CmpIPredicate> getLeftWins(IntOp kind) {
  switch (kind) {
  case IntOp::MinS: return CmpIPredicate::sle;
  case IntOp::MinU: return CmpIPredicate::ule;
  case IntOp::MaxS: return CmpIPredicate::sge;
  case IntOp::MaxU: return CmpIPredicate::uge;
  default: return std::nullopt;
  }
}

Facts inferIntOp(Type type, IntOp kind, const Facts &x, const Facts &y) {
  if ((kind == IntOp::Or || kind == IntOp::Xor) && areDisjoint(x.range, y.range))
    kind = IntOp::Add;
  if (std::optional<CmpIPredicate> leftWins = getLeftWins(kind)) {
    if (decide(*leftWins, x.range, y.range) == true)
      return x;
    if (decide(*leftWins, y.range, x.range) == true)
      return y;
  }

  Facts facts = Facts::inRange(type, apply(kind, x.range, y.range));
  if ((kind == IntOp::Shl || kind == IntOp::ShrS || kind == IntOp::ShrU) && !y.range.isShiftAmount())
    return facts;
  std::optional<int64_t> constant = y.range.getConstant();
  facts.originZeros = zerosAfter(kind, x.originZeros, y.originZeros, constant);
  for (auto [axis, xAxis, yAxis] : llvm::zip_equal(facts.axes, x.axes, y.axes)) {
    for (unsigned level = 0; level <= axis.levels; ++level)
      axis.offerZeros(level, zerosAfter(kind, xAxis.zeros[level], yAxis.zeros[level], constant));
    inferAxis(axis, kind, {xAxis, x.range}, {yAxis, y.range});
  }
  return facts;
}

/// The highest level over whose groups `x predicate limit` has one outcome.
unsigned runOfComparison(CmpIPredicate predicate, const Operand &x, const Operand &limit) {
  using enum CmpIPredicate;
  if (llvm::is_contained({slt, ult, sge, uge}, predicate))
    return runBetweenMultiples(x, limit);
  // `x <= c` is `x < c + 1`.
  std::optional<int64_t> constant = limit.range.getConstant();
  if (!constant || predicate == eq || predicate == ne)
    return 0;
  return x.axis.runWithin(std::min<unsigned>(std::countr_one<uint64_t>(*constant), x.range.width - 1));
}

Facts inferComparison(Type type, CmpIPredicate predicate, const Facts &x, const Facts &y) {
  if (std::optional<bool> outcome = decide(predicate, x.range, y.range))
    return Facts::inRange(type, Range::constant(1, *outcome));
  Facts facts = Facts::unknown(type);
  for (auto [axis, xAxis, yAxis] : llvm::zip_equal(facts.axes, x.axes, y.axes)) {
    Operand left{xAxis, x.range}, right{yAxis, y.range};
    axis.offerRun(runOfComparison(predicate, left, right), 0);
    axis.offerRun(runOfComparison(mirror(predicate), right, left), 0);
  }
  return facts;
}

Facts inferSelect(const Facts &condition, const Facts &x, const Facts &y) {
  if (std::optional<int64_t> known = condition.range.getConstant())
    return *known ? x : y;
  Facts facts = x.join(y);
  for (auto [index, choice] : llvm::enumerate(condition.axes)) {
    AxisFacts &axis = facts.axes[index];
    axis.run = std::min(axis.run, choice.constantRun());
    if (!choice.isLinear())
      clamp(axis, x.axes[index], y.axes[index]);
  }
  return facts;
}

/// `source` with another width. A narrower one keeps every run, since steps wrap along with the values.
Facts resize(const Facts &source, unsigned width, bool isSigned) {
  Facts facts = source;
  facts.range = isSigned ? source.range.resize(width) : source.range.zeroExtend(width);
  if (width <= source.range.width)
    return facts;
  for (AxisFacts &axis : facts.axes)
    axis.run = isSigned || source.range.isNonNegative() ? axis.runWithoutWrap(source.range)
                                                        : axis.runWithin(source.range.width);
  return facts;
}

Facts inferAddPtr(tt::AddPtrOp op, const Facts &pointer, const Facts &offset, bool trustHints) {
  Facts wide = resize(offset, 64, /*isSigned=*/true);
  // An author who vouches for the alignment of the result has ruled out a wrap within its vectors.
  if (trustHints && op->hasAttr(tt::kDivisibility))
    wide.axes = offset.axes;
  Facts bytes = Facts::inRange(op.getType(), Range::constant(64, pointeeBytes(op.getType())));
  bytes.settle();
  return inferIntOp(op.getType(), IntOp::Add, pointer, inferIntOp(op.getType(), IntOp::Mul, wide, bytes));
}

Facts inferConstant(arith::ConstantOp op) {
  Type type = op.getType();
  unsigned width = integerWidth(type);
  if (auto scalar = dyn_cast<IntegerAttr>(op.getValue()); scalar && width)
    return Facts::inRange(type, Range::constant(width, scalar.getValue().getSExtValue()));
  Facts facts = Facts::unknown(type);
  auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!elements)
    return facts;
  if (elements.isSplat())
    for (AxisFacts &axis : facts.axes)
      axis.offerRun(axis.levels, 0);
  if (width) {
    auto values = elements.getValues<APInt>();
    facts.range = Range::constant(width, values[0].getSExtValue());
    if (!elements.isSplat())
      for (const APInt &value : values)
        facts.range = facts.range.join(Range::constant(width, value.getSExtValue()));
  }
  return facts;
}

Facts inferRange(tt::MakeRangeOp op) {
  int64_t start = op.getStartAttr().getInt(), end = op.getEndAttr().getInt();
  Facts facts = Facts::inRange(op.getType(), Range::wrapping(32, start, end - 1));
  facts.originZeros = std::countr_zero<uint64_t>(start);
  facts.axes[0].offerRun(facts.axes[0].levels, 1);
  return facts;
}

Facts inferByKind(OpResult result, ArrayRef<const Facts *> operands, bool trustHints) {
  Operation *op = result.getOwner();
  Type type = result.getType();
  unsigned width = integerWidth(type);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return inferConstant(constant);
  if (isa<arith::SelectOp>(op))
    return inferSelect(*operands[0], *operands[1], *operands[2]);
  if (std::optional<Facts> facts = inferViewFacts(result, operands))
    return std::move(*facts);
  if (!width || llvm::any_of(op->getOperandTypes(), [](Type operand) { return !integerWidth(operand); }))
    return Facts::unknown(type);

  if (std::optional<IntOp> kind = classifyIntOp(op))
    return inferIntOp(type, *kind, *operands[0], *operands[1]);
  return llvm::TypeSwitch<Operation *, Facts>(op)
      .Case([&](tt::AddPtrOp add) { return inferAddPtr(add, *operands[0], *operands[1], trustHints); })
      .Case([&](arith::CmpIOp cmp) { return inferComparison(type, cmp.getPredicate(), *operands[0], *operands[1]); })
      .Case([&](tt::MakeRangeOp range) { return inferRange(range); })
      .Case([&](tt::GetProgramIdOp id) {
        return Facts::inRange(type, Range::wrapping(32, 0, mostPrograms(id, id.getAxisAsInt()) - 1));
      })
      .Case([&](tt::GetNumProgramsOp count) {
        return Facts::inRange(type, Range::wrapping(32, 1, mostPrograms(count, count.getAxisAsInt())));
      })
      .Case([&](arith::ExtUIOp) { return resize(*operands[0], width, /*isSigned=*/false); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::BitcastOp, tt::BitcastOp, tt::PtrToIntOp, tt::IntToPtrOp>(
          [&](auto) { return resize(*operands[0], width, /*isSigned=*/true); })
      .Default([&](Operation *) { return Facts::unknown(type); });
}

/// Whether equal operands at two positions give equal results there. Assembly can tell positions apart.
bool isPointwise(Operation *op) {
  if (auto load = dyn_cast<tt::LoadOp>(op))
    return !load.getIsVolatile() && isa<RankedTensorType>(load.getPtr().getType());
  return op->hasTrait<OpTrait::Elementwise>() && !isa<tt::ElementwiseInlineAsmOp>(op) && isMemoryEffectFree(op);
}

void addConstancy(Facts &facts, ArrayRef<const Facts *> operands) {
  for (auto [index, axis] : llvm::enumerate(facts.axes)) {
    unsigned run = axis.levels;
    bool isLikelyConstant = true;
    for (const Facts *operand : operands) {
      if (operand->axes.empty())
        continue;
      run = std::min(run, operand->axes[index].constantRun());
      isLikelyConstant &= operand->axes[index].likelyStep == 0;
    }
    axis.offerRun(run, 0);
    if (isLikelyConstant)
      axis.likelyStep = 0;
  }
}

} // namespace

Facts inferFacts(OpResult result, ArrayRef<const Facts *> operands, bool trustHints) {
  Facts facts = inferByKind(result, operands, trustHints);
  if (!facts.axes.empty() && isPointwise(result.getOwner()))
    addConstancy(facts, operands);
  if (trustHints)
    addHints(result, facts);
  facts.settle();
  return facts;
}

} // namespace prong
