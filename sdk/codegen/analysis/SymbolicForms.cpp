// The affine form of each op's result, from those of its operands.

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Symbolic.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace prong::symbolic {
namespace {

Form mapTerms(Form form, function_ref<Scalar(Scalar)> function) {
  form.base = function(form.base);
  for (Scalar &stride : form.strides)
    stride = function(stride);
  return form;
}

Form combineTerms(Form x, const Form &y, function_ref<Scalar(Scalar, Scalar)> function) {
  x.base = function(x.base, y.base);
  for (auto [stride, other] : llvm::zip_equal(x.strides, y.strides))
    stride = function(stride, other);
  x.guard = x.guard & y.guard;
  return x;
}

std::optional<Form> addGuard(Form form, Scalar guard) {
  form.guard = form.guard & guard;
  return ifPossible(std::move(form));
}

/// Takes the axes from the innermost outwards. Where an axis of the result runs past the end of one of the source,
/// the next source axis must carry on with the same spacing.
std::optional<Form> reshape(const Form &source, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  Form form{source.base, SmallVector<Scalar, 4>(to.size(), source.base.like(0)), source.guard};
  // The result has yet to cover `left` positions, `spacing` apart, of the source axes from `sourceAxis` on.
  size_t sourceAxis = from.size();
  int64_t left = 1;
  Scalar spacing;
  for (auto [size, stride] : llvm::zip_equal(llvm::reverse(to), llvm::reverse(form.strides))) {
    if (size == 1)
      continue;
    while (left % size != 0) {
      if (from[--sourceAxis] == 1)
        continue;
      Scalar next = source.strides[sourceAxis];
      if (left == 1)
        spacing = next;
      else
        form.guard = form.guard & next.compare(arith::CmpIPredicate::eq, spacing * left);
      left *= from[sourceAxis];
    }
    stride = spacing;
    spacing = spacing * size;
    left /= size;
  }
  return ifPossible(std::move(form));
}

/// The same addresses as pointers of another type, or as integers.
std::optional<Form> reinterpret(Form form, Type element) {
  int64_t from = pointeeBytes(form.base.getType()), to = pointeeBytes(element);
  if (from % to != 0 && !form.isUniform())
    return std::nullopt;
  form.base = isa<tt::PointerType>(element) ? form.base.castPointer(element) : form.base.resize(integerWidth(element));
  for (Scalar &stride : form.strides)
    stride = stride * (from / to);
  return form;
}

} // namespace

std::optional<Form> Describer::deriveForm(Operation *op) {
  Type type = op->getResult(0).getType();
  ArrayRef<int64_t> shape = tt::getShape(type);
  unsigned width = integerWidth(type);
  if (auto range = dyn_cast<tt::MakeRangeOp>(op))
    return Form{scalars.constant(32, range.getStartAttr().getInt()),
                {scalars.constant(32, shape[0] > 1)},
                scalars.boolean(true)};
  if (isa<arith::ConstantOp>(op)) {
    APInt number;
    if (!matchPattern(op, m_ConstantInt(&number)))
      return std::nullopt;
    return makeUniform(scalars.constant(width, number.getSExtValue()), shape.size());
  }
  if (Value other = standIns.lookup(op)) {
    const std::optional<Form> &form = getForm(other);
    std::optional<Extent> extent = form ? measure(*form, shape) : std::nullopt;
    return extent ? addGuard(*form, extent->guard & (extent->lo >= 0)) : std::nullopt;
  }
  if (std::optional<IntOp> kind = classifyIntOp(op))
    return deriveIntOpForm(op, *kind);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return deriveSelectForm(select);

  Value source = op->getOperand(0);
  const std::optional<Form> &x = getForm(source);
  if (!x)
    return std::nullopt;
  std::optional<AxisMap> map = mapAxes(op);
  if (map || (isa<tt::ReshapeOp>(op) && x->isUniform())) {
    Form form = makeUniform(x->base, shape.size());
    for (auto [stride, from] : llvm::zip(form.strides, map.value_or(AxisMap())))
      stride = from ? x->strides[*from] : stride;
    return addGuard(form, x->guard);
  }
  if (isOrderedReshape(op))
    return reshape(*x, tt::getShape(source.getType()), shape);
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return widenForm(source, width, isa<arith::ExtSIOp>(op));
  if (isa<arith::TruncIOp>(op))
    return mapTerms(*x, [&](Scalar term) { return term.resize(width); });
  if (isa<tt::BitcastOp, tt::PtrToIntOp>(op))
    return reinterpret(*x, getElementTypeOrSelf(type));
  if (auto add = dyn_cast<tt::AddPtrOp>(op))
    if (std::optional<Form> offset = widenForm(add.getOffset(), 64, /*isSigned=*/true))
      return combineTerms(*x, *offset, std::plus<>());
  if (auto cmp = dyn_cast<arith::CmpIOp>(op))
    if (const std::optional<Form> &y = getForm(cmp.getRhs()); y && x->isUniform() && y->isUniform())
      return addGuard(makeUniform(x->base.compare(cmp.getPredicate(), y->base), shape.size()), x->guard & y->guard);
  return std::nullopt;
}

std::optional<Form> Describer::widenForm(Value value, unsigned width, bool isSigned) {
  const std::optional<Form> &narrow = getForm(value);
  if (!narrow || integerWidth(value.getType()) == width)
    return narrow;
  if (narrow->isUniform())
    return mapTerms(*narrow, [&](Scalar term) { return isSigned ? term.resize(width) : term.zeroExtend(width); });
  std::optional<Extent> extent = measure(*narrow, tt::getShape(value.getType()));
  if (!extent)
    return std::nullopt;
  Form wide = mapTerms(*narrow, [&](Scalar term) { return term.resize(width); });
  wide.guard = isSigned ? extent->guard : extent->guard & (extent->lo >= 0);
  return ifPossible(std::move(wide));
}

std::optional<Form> Describer::deriveIntOpForm(Operation *op, IntOp kind) {
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  const std::optional<Form> &x = getForm(lhs), &y = getForm(rhs);
  if (x && y && x->isUniform() && y->isUniform())
    return addGuard(makeUniform(x->base.apply(kind, y->base), x->strides.size()), x->guard & y->guard);
  if (kind == IntOp::MinS || kind == IntOp::MinU || kind == IntOp::MaxS || kind == IntOp::MaxU)
    return deriveExtremumForm(op, kind);
  if (!x || !y)
    return std::nullopt;

  if ((kind == IntOp::Or || kind == IntOp::Xor) && facts && areDisjoint(facts->range(lhs), facts->range(rhs)))
    kind = IntOp::Add;
  if (kind == IntOp::Add || kind == IntOp::Sub)
    return combineTerms(*x, *y, [&](Scalar a, Scalar b) { return a.apply(kind, b); });

  // What is left needs a uniform right operand.
  bool swaps = x->isUniform() && (kind == IntOp::Mul || kind == IntOp::And);
  const Form &varying = swaps ? *y : *x, &uniform = swaps ? *x : *y;
  if (!uniform.isUniform())
    return std::nullopt;
  Scalar amount = uniform.base;
  std::optional<int64_t> constant = amount.getConstant();
  switch (kind) {
  case IntOp::Shl:
    if (!amount.getRange().isShiftAmount())
      break;
    [[fallthrough]];
  case IntOp::Mul:
    return addGuard(mapTerms(varying, [&](Scalar term) { return term.apply(kind, amount); }), uniform.guard);
  case IntOp::DivS:
  case IntOp::DivU: return divideForm(lhs, amount, uniform.guard, /*wantsQuotient=*/true);
  case IntOp::RemS:
  case IntOp::RemU: return divideForm(lhs, amount, uniform.guard, /*wantsQuotient=*/false);
  case IntOp::ShrS:
  case IntOp::ShrU:
    if (!amount.getRange().isShiftAmount())
      break;
    return divideForm(lhs, amount.like(1).apply(IntOp::Shl, amount), uniform.guard, /*wantsQuotient=*/true);
  case IntOp::And:
    if (!constant || !llvm::isMask_64(*constant))
      break;
    return divideForm(swaps ? rhs : lhs, amount + 1, uniform.guard, /*wantsQuotient=*/false);
  default: break;
  }
  return std::nullopt;
}

std::optional<Form> Describer::divideForm(Value dividend, Scalar divisor, Scalar guard, bool wantsQuotient) {
  ArrayRef<int64_t> shape = tt::getShape(dividend.getType());
  const Form &whole = *getForm(dividend);
  unsigned width = integerWidth(dividend.getType());

  // Axes that move by whole multiples of the divisor go to the quotient, and the others to the remainder.
  Form quotient = makeUniform(whole.base, shape.size()), rest = whole;
  std::optional<int64_t> constant = divisor.getConstant();
  Scalar span = scalars.constant(64, 0);
  for (auto [axis, size] : llvm::enumerate(shape)) {
    std::optional<int64_t> stride = whole.strides[axis].getConstant();
    if (constant > 0 && stride && *stride % *constant == 0) {
      quotient.strides[axis] = divisor.like(*stride / *constant);
      rest.strides[axis] = divisor.like(0);
    }
    Scalar reach = rest.strides[axis].resize(64) * (size - 1);
    span = span + reach.max(reach * -1);
  }

  std::optional<Extent> all = measure(whole, shape), part = measure(rest, shape);
  if (!all || !part)
    return std::nullopt;
  Scalar lowest = part->lo.resize(width), offset = lowest.apply(IntOp::RemU, divisor);
  guard = guard & all->guard & part->guard & (all->lo >= 0) & (part->lo >= 0) & (divisor >= 1) &
          (offset.resize(64) + span < divisor.resize(64));
  quotient.base = lowest.apply(IntOp::DivU, divisor);
  rest.base = offset + (whole.base - lowest);
  return addGuard(wantsQuotient ? quotient : rest, guard);
}

std::optional<Form> Describer::chooseForm(Value first, Scalar takesFirst, Value second, Scalar takesSecond) {
  // Short of a proof, bet on the side that varies: the other is usually a limit or a filler that is seldom reached.
  const std::optional<Form> &x = getForm(first), &y = getForm(second);
  if (x && !takesSecond.isTrue() && (takesFirst.isTrue() || (!x->isUniform() && !takesFirst.isFalse())))
    return addGuard(*x, takesFirst);
  if (y && (takesSecond.isTrue() || !y->isUniform()))
    return addGuard(*y, takesSecond);
  return std::nullopt;
}

std::optional<Form> Describer::deriveExtremumForm(Operation *op, IntOp kind) {
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  std::optional<Extent> x = getExtent(lhs), y = getExtent(rhs);
  if (!x || !y)
    return std::nullopt;
  Scalar guard = x->guard & y->guard;
  if (kind == IntOp::MinU || kind == IntOp::MaxU)
    guard = guard & (x->lo >= 0) & (y->lo >= 0);
  Scalar isBelow = guard & (x->hi <= y->lo), isAbove = guard & (y->hi <= x->lo);
  bool isMin = kind == IntOp::MinS || kind == IntOp::MinU;
  return chooseForm(lhs, isMin ? isBelow : isAbove, rhs, isMin ? isAbove : isBelow);
}

std::optional<Form> Describer::deriveSelectForm(arith::SelectOp op) {
  const Description &condition = describe(op.getCondition());
  const std::optional<Form> &x = getForm(op.getTrueValue()), &y = getForm(op.getFalseValue());
  if (!x || !y || !condition.form || !condition.form->isUniform())
    return chooseForm(op.getTrueValue(), condition.allTrue, op.getFalseValue(), condition.allFalse);
  Scalar choice = condition.form->base;
  Form form = combineTerms(*x, *y, [&](Scalar a, Scalar b) { return choice.select(a, b); });
  form.guard = condition.form->guard & choice.select(x->guard, y->guard);
  return ifPossible(std::move(form));
}

} // namespace prong::symbolic
