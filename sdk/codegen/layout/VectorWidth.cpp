#include "sdk/codegen/layout/VectorWidth.h"

#include "sdk/codegen/analysis/AffineForms.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Recomputable.h"

using namespace mlir;

namespace prong {

constexpr StringLiteral kVectorWidth = "ttg.vector_width", kKeepsStart = "ttg.keeps_start";

VectorWidth VectorWidth::of(Operation *op) {
  auto fields = op->getAttrOfType<DenseI32ArrayAttr>(kVectorWidth);
  if (!fields)
    return {};
  return {static_cast<unsigned>(fields[0]), static_cast<unsigned>(fields[1]), static_cast<unsigned>(fields[2]),
          op->hasAttr(kKeepsStart)};
}

void VectorWidth::attachTo(Operation *op) const {
  SmallVector<int32_t> fields(ArrayRef<unsigned>{axis, elements, sameMask});
  op->setAttr(kVectorWidth, DenseI32ArrayAttr::get(op->getContext(), fields));
  if (keepsStart)
    op->setAttr(kKeepsStart, UnitAttr::get(op->getContext()));
  else
    op->removeAttr(kKeepsStart);
}

Runs VectorWidth::runs(Type type, const LinearLayout &layout) const { return {layout, shift(type), elements}; }

static Value maskOf(Operation *op) {
  OpOperand *mask = findMask(op);
  return mask ? mask->get() : Value();
}

/// Whether `mask` is a conjunction, each term of which is constant within a group of `group` along `axis`, or else a
/// comparison that `suits`.
static bool hasOnlyTerms(Value mask, unsigned axis, int64_t group, const TileFacts &facts,
                         function_ref<bool(arith::CmpIOp, unsigned axis)> suits) {
  llvm::SetVector<Value> terms;
  terms.insert(mask);
  for (size_t next = 0; next < terms.size(); ++next) {
    Value term = terms[next];
    if (facts.constancy(term, axis) >= group || tt::getShape(term.getType())[axis] == 1)
      continue;
    Operation *op = term.getDefiningOp();
    if (isa_and_nonnull<arith::AndIOp, tt::BroadcastOp>(op)) {
      terms.insert_range(op->getOperands());
      continue;
    }
    if (auto expand = dyn_cast_or_null<tt::ExpandDimsOp>(op)) {
      if (!hasOnlyTerms(expand.getSrc(), axis - (axis > expand.getAxis()), group, facts, suits))
        return false;
      continue;
    }
    auto compare = dyn_cast_or_null<arith::CmpIOp>(op);
    if (!compare || !suits(compare, axis))
      return false;
  }
  return true;
}

/// Whether `mask` is made of bounds, so that it is seldom mixed within a group.
static bool isBound(Value mask, unsigned axis, int64_t group, const TileFacts &facts) {
  return hasOnlyTerms(mask, axis, group, facts, [&](arith::CmpIOp compare, unsigned along) {
    return facts.likelyStep(compare.getLhs(), along) && facts.likelyStep(compare.getRhs(), along);
  });
}

/// Whether those are all upper bounds on consecutive numbers. `sure` trusts no hint: one that is false at an edge would
/// let an access touch elements that are masked off.
static bool isUpperBound(Value mask, unsigned axis, int64_t group, const TileFacts &sure) {
  return hasOnlyTerms(mask, axis, group, sure, [&](arith::CmpIOp compare, unsigned along) {
    return llvm::is_contained({arith::CmpIPredicate::slt, arith::CmpIPredicate::sle}, compare.getPredicate()) &&
           sure.contiguity(compare.getLhs(), along) >= group && sure.constancy(compare.getRhs(), along) >= group;
  });
}

/// Within aligned groups of `regular` positions on `axis`, each position stands for `stride` contiguous elements.
static VectorWidth widestAlong(Operation *op, unsigned axis, int64_t regular, int64_t stride, const TileFacts &facts) {
  Value pointer = op->getOperand(0);
  int64_t bytes = pointeeBytes(pointer.getType());
  int64_t elements = std::min<int64_t>(regular * stride, kWidestAccessBytes / bytes);
  auto positions = [&] { return llvm::divideCeilSigned(elements, stride); };
  while (elements > 1 && facts.divisibility(pointer, axis, positions()) < elements * bytes)
    elements /= 2;
  Value mask = maskOf(op);
  int64_t sameMask = mask ? std::min(elements, facts.constancy(mask, axis) * stride) : elements;
  if (sameMask < elements && !(isa<tt::LoadOp, tt::StoreOp>(op) && isBound(mask, axis, positions(), facts)))
    elements = sameMask;
  return {axis, static_cast<unsigned>(elements), static_cast<unsigned>(sameMask)};
}

VectorWidth VectorWidth::ofInterleaved(Operation *op, int64_t stride, const TileFacts &facts, const TileFacts &sure) {
  ArrayRef<int64_t> shape = tt::getShape(op->getOperand(0).getType());
  VectorWidth width = widestAlong(op, shape.size() - 1, shape.back(), stride, facts);
  width.keepsStart = width.sameMask < width.elements &&
                     isUpperBound(maskOf(op), width.axis, llvm::divideCeilSigned(width.elements, stride), sure);
  return width;
}

/// `sure` is made when first needed, for the premises of `facts` but without hints.
static VectorWidth widestVector(Operation *op, const TileFacts &facts, std::optional<TileFacts> &sure,
                                bool nonNegativeDividends) {
  Type pointers = op->getOperand(0).getType();
  VectorWidth widest;
  for (unsigned axis = 0; axis < tt::getShape(pointers).size(); ++axis)
    if (VectorWidth width = widestAlong(op, axis, facts.contiguity(op->getOperand(0), axis), 1, facts);
        width.elements >= widest.elements)
      widest = width;
  if (widest.sameMask < widest.elements) {
    if (!sure)
      sure.emplace(op->getParentOfType<tt::FuncOp>(),
                   Premises{.hints = false, .nonNegativeDividends = nonNegativeDividends});
    widest.keepsStart = isUpperBound(maskOf(op), widest.axis, widest.elements, *sure);
  }
  return widest;
}

/// The scalar under which the premise of non-negative dividends holds for the pointers and the mask of `op`, or null.
static Value dividendGuard(Operation *op, const Recomputable &recomputable, AffineForms &forms) {
  auto load = dyn_cast<tt::LoadOp>(op);
  if (!isa<tt::StoreOp>(op) && (!load || load.getIsVolatile()))
    return {};
  for (Value tile : {op->getOperand(0), maskOf(op), load ? load.getOther() : Value()})
    if (tile && !recomputable.contains(tile))
      return {};
  Value guard = forms.nonNegativeDividends(op->getOperand(0));
  if (!guard || !maskOf(op))
    return guard;
  Value maskGuard = forms.nonNegativeDividends(maskOf(op));
  return maskGuard ? OpBuilder(op).createOrFold<arith::AndIOp>(op->getLoc(), guard, maskGuard) : Value();
}

Guards chooseVectorWidths(tt::FuncOp kernel, const TileFacts &facts) {
  SmallVector<Operation *> accesses;
  bool dividesTiles = false;
  std::optional<TileFacts> sure;
  kernel.walk([&](Operation *op) {
    dividesTiles |= isa<arith::DivSIOp, arith::RemSIOp>(op) && isa<RankedTensorType>(op->getResult(0).getType());
    if (isTileAccess(op) && !op->hasAttr(kVectorWidth)) {
      widestVector(op, facts, sure, /*nonNegativeDividends=*/false).attachTo(op);
      accesses.push_back(op);
    }
  });
  Guards guards;
  if (!dividesTiles)
    return guards;

  TileFacts hopeful(kernel, {.nonNegativeDividends = true});
  sure.reset();
  Recomputable recomputable(kernel);
  AffineForms forms(kernel);
  for (Operation *op : accesses) {
    VectorWidth width = widestVector(op, hopeful, sure, /*nonNegativeDividends=*/true);
    if (width.elements <= VectorWidth::of(op).elements)
      continue;
    if (Value guard = dividendGuard(op, recomputable, forms)) {
      width.attachTo(op);
      if (!matchPattern(guard, m_One()))
        guards[op] = guard;
    }
  }
  return guards;
}

} // namespace prong
