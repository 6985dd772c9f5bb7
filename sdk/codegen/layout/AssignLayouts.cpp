#include "sdk/codegen/layout/AssignLayouts.h"

#include "core/ir/Encoding.h"
#include "core/ir/LayoutRules.h"
#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Recomputable.h"
#include "sdk/codegen/layout/Views.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace prong {
namespace {

RankedTensorType typeWith(Value tile, const LinearLayout &layout) {
  return withLayout(cast<RankedTensorType>(tile.getType()), layout);
}

void setLayout(Value tile, const LinearLayout &layout) {
  RankedTensorType type = typeWith(tile, layout);
  tile.setType(type);
  if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

/// Collects the layouts in which each tile is wanted, from the last op to the first, and then makes those versions,
/// from the first op to the last.
class Rewriter {
public:
  Rewriter(const LayoutChoice &choice, const Recomputation &recomputation)
      : choice(choice), recomputation(recomputation) {}

  void run(tt::FuncOp kernel) {
    SmallVector<Operation *> ops;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : llvm::reverse(ops))
      collectWishes(op);
    for (Operation *op : ops)
      makeVersions(op);
    for (auto &[use, layout] : uses)
      use->set(version(use->get(), layout));
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (llvm::any_of(op->getResults(), isTile) && isOpTriviallyDead(op))
        op->erase();
    });
  }

private:
  struct Version {
    LinearLayout layout;
    Value tile;
  };

  Value &version(Value tile, const LinearLayout &layout) {
    SmallVector<Version, 1> &known = versions[tile];
    auto *found = llvm::find_if(known, [&](const Version &version) { return version.layout == layout; });
    return (found == known.end() ? known.emplace_back(Version{layout}) : *found).tile;
  }

  void collectWishes(Operation *op) {
    Value recomputed =
        op->getNumResults() == 1 && recomputation.isCheaper(op->getResult(0)) ? op->getResult(0) : Value();
    for (OpOperand &use : op->getOpOperands()) {
      if (!isTile(use.get()))
        continue;
      if (!recomputed || !recomputation.isFree(recomputed))
        version(use.get(), uses.emplace_back(&use, choice.of(use)).second);
      if (recomputed)
        for (const Version &wanted : versions.lookup(recomputed))
          version(use.get(), layoutOfSources(op, wanted.layout).canonical());
    }
  }

  void makeVersions(Operation *op) {
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    for (Value tile : llvm::make_filter_range(op->getResults(), isTile))
      makeVersions(tile, builder);
    for (Region &region : op->getRegions()) {
      for (Value tile : llvm::make_filter_range(region.getArguments(), isTile)) {
        builder.setInsertionPointToStart(&region.front());
        makeVersions(tile, builder);
      }
    }
  }

  void makeVersions(Value tile, OpBuilder &builder) {
    if (!recomputation.isFree(tile)) {
      LinearLayout own = choice.of(tile);
      // A cat moves nothing between threads. Where `own` is legal for it, this at most reorders the registers.
      if (auto cat = tile.getDefiningOp<tt::CatOp>())
        own = *layoutOfResult(cat, layoutOfSources(cat, own).canonical());
      setLayout(tile, own);
      version(tile, own) = tile;
    }
    for (const Version &wanted : versions.lookup(tile)) {
      if (wanted.tile)
        continue;
      Value made = recomputation.isCheaper(tile)
                       ? recompute(tile.getDefiningOp(), wanted.layout, builder)
                       : ttg::ConvertLayoutOp::create(builder, tile.getLoc(), typeWith(tile, wanted.layout), tile);
      version(tile, wanted.layout) = made;
    }
  }

  Value recompute(Operation *op, const LinearLayout &layout, OpBuilder &builder) {
    Operation *copy = builder.clone(*op);
    for (OpOperand &use : copy->getOpOperands())
      if (isTile(use.get()))
        use.set(version(use.get(), layoutOfSources(op, layout).canonical()));
    setLayout(copy->getResult(0), layout);
    return copy->getResult(0);
  }

  const LayoutChoice &choice;
  const Recomputation &recomputation;
  DenseMap<Value, SmallVector<Version, 1>> versions;
  std::vector<std::pair<OpOperand *, LinearLayout>> uses;
};

/// Looks for an order of elements in which cats can keep their chosen layouts, and says whether any order changed. All
/// cats of one size get the same, because an author may pair up their results, as keys and values.
bool reorderCats(ArrayRef<tt::CatOp> all, const LayoutChoice &choice) {
  std::map<unsigned, SmallVector<tt::CatOp>> byIndexBits;
  for (tt::CatOp cat : all)
    byIndexBits[IndexBits(cat.getType().getShape()).total()].push_back(cat);
  auto keepsLayout = [&](tt::CatOp cat) {
    LinearLayout chosen = choice.of(cat.getResult());
    return isLegalCatEncoding(layoutOfSources(cat, chosen), chosen);
  };
  bool changed = false;
  for (const auto &[indexBits, cats] : byIndexBits) {
    for (int bit = static_cast<int>(indexBits) - 2; bit >= 0 && !llvm::all_of(cats, keepsLayout); --bit)
      for (tt::CatOp cat : cats)
        cat->setAttr(kCatBit, Builder(cat).getI32IntegerAttr(bit));
    if (!llvm::all_of(cats, keepsLayout))
      for (tt::CatOp cat : cats)
        cat->removeAttr(kCatBit);
    changed |= cats.front()->hasAttr(kCatBit);
  }
  return changed;
}

/// Indices that only what follows a loop needs are made after it, so that they take no registers during it.
void sinkPastLoops(Block &block, const Recomputable &recomputable) {
  SmallVector<Operation *> loops;
  DenseMap<Operation *, size_t> loopsBefore;
  for (Operation &op : block) {
    loopsBefore[&op] = loops.size();
    if (isa<LoopLikeOpInterface>(op))
      loops.push_back(&op);
  }
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
    if (op->getNumResults() != 1 || !isTile(op->getResult(0)) || !recomputable.contains(op->getResult(0)))
      continue;
    size_t first = loops.size();
    for (Operation *user : op->getUsers())
      first = std::min(first, loopsBefore.at(block.findAncestorOpInBlock(*user)));
    if (first > std::exchange(loopsBefore[op], first))
      op->moveAfter(loops[first - 1]);
  }
}

} // namespace

void assignLayouts(tt::FuncOp kernel, ThreadShape threads, const TileFacts &facts, DotPlanner planDot) {
  Recomputation recomputation(kernel);
  std::optional<LayoutChoice> choice(std::in_place, kernel, threads, facts, recomputation, planDot);
  SmallVector<tt::CatOp> cats;
  kernel.walk([&](tt::CatOp cat) { cats.push_back(cat); });
  if (reorderCats(cats, *choice))
    choice.emplace(kernel, threads, facts, recomputation, planDot);
  Rewriter(*choice, recomputation).run(kernel);
  kernel.walk([](tt::CatOp cat) { cat->removeAttr(kCatBit); });
  llvm::SetVector<Block *> withLoops;
  kernel.walk([&](LoopLikeOpInterface loop) { withLoops.insert(loop->getBlock()); });
  if (!withLoops.empty())
    for (Recomputable recomputable(kernel); Block *block : withLoops)
      sinkPastLoops(*block, recomputable);

  Builder builder(kernel);
  ThreadCounts counts{1 << threads.laneBits, 1 << threads.warpBits, 1};
  for (auto [name, count] : llvm::zip_equal(kThreadCountNames, counts))
    kernel->getParentOp()->setAttr(name, builder.getI32IntegerAttr(static_cast<int32_t>(count)));
}

} // namespace prong
