#include "sdk/codegen/simt/matrix/WrappedEdges.h"

#include "sdk/codegen/analysis/DataFlow.h"

using namespace mlir;

namespace prong {
namespace {

/// A tile and one of its axes.
using Along = std::pair<Value, unsigned>;

/// The axis of the operand of `view` that `axis` of its result walks.
std::optional<Along> intoView(Along along) {
  Operation *view = along.first.getDefiningOp();
  std::optional<AxisMap> map = view ? mapAxes(view) : std::nullopt;
  return map && (*map)[along.second] ? std::optional(Along(view->getOperand(0), *(*map)[along.second])) : std::nullopt;
}

/// The tile of one axis that `along` is a view of, or null.
Value vectorBehind(Along along) {
  while (std::optional<Along> inner = intoView(along))
    along = *inner;
  return tt::getShape(along.first.getType()).size() == 1 ? along.first : Value();
}

/// What every element of `tile` is, or null.
OpFoldResult scalarBehind(Value tile) {
  if (auto splat = tile.getDefiningOp<tt::SplatOp>())
    return getAsOpFoldResult(splat.getSrc());
  SplatElementsAttr constant;
  return matchPattern(tile, m_Constant(&constant)) ? constant.getSplatValue<Attribute>() : OpFoldResult();
}

/// `vector < scalar`.
struct Limit {
  Value vector;
  OpFoldResult scalar;

  static Limit of(Value index, Value bound, unsigned axis) {
    return {vectorBehind({index, axis}), scalarBehind(bound)};
  }
  bool operator==(const Limit &) const = default;

  bool variesIn(scf::ForOp loop) const {
    auto bound = dyn_cast<Value>(scalar);
    return !loop.isDefinedOutsideOfLoop(vector) || (bound && !loop.isDefinedOutsideOfLoop(bound));
  }
};

/// Whether `mask` is false wherever `limit` is.
bool obeys(Along mask, const Limit &limit) {
  llvm::SetVector<Along> parts(&mask, &mask + 1);
  for (size_t next = 0; next < parts.size(); ++next) {
    auto [part, axis] = parts[next];
    auto comparison = part.getDefiningOp<arith::CmpIOp>();
    if (comparison && comparison.getPredicate() == arith::CmpIPredicate::slt &&
        Limit::of(comparison.getLhs(), comparison.getRhs(), axis) == limit)
      return true;
    if (auto both = part.getDefiningOp<arith::AndIOp>())
      parts.insert_range(std::array{Along(both.getLhs(), axis), Along(both.getRhs(), axis)});
    else if (std::optional<Along> inner = intoView(parts[next]))
      parts.insert(*inner);
  }
  return false;
}

/// Whether the elements of `tile` beyond `limit` have no effect.
bool areUnused(Along tile, const Limit &limit) {
  llvm::SetVector<Along> derived(&tile, &tile + 1);
  for (size_t next = 0; next < derived.size(); ++next) {
    auto [value, axis] = derived[next];
    for (OpOperand &use : value.getUses()) {
      Operation *op = use.getOwner();
      unsigned number = use.getOperandNumber();
      auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
      if (auto store = dyn_cast<tt::StoreOp>(op)) {
        if (use != store.getValueMutable() || !store.getMask() || !obeys({store.getMask(), axis}, limit))
          return false;
      } else if (auto trans = dyn_cast<tt::TransOp>(op)) {
        derived.insert({trans, llvm::find(trans.getOrder(), axis) - trans.getOrder().begin()});
      } else if (isa<scf::YieldOp>(op) && (loop || isa<scf::IfOp>(op->getParentOp()))) {
        // The next iteration would mask its stores by another limit.
        if (loop && limit.variesIn(loop))
          return false;
        derived.insert({op->getParentOp()->getResult(number), axis});
        if (loop)
          derived.insert({loop.getRegionIterArg(number), axis});
      } else if (isa<tt::DotOp>(op) ? number == 2 || number == axis
                                    : op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
                                          isMemoryEffectFree(op) && !isa<tt::ElementwiseInlineAsmOp>(op)) {
        derived.insert({op->getResult(0), axis});
      } else {
        return false;
      }
    }
  }
  return true;
}

/// The index and the bound of an op that may be an edge.
std::optional<std::pair<Value, Value>> readWrap(Operation *op) {
  if (isa<arith::RemSIOp>(op))
    return std::pair(op->getOperand(0), op->getOperand(1));
  auto choice = dyn_cast<arith::SelectOp>(op);
  auto comparison = choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (comparison && comparison.getPredicate() == arith::CmpIPredicate::slt &&
      comparison.getLhs() == choice.getTrueValue())
    return std::pair(comparison.getLhs(), comparison.getRhs());
  return std::nullopt;
}

class EdgeFinder {
public:
  /// `axes` gives those of `tile` that the load's two walk.
  void visit(tt::LoadOp load, Value tile, std::array<std::optional<unsigned>, 2> axes) {
    Operation *op = isTile(tile) ? tile.getDefiningOp() : nullptr;
    if (!op)
      return;
    if (std::optional<std::pair<Value, Value>> wrap = readWrap(op)) {
      auto isEdge = [&](unsigned loadAxis) {
        Limit limit = axes[loadAxis] ? Limit::of(wrap->first, wrap->second, *axes[loadAxis]) : Limit();
        return limit.vector && limit.scalar && areUnused({load, loadAxis}, limit);
      };
      if (unsigned loadAxis = isEdge(0) ? 0 : 1; isEdge(loadAxis))
        edges[load].push_back({op, wrap->first, wrap->second, *axes[loadAxis], loadAxis});
      else
        needed.insert(op);
    }
    if (!op->hasTrait<OpTrait::Elementwise>()) {
      std::optional<AxisMap> map = mapAxes(op);
      for (std::optional<unsigned> &axis : axes)
        axis = map && axis ? (*map)[*axis] : std::nullopt;
    }
    for (Value operand : op->getOperands())
      visit(load, operand, axes);
  }

  llvm::DenseMap<Operation *, SmallVector<WrappedEdge, 2>> edges;
  /// The wraps that some load needs as they are.
  llvm::SmallPtrSet<Operation *, 4> needed;
};

} // namespace

llvm::DenseMap<Operation *, SmallVector<WrappedEdge, 2>> findWrappedEdges(ArrayRef<tt::LoadOp> loads) {
  EdgeFinder finder;
  for (tt::LoadOp load : loads)
    for (Value operand : load->getOperands())
      finder.visit(load, operand, {0, 1});
  for (SmallVector<WrappedEdge, 2> &edges : llvm::make_second_range(finder.edges))
    llvm::erase_if(edges, [&](const WrappedEdge &edge) { return finder.needed.contains(edge.op); });
  return std::move(finder.edges);
}

} // namespace prong
