// When a mask is all true or all false, and which box of positions it selects.

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Symbolic.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace prong::symbolic {
namespace {

std::optional<Box> intersect(std::optional<Box> x, const std::optional<Box> &y) {
  if (!x || !y)
    return std::nullopt;
  for (size_t axis = 0; axis < x->lo.size(); ++axis) {
    x->lo[axis] = x->lo[axis].max(y->lo[axis]);
    x->hi[axis] = x->hi[axis].min(y->hi[axis]);
  }
  x->enabled = x->enabled & y->enabled;
  x->guard = x->guard & y->guard;
  return x;
}

} // namespace

Box Describer::makeWholeBox(ArrayRef<int64_t> shape, Scalar enabled, Scalar guard) {
  Box box{.enabled = enabled, .guard = guard};
  for (int64_t size : shape) {
    box.lo.push_back(scalars.constant(32, 0));
    box.hi.push_back(scalars.constant(32, size));
  }
  return box;
}

void Describer::deriveMask(Value mask, Operation *op, Description &description) {
  ArrayRef<int64_t> shape = tt::getShape(mask.getType());
  description.allTrue = description.allFalse = scalars.boolean(false);
  if (const std::optional<Form> &form = description.form; form && form->isUniform() && form->guard.isTrue()) {
    description.allTrue = form->base;
    description.allFalse = ~form->base;
    description.box = makeWholeBox(shape, form->base, form->guard);
    return;
  }
  if (auto cmp = dyn_cast_if_present<arith::CmpIOp>(op))
    return deriveComparison(cmp, description);
  if (!op || op->getNumOperands() == 0 || integerWidth(op->getOperand(0).getType()) != 1)
    return;

  const Description &x = describe(op->getOperand(0)), &y = describe(op->getOperands().back());
  if (isa<arith::AndIOp>(op)) {
    description.allTrue = x.allTrue & y.allTrue;
    description.allFalse = x.allFalse | y.allFalse;
    description.box = intersect(x.box, y.box);
  } else if (isa<arith::OrIOp>(op)) {
    description.allTrue = x.allTrue | y.allTrue;
    description.allFalse = x.allFalse & y.allFalse;
  } else if (isa<arith::XOrIOp>(op)) {
    description.allTrue = (x.allTrue & y.allFalse) | (x.allFalse & y.allTrue);
    description.allFalse = (x.allTrue & y.allTrue) | (x.allFalse & y.allFalse);
  } else if (std::optional<AxisMap> map = mapAxes(op); map || isa<tt::ReshapeOp>(op)) {
    description.allTrue = x.allTrue;
    description.allFalse = x.allFalse;
    if (!map || !x.box)
      return;
    Box &box = description.box.emplace(makeWholeBox(shape, x.box->enabled, x.box->guard));
    for (auto [axis, from] : llvm::enumerate(*map)) {
      if (from) {
        box.lo[axis] = x.box->lo[*from];
        box.hi[axis] = x.box->hi[*from];
      }
    }
  }
}

void Describer::deriveComparison(arith::CmpIOp op, Description &description) {
  using enum CmpIPredicate;
  CmpIPredicate predicate = op.getPredicate();
  Value lower = op.getLhs(), upper = op.getRhs();
  if (llvm::is_contained({sgt, sge, ugt, uge}, predicate)) {
    std::swap(lower, upper);
    predicate = mirror(predicate);
  }
  std::optional<Extent> x = getExtent(lower), y = getExtent(upper);
  if (!x || !y)
    return;
  // Values that are not negative compare alike as signed and as unsigned.
  Scalar guard = x->guard & y->guard;
  bool isUnsigned = predicate == ult || predicate == ule;
  if (isUnsigned)
    guard = guard & (x->lo >= 0) & (y->lo >= 0);

  if (predicate == eq || predicate == ne) {
    description.allTrue = guard & (x->hi <= y->lo) & (y->hi <= x->lo);
    description.allFalse = guard & ((x->hi < y->lo) | (y->hi < x->lo));
    if (predicate == ne)
      std::swap(description.allTrue, description.allFalse);
    else
      description.box = intersect(boundComparison(lower, upper, false), boundComparison(upper, lower, false));
    return;
  }

  bool isStrict = predicate == slt || predicate == ult;
  description.allTrue = guard & (isStrict ? x->hi < y->lo : x->hi <= y->lo);
  description.allFalse = guard & (isStrict ? y->hi <= x->lo : y->hi < x->lo);
  description.box = boundComparison(lower, upper, isStrict);
  if (description.box && isUnsigned) {
    description.box->guard = description.box->guard & guard;
    description.box = ifPossible(*description.box);
  }
}

std::optional<Box> Describer::boundComparison(Value lower, Value upper, bool isStrict) {
  ArrayRef<int64_t> shape = tt::getShape(lower.getType());
  const std::optional<Form> &x = getForm(lower), &y = getForm(upper);
  std::optional<Extent> xExtent = x ? measure(*x, shape) : std::nullopt,
                        yExtent = y ? measure(*y, shape) : std::nullopt;
  if (!xExtent || !yExtent)
    return std::nullopt;

  // Nothing wraps, so the comparison is `step * index < room`.
  Scalar room = y->base.resize(64) - x->base.resize(64) + (isStrict ? 0 : 1);
  Box box = makeWholeBox(shape, room >= 1, xExtent->guard & yExtent->guard);
  bool varies = false;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Scalar step = x->strides[axis].resize(64) - y->strides[axis].resize(64);
    if (step.isZero())
      continue;
    if (std::exchange(varies, true))
      return std::nullopt;
    // The number of indices for which `positiveStep * index < limit`.
    auto count = [&, size = size](Scalar limit, Scalar positiveStep) {
      Scalar roundedUp = limit.max(limit.like(0)) + (positiveStep + -1);
      return roundedUp.apply(IntOp::DivU, positiveStep).min(limit.like(size)).max(limit.like(0)).resize(32);
    };
    box.enabled = scalars.boolean(true);
    if (step.getRange().max < 0) {
      box.lo[axis] = count(room.like(1) - room, step * -1);
    } else {
      box.hi[axis] = count(room, step);
      box.guard = box.guard & (step >= 1);
    }
  }
  return ifPossible(std::move(box));
}

} // namespace prong::symbolic
