#include "sdk/codegen/analysis/Footprints.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace prong {
namespace {

using symbolic::Extent;

constexpr unsigned kDeepest = 64;
/// What an Extent promises of its ends, and what keeps a product of two from wrapping.
constexpr unsigned kWideBits = 59, kFactorBits = 32;

Extent within(unsigned bits, Extent x) {
  return {x.lo, x.hi, x.guard & (x.lo >= llvm::minIntN(bits)) & (x.hi <= llvm::maxIntN(bits))};
}

Extent sum(Extent x, Extent y) { return {x.lo + y.lo, x.hi + y.hi, x.guard & y.guard}; }

Extent product(Extent x, Extent y) {
  Scalar guard = within(kFactorBits, x).guard & within(kFactorBits, y).guard;
  if (x.lo.isSame(x.hi))
    std::swap(x, y);
  if (y.lo.isSame(y.hi) && (y.lo >= 0).isTrue())
    return within(kWideBits, {x.lo * y.lo, x.hi * y.lo, guard});
  Scalar a = x.lo * y.lo, b = x.hi * y.lo, c = x.lo * y.hi, d = x.hi * y.hi;
  return within(kWideBits, {a.min(b).min(c.min(d)), a.max(b).max(c.max(d)), guard});
}

/// Of a dividend that is not negative, and a positive divisor.
Extent divide(Extent x, Extent y, bool wantsQuotient) {
  Scalar guard = x.guard & y.guard & (x.lo >= 0) & (y.lo >= 1);
  if (!wantsQuotient)
    return {x.lo.like(0), x.hi.min(y.hi + -1), guard};
  return {x.lo.apply(IntOp::DivU, y.hi), x.hi.apply(IntOp::DivU, y.lo), guard};
}

Extent inBytes(Extent offsets, Value pointers) {
  return {offsets.lo * pointeeBytes(pointers.getType()), offsets.hi * pointeeBytes(pointers.getType()), offsets.guard};
}

} // namespace

std::optional<Extent> Footprints::of(Value pointers) {
  std::optional<Extent> starts = extentOf(pointers);
  return starts ? std::optional(Extent{starts->lo, starts->hi + (pointeeBytes(pointers.getType()) - 1), starts->guard})
                : std::nullopt;
}

std::optional<Extent> Footprints::extentOf(Value value) {
  // A value that depends on itself finds the empty entry.
  if (auto [entry, isNew] = known.try_emplace(value); !isNew || depth == kDeepest)
    return entry->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Type element = getElementTypeOrSelf(value.getType());
  if (!isa<IntegerType, tt::PointerType>(element))
    return std::nullopt;

  std::optional<Extent> extent;
  if (loop.isDefinedOutsideOfLoop(value) && !isa<RankedTensorType>(value.getType())) {
    Scalar only = describer.scalars.leaf(value).resize(64);
    extent = {only, only, describer.scalars.boolean(true)};
  } else if (loop.isDefinedOutsideOfLoop(value) ||
             isa_and_nonnull<arith::ConstantOp, tt::MakeRangeOp>(value.getDefiningOp())) {
    extent = describer.getExtent(value);
  } else {
    extent = isa<BlockArgument>(value) ? ofArgument(cast<BlockArgument>(value)) : ofResult(value.getDefiningOp());
  }
  if (extent)
    extent = symbolic::ifPossible(within(std::min(tt::getElementBitWidth(element), kWideBits), *extent));
  return known[value] = extent;
}

std::optional<Extent> Footprints::iterations() {
  std::optional<Extent> lower = extentOf(loop.getLowerBound()), upper = extentOf(loop.getUpperBound()),
                        step = extentOf(loop.getStep());
  if (!lower || !upper || !step || loop.getUnsignedCmp())
    return std::nullopt;
  Scalar zero = lower->lo.like(0);
  return divide({zero, (upper->hi - lower->lo + -1).max(zero), lower->guard & upper->guard}, *step, true);
}

/// The index, or a value to which each iteration adds something.
std::optional<Extent> Footprints::ofArgument(BlockArgument argument) {
  if (argument.getOwner() != loop.getBody())
    return std::nullopt;
  Value first = loop.getLowerBound(), added = loop.getStep();
  if (argument != loop.getInductionVar()) {
    Operation *next = loop.getTiedLoopYieldedValue(argument)->get().getDefiningOp();
    if (!isa_and_nonnull<arith::AddIOp, tt::AddPtrOp>(next) || next->getOperand(0) != argument)
      return std::nullopt;
    first = loop.getTiedLoopInit(argument)->get(), added = next->getOperand(1);
  }
  std::optional<Extent> start = extentOf(first), step = extentOf(added), count = iterations();
  if (!start || !step || !count)
    return std::nullopt;
  Extent moved = product(*count, *step);
  return sum(*start, isa<tt::PointerType>(getElementTypeOrSelf(argument)) ? inBytes(moved, argument) : moved);
}

std::optional<Extent> Footprints::ofResult(Operation *op) {
  if (isa<tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::TransOp, arith::ExtSIOp, arith::TruncIOp,
          tt::BitcastOp>(op))
    return extentOf(op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp, arith::RemSIOp, arith::MinSIOp, arith::MaxSIOp,
           arith::SelectOp, tt::AddPtrOp>(op))
    return std::nullopt;
  std::optional<Extent> x = extentOf(op->getOperands().take_back(2).front()), y = extentOf(op->getOperands().back());
  if (!x || !y)
    return std::nullopt;
  Scalar guard = x->guard & y->guard;
  return TypeSwitch<Operation *, Extent>(op)
      .Case([&](arith::AddIOp) { return sum(*x, *y); })
      .Case([&](tt::AddPtrOp add) { return sum(*x, inBytes(*y, add)); })
      .Case([&](arith::SubIOp) { return Extent{x->lo - y->hi, x->hi - y->lo, guard}; })
      .Case([&](arith::MulIOp) { return product(*x, *y); })
      .Case<arith::DivSIOp, arith::RemSIOp>([&](auto) { return divide(*x, *y, isa<arith::DivSIOp>(op)); })
      .Case([&](arith::MinSIOp) { return Extent{x->lo.min(y->lo), x->hi.min(y->hi), guard}; })
      .Case([&](arith::MaxSIOp) { return Extent{x->lo.max(y->lo), x->hi.max(y->hi), guard}; })
      .Default(Extent{x->lo.min(y->lo), x->hi.max(y->hi), guard});
}

} // namespace prong
