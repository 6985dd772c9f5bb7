#include "sdk/codegen/simt/rewrite/EarlyLoads.h"

#include "sdk/codegen/analysis/Footprints.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/TripCount.h"

using namespace mlir;

namespace prong {
namespace {

constexpr llvm::StringLiteral kUnwritten = "ttg.unwritten";
/// A shorter loop would not earn back the comparison.
constexpr uint64_t kFewestIterations = 8;

bool isWorthSeparating(scf::ForOp loop, int64_t stages) {
  if (auto own = loop->getAttrOfType<IntegerAttr>(tt::kStages))
    stages = own.getInt();
  Effects effects = effectsOf(loop);
  bool hasInnerLoop =
      loop.getBody()->walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); }).wasInterrupted();
  return stages > 1 && effects.writes && !effects.orders && !hasInnerLoop && !loop.getOps<tt::DotOp>().empty() &&
         countTrips(loop).value_or(UINT64_MAX) >= kFewestIterations;
}

bool mayShareArgument(const PointerOrigins &first, const PointerOrigins &second) {
  return first.unknown || second.unknown || llvm::any_of(first.arguments, [&](unsigned argument) {
           return llvm::is_contained(second.arguments, argument);
         });
}

struct Written {
  PointerOrigins origins;
  symbolic::Extent bytes;
};

/// Empty if the loop writes where this cannot follow.
SmallVector<Written> findWrites(scf::ForOp loop, Footprints &footprints) {
  SmallVector<Written> writes;
  WalkResult walked = loop.getBody()->walk([&](Operation *op) {
    if (isa<scf::IfOp>(op) || !effectsOf(op).writes)
      return WalkResult::advance();
    std::optional<symbolic::Extent> bytes =
        isa<tt::StoreOp, tt::AtomicRMWOp>(op) ? footprints.of(op->getOperand(0)) : std::nullopt;
    if (!bytes)
      return WalkResult::interrupt();
    PointerOrigins origins = originsOf(op->getOperand(0));
    auto *same =
        llvm::find_if(writes, [&](const Written &other) { return other.origins.arguments == origins.arguments; });
    if (same == writes.end())
      writes.push_back({origins, *bytes});
    else
      same->bytes = {same->bytes.lo.min(bytes->lo), same->bytes.hi.max(bytes->hi), same->bytes.guard & bytes->guard};
    return WalkResult::advance();
  });
  return walked.wasInterrupted() ? SmallVector<Written>() : writes;
}

struct Separation {
  scf::ForOp loop;
  SmallVector<tt::LoadOp> loads;
  Value holds;
};

Separation separate(scf::ForOp loop, symbolic::Describer &describer) {
  Footprints footprints(describer, loop);
  SmallVector<Written> writes = findWrites(loop, footprints);
  Separation separation{loop};
  if (writes.empty())
    return separation;
  Scalar holds = describer.scalars.boolean(true);
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>()) {
    // An array that is both read and written most likely overlaps itself.
    PointerOrigins origins = originsOf(load.getPtr());
    std::optional<symbolic::Extent> read = footprints.of(load.getPtr());
    if (!read || llvm::any_of(writes, [&](const Written &write) { return mayShareArgument(origins, write.origins); }))
      continue;
    for (const Written &write : writes)
      holds = holds & read->guard & write.bytes.guard & ((read->hi < write.bytes.lo) | (write.bytes.hi < read->lo));
    separation.loads.push_back(load);
  }
  if (!separation.loads.empty())
    separation.holds = holds.materialize();
  return separation;
}

void makeVersions(Separation separation) {
  scf::ForOp loop = separation.loop;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), separation.holds, true, true);
  loop->replaceAllUsesWith(branch.getResults());
  builder.setInsertionPointToStart(branch.elseBlock());
  Operation *inOrder = builder.clone(*loop);
  inOrder->setAttr(tt::kStages, builder.getI32IntegerAttr(1));
  scf::YieldOp::create(builder, inOrder->getResults());
  builder.setInsertionPointToStart(branch.thenBlock());
  loop->moveBefore(scf::YieldOp::create(builder, loop.getResults()));
  for (tt::LoadOp load : separation.loads)
    load->setAttr(kUnwritten, builder.getUnitAttr());
}

} // namespace

void separateLoadsFromStores(tt::FuncOp kernel, int64_t stages) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (isWorthSeparating(loop, stages))
      loops.push_back(loop);
  });
  for (scf::ForOp loop : loops) {
    TileFacts facts(kernel, {.hints = false});
    symbolic::Describer describer(kernel, &facts);
    if (Separation separation = separate(loop, describer); separation.holds)
      makeVersions(separation);
  }
}

bool isUnwritten(tt::LoadOp op) { return op->hasAttr(kUnwritten); }

void delayWidening(tt::FuncOp kernel) {
  SmallVector<arith::ExtFOp> widenings;
  kernel.walk([&](arith::ExtFOp op) {
    if (op.getIn().getDefiningOp<tt::LoadOp>())
      widenings.push_back(op);
  });
  for (arith::ExtFOp op : widenings) {
    Operation *lastBranch = nullptr;
    auto uses = [&](Operation *later) {
      return llvm::any_of(op->getUsers(), [&](Operation *user) { return later->isAncestor(user); });
    };
    for (Operation *later = op->getNextNode(); later && !uses(later); later = later->getNextNode())
      if (isa<scf::IfOp>(later) && effectsOf(later).reads)
        lastBranch = later;
    if (lastBranch)
      op->moveAfter(lastBranch);
  }
}

} // namespace prong
