#include "sdk/codegen/simt/matrix/Boxes.h"

#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Recomputable.h"
#include "sdk/codegen/analysis/Symbolic.h"
#include "sdk/codegen/layout/SharedLayout.h"
#include "sdk/codegen/layout/VectorWidth.h"
#include "sdk/codegen/simt/matrix/WrappedEdges.h"

using namespace mlir;

namespace prong {
namespace {

constexpr int64_t kMostRows = 256, kFewestRows = 8, kNarrowestPanelBytes = 32, kLongestStrideBytes = (1LL << 40) - 1;

bool isFullWidth(tt::LoadOp op) {
  return VectorWidth::of(op).elements * tt::getElementBitWidth(op.getType()) == kWidestAccessBytes * 8;
}

class BoxFinder {
public:
  BoxFinder(tt::FuncOp kernel, ArrayRef<tt::LoadOp> loads)
      : kernel(kernel), facts(kernel, {.hints = false}), describer(kernel, &facts), edges(findWrappedEdges(loads)) {
    for (ArrayRef<WrappedEdge> ofLoad : llvm::make_second_range(edges))
      for (const WrappedEdge &edge : ofLoad)
        describer.standIns[edge.op] = edge.index;
  }

  std::optional<Box> find(tt::LoadOp op) {
    Box box{.columnAxis = VectorWidth::of(op).axis, .type = cast<RankedTensorType>(op.getType())};
    int64_t bytes = box.elementBytes();
    box.isSkewed = !isFullWidth(op);
    PointerOrigins origins = originsOf(op.getPtr());
    std::optional<symbolic::Form> form = describer.describe(op.getPtr()).form;
    if (box.isSkewed && form)
      box.columnAxis = form->strides[0].getConstant() == 1 ? 0 : 1;
    if (box.height() < kFewestRows || box.height() > kMostRows || box.width() * bytes < kNarrowestPanelBytes || !form ||
        origins.arguments.size() != 1 || origins.unknown)
      return std::nullopt;
    box.baseArgument = origins.arguments.front();
    Scalar stride = form->strides[1 - box.columnAxis], step = form->strides[box.columnAxis];
    std::optional<prong_plan_value> known = atLaunch(stride);
    if (box.isSkewed ? step.getConstant() != 1 : !known)
      return std::nullopt;
    box.rowStride = known.value_or(prong_plan_value{});

    std::optional<symbolic::Box> kept = describer.makeWholeBox(box.type.getShape(), yes(), yes());
    if (op.getMask())
      kept = describer.describe(op.getMask()).box;
    if (!kept)
      return std::nullopt;
    bool hasWholePieces = true;
    for (const WrappedEdge &edge : edges.lookup(op)) {
      std::optional<symbolic::Box> used = describer.boundComparison(edge.index, edge.bound, /*isStrict=*/true);
      if (!used)
        return std::nullopt;
      kept->hi[edge.loadAxis] = kept->hi[edge.loadAxis].min(used->hi[edge.axis]);
      kept->lo[edge.loadAxis] = kept->lo[edge.loadAxis].max(used->lo[edge.axis]);
      kept->enabled = kept->enabled & used->enabled;
      kept->guard = kept->guard & used->guard;
      hasWholePieces &= edge.loadAxis != box.columnAxis || isAligned(used->hi[edge.axis] * bytes).isTrue();
    }
    Scalar rows = kept->enabled.select(kept->hi[1 - box.columnAxis], kept->lo[0].like(0)),
           columns = kept->hi[box.columnAxis];
    Scalar base = describer.scalars.leaf(kernel.getArgument(box.baseArgument)).resize(64);
    Scalar usual = (kept->lo[0] <= 0) & (kept->lo[1] <= 0) & isZero(op.getOther());
    Scalar guard = usual & form->guard & kept->guard & (stride >= 0), first = form->base.resize(64);
    // The piece in which a skewed row starts is read whole, so it must not begin before the tensor.
    if (box.isSkewed)
      guard = guard & (base <= (first & first.like(-(1 << Box::kPieceBits))));
    else
      guard = guard & (step >= 1) & (step <= 1) & (stride <= kLongestStrideBytes / bytes) & (base >= 1) &
              isAligned(base) & isAligned(first) & isAligned(stride * bytes) & isAligned(columns * bytes);
    if (guard.isFalse())
      return std::nullopt;
    box.first = form->base.materialize();
    box.rowBytes = (stride * bytes).materialize();
    box.rows = rows.materialize();
    box.columns = columns.materialize();
    box.guard = guard.materialize();
    // A stride that is not seen to be aligned may well be otherwise, and an author's hint says nothing at an edge.
    box.isAlmostSure = usual.isTrue() && symbolic::isLinear(op.getPtr(), describer.standIns) &&
                       (box.isSkewed || (hasWholePieces && isAligned(stride * bytes).isTrue()));
    return box;
  }

private:
  Scalar yes() { return describer.scalars.boolean(true); }

  /// A descriptor's padding is chosen at run time.
  Scalar isZero(Value other) {
    auto isAlwaysZero = [](Value tile) { return !tile || tt::isZero(tile); };
    auto splat = other ? other.getDefiningOp<tt::SplatOp>() : nullptr;
    auto choice = splat ? splat.getSrc().getDefiningOp<arith::SelectOp>() : nullptr;
    Scalar isOther =
        choice && isAlwaysZero(choice.getFalseValue()) ? describer.scalars.leaf(choice.getCondition()) : Scalar();
    return isOther ? ~isOther : describer.scalars.boolean(isAlwaysZero(other));
  }

  Scalar isAligned(Scalar bytes) {
    if (bytes.getRange().zeros >= Box::kPieceBits)
      return yes();
    return (bytes & bytes.like((1 << Box::kPieceBits) - 1)).compare(arith::CmpIPredicate::eq, bytes.like(0));
  }

  /// `stride` as the launch knows it.
  std::optional<prong_plan_value> atLaunch(Scalar stride) {
    if (std::optional<int64_t> constant = stride.getConstant())
      return sdk::LaunchPlan::constant(*constant);
    auto isStride = [&](Value value) { return describer.scalars.leaf(value).resize(64).isSame(stride); };
    auto widensToStride = [&](Operation *user) { return isa<arith::ExtSIOp>(user) && isStride(user->getResult(0)); };
    for (BlockArgument argument : kernel.getArguments())
      if (argument.getType().isInteger() && !argument.getType().isInteger(1) &&
          (isStride(argument) || llvm::any_of(argument.getUsers(), widensToStride)))
        return sdk::LaunchPlan::argument(argument.getArgNumber());
    return std::nullopt;
  }

  tt::FuncOp kernel;
  TileFacts facts;
  symbolic::Describer describer;
  llvm::DenseMap<Operation *, SmallVector<WrappedEdge, 2>> edges;
};

} // namespace

unsigned Box::panelWidth() const { return std::min(width(), SharedLayout::kPanelBytes / elementBytes()); }

prong_tensor_map Box::tensorMap() const {
  auto constant = sdk::LaunchPlan::constant;
  uint64_t piece = (1U << kPieceBits) / elementBytes(), far = uint64_t{1} << kFarBits;
  return {.base_argument = baseArgument,
          .element_bytes = elementBytes(),
          .rank = 4,
          .swizzle_bytes = panelWidth() * elementBytes(),
          .box = {panelWidth(), height(), 1, 1},
          .shape = {constant(panelWidth()), constant(height()), constant(2 * far), constant(far)},
          .strides = {constant(1), rowStride, constant(piece), constant(piece * far)}};
}

Boxes findBoxes(tt::FuncOp kernel) {
  SmallVector<tt::LoadOp> loads;
  kernel.walk([&](tt::LoadOp op) {
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    if (!loop || tt::getShape(op.getType()).size() != 2 || !getElementTypeOrSelf(op.getType()).isIntOrFloat() ||
        tt::getElementBitWidth(op.getType()) < 8)
      return;
    int64_t sums = 0;
    for (tt::DotOp dot : loop.getOps<tt::DotOp>())
      sums += dot.getType().getNumElements();
    if (sums >= (isFullWidth(op) ? 1 : kFewestSumsForProducer))
      loads.push_back(op);
  });
  Boxes boxes;
  if (loads.empty())
    return boxes;
  Recomputable recomputable(kernel);
  llvm::erase_if(loads, [&](tt::LoadOp op) {
    return !llvm::all_of(op->getOperands(), [&](Value tile) { return recomputable.contains(tile); });
  });
  BoxFinder finder(kernel, loads);
  for (tt::LoadOp op : loads)
    if (std::optional<Box> box = finder.find(op))
      boxes[op] = *box;
  return boxes;
}

} // namespace prong
