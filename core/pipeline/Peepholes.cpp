#include "core/pipeline/Peepholes.h"

#include "core/ir/Encoding.h"
#include "core/ir/Hints.h"
#include "core/ir/LayoutRules.h"
#include "sdk/codegen/analysis/TripCount.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

using Replacement = std::optional<SmallVector<Value>>;

Replacement with(Value value) { return SmallVector<Value>{value}; }
Replacement withNothing() { return SmallVector<Value>(); }

bool isTrue(Value mask) { return mask && matchPattern(mask, m_One()); }

/// op(splat(a), splat(b)) is splat(op(a, b)).
Replacement computeOnce(Operation *op) {
  auto isUniform = [](Value operand) {
    SplatElementsAttr constant;
    return operand.getDefiningOp<tt::SplatOp>() || matchPattern(operand, m_Constant(&constant));
  };
  if (op->getNumResults() != 1 || !tt::isTileOf(op->getResultTypes().front(), tt::isElementType) ||
      !llvm::all_of(op->getOperands(), isUniform) || !isPlainElementwise(op))
    return std::nullopt;

  TileBuilder builder(op);
  const Type tile = op->getResultTypes().front();
  Operation *scalar = op->clone();
  for (OpOperand &operand : scalar->getOpOperands()) {
    SplatElementsAttr constant;
    if (matchPattern(operand.get(), m_Constant(&constant)))
      operand.set(builder.make<arith::ConstantOp>(constant.getSplatValue<TypedAttr>()));
    else
      operand.set(operand.get().getDefiningOp<tt::SplatOp>().getSrc());
  }
  scalar->getResult(0).setType(getElementTypeOrSelf(tile));
  return with(builder.splatLike(tile, builder.insert(scalar)->getResult(0)));
}

Replacement rearrangeSplat(Operation *op) {
  auto splat = op->getOperand(0).getDefiningOp<tt::SplatOp>();
  return splat ? with(TileBuilder(op).splatLike(op->getResultTypes().front(), splat.getSrc())) : std::nullopt;
}

/// A cat may give its result in any layout that is legal for it. The order of the elements may change with the layout,
/// so nothing else may see them.
Replacement simplifyConversion(ttg::ConvertLayoutOp conversion) {
  auto earlier = conversion.getSrc().getDefiningOp<ttg::ConvertLayoutOp>();
  const Value source = earlier ? earlier.getSrc() : conversion.getSrc();
  auto cat = source.getDefiningOp<tt::CatOp>();
  const std::optional<LinearLayout> layout = getLayout(conversion.getType());
  if (cat && layout && cat->hasOneUse() && conversion.getSrc().hasOneUse() &&
      isLegalCatEncoding(*getLayout(cat.getLhs().getType()), *layout))
    return with(TileBuilder(conversion).make<tt::CatOp>(conversion.getType(), cat.getLhs(), cat.getRhs()));
  if (earlier)
    return with(TileBuilder(conversion).make<ttg::ConvertLayoutOp>(conversion.getType(), source));
  return rearrangeSplat(conversion);
}

Replacement accumulateInDot(Operation *sum) {
  for (const unsigned side : {1, 0}) {
    auto dot = sum->getOperand(side).getDefiningOp<tt::DotOp>();
    if (dot && dot->hasOneUse() && dot->getBlock() == sum->getBlock() && tt::isZero(dot.getC()) &&
        dot.getMaxNumImpreciseAcc() == 0) {
      auto merged = cast<tt::DotOp>(TileBuilder(sum).clone(*dot));
      merged.getCMutable().assign(sum->getOperand(1 - side));
      return with(merged);
    }
  }
  return computeOnce(sum);
}

/// (p + a) + b is p + (a + b) only if the sum does not wrap at less than a pointer's width.
Replacement mergeOffsets(tt::AddPtrOp outer) {
  auto inner = outer.getPtr().getDefiningOp<tt::AddPtrOp>();
  const Type type = outer.getOffset().getType();
  if (!inner || inner.getOffset().getType() != type || tt::hasHints(inner))
    return computeOnce(outer);
  APInt first;
  APInt second;
  bool isExact = tt::getElementBitWidth(type) == 64 && inner->hasOneUse() && inner->getBlock() == outer->getBlock();
  if (matchPattern(inner.getOffset(), m_ConstantInt(&first)) && matchPattern(outer.getOffset(), m_ConstantInt(&second)))
    isExact = first.sadd_sat(second) == first + second && first.getBitWidth() > 1;
  if (!isExact)
    return computeOnce(outer);
  TileBuilder builder(outer);
  const Value offset = builder.make<arith::AddIOp>(inner.getOffset(), outer.getOffset());
  return with(builder.make<tt::AddPtrOp>(inner.getPtr(), offset));
}

/// `x > c or x != x` is one unordered comparison, if `c` is a number.
Replacement mergeNanTest(arith::OrIOp either) {
  using enum arith::CmpFPredicate;
  auto order = either.getLhs().getDefiningOp<arith::CmpFOp>(), test = either.getRhs().getDefiningOp<arith::CmpFOp>();
  APFloat bound(0.0);
  if (!order || !test || !llvm::is_contained({OGT, OLT}, order.getPredicate()) || test.getPredicate() != UNE ||
      test.getLhs() != order.getLhs() || test.getRhs() != order.getLhs() ||
      !matchPattern(order.getRhs(), m_ConstantFloat(&bound)) || bound.isNaN())
    return computeOnce(either);
  return with(
      TileBuilder(either).make<arith::CmpFOp>(order.getPredicate() == OGT ? UGT : ULT, order.getLhs(), order.getRhs()));
}

Replacement simplifyLoad(tt::LoadOp load) {
  if (tt::isZero(load.getMask()))
    return with(load.getOther() ? load.getOther() : TileBuilder(load).makeZero(load.getType()));
  if (isTrue(load.getMask()) || tt::isZero(load.getOther()))
    load.getOtherMutable().clear();
  if (isTrue(load.getMask()))
    load.getMaskMutable().clear();
  return std::nullopt;
}

/// The ops of `body`, moved to before the op that owns it, with `arguments` for its own. Gives what it yields.
Replacement moveOut(Block &body, ValueRange arguments) {
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
    argument.replaceAllUsesWith(value);
  Operation *owner = body.getParentOp();
  owner->getBlock()->getOperations().splice(owner->getIterator(), body.getOperations(), body.begin(),
                                            body.getTerminator()->getIterator());
  return SmallVector<Value>(body.getTerminator()->getOperands());
}

Replacement simplifyIf(scf::IfOp branch) {
  if (isTrue(branch.getCondition()))
    return moveOut(*branch.thenBlock(), {});
  if (tt::isZero(branch.getCondition()))
    return branch.elseBlock() ? moveOut(*branch.elseBlock(), {}) : withNothing();
  return std::nullopt;
}

Replacement simplifyFor(scf::ForOp loop) {
  const std::optional<uint64_t> trips = countTrips(loop);
  if (trips == 0)
    return SmallVector<Value>(loop.getInitArgs());
  if (trips != 1)
    return std::nullopt;
  SmallVector<Value> arguments = {loop.getLowerBound()};
  llvm::append_range(arguments, loop.getInitArgs());
  return moveOut(*loop.getBody(), arguments);
}

} // namespace

bool isPlainElementwise(Operation *op) {
  if (auto call = dyn_cast<tt::ExternElementwiseOp>(op))
    return call.isPortable();
  return op->hasTrait<OpTrait::Elementwise>() && !isa<tt::ElementwiseInlineAsmOp>(op) && isMemoryEffectFree(op);
}

Replacement applyPeepholes(Operation *op) {
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case<arith::AddFOp, arith::AddIOp>(accumulateInDot)
      .Case<arith::OrIOp>(mergeNanTest)
      .Case<tt::AddPtrOp>(mergeOffsets)
      .Case<tt::BroadcastOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::TransOp>(rearrangeSplat)
      .Case<ttg::ConvertLayoutOp>(simplifyConversion)
      .Case<tt::LoadOp>(simplifyLoad)
      .Case<tt::StoreOp, tt::AtomicRMWOp, tt::AtomicLoadOp, tt::AtomicStoreOp, tt::HistogramOp>([](auto access) {
        if (isTrue(access.getMask()))
          access.getMaskMutable().clear();
        return isa<tt::StoreOp>(access) && tt::isZero(access.getMask()) ? withNothing() : std::nullopt;
      })
      .Case<tt::AssertOp, tt::AssumeOp>(
          [](auto claim) { return isTrue(claim.getCondition()) ? withNothing() : std::nullopt; })
      .Case<scf::IfOp>(simplifyIf)
      .Case<scf::ForOp>(simplifyFor)
      .Default(computeOnce);
}

} // namespace prong::pipeline
