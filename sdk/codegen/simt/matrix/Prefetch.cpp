#include "sdk/codegen/simt/matrix/Prefetch.h"

#include "core/ir/Encoding.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/TripCount.h"
#include "sdk/codegen/scalar/ScalarEmitter.h"
#include "sdk/codegen/simt/KernelPlan.h"
#include "sdk/codegen/simt/rewrite/EarlyLoads.h"

using namespace mlir;

namespace prong {
namespace {

/// Loads of up to so many elements run ahead even if no dot needs them, as scales for its result do.
constexpr int64_t kSmallTile = 1024;
constexpr int64_t kRecurrenceStages = 4;
constexpr uint64_t kSmallSlotBytes = 20 << 10;
/// A loop is brief if it has fewer iterations than this, and its product no more elements.
constexpr uint64_t kFewestTrips = 3;
constexpr int64_t kSmallProduct = int64_t{64} * 128;

/// The ops and carried values of a loop's body that some values depend on, in this iteration or an earlier one.
class Slice {
public:
  Slice(scf::ForOp loop, const KernelPlan &plan) : loop(loop), plan(plan) {}

  void addOperandsOf(Operation *user) {
    SmallVector<Value> pending = plan.operandsOf(user);
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      if (value.getParentBlock() != loop.getBody() || value == loop.getInductionVar())
        continue;
      if (auto argument = dyn_cast<BlockArgument>(value)) {
        if (carried.insert(argument.getArgNumber() - 1))
          pending.push_back(loop.getTiedLoopYieldedValue(argument)->get());
      } else if (ops.insert(value.getDefiningOp()).second) {
        pending.append(plan.operandsOf(value.getDefiningOp()));
      }
    }
  }

  llvm::SmallPtrSet<Operation *, 32> ops;
  llvm::SetVector<unsigned> carried;

private:
  scf::ForOp loop;
  const KernelPlan &plan;
};

/// Whether the machine's copies, which fill with zeros and have one mask each, can do `op`.
bool canCopyAsync(tt::LoadOp op, const SharedLayout &layout, const Machine &machine) {
  unsigned elements = copyLength(op, layout);
  unsigned bytes = ScalarEmitter::storageBytes(op.getType());
  return (!op.getOther() || tt::isZero(op.getOther())) && machine.canCopyAsync(elements * bytes);
}

std::optional<PrefetchedLoad> placeInRing(tt::LoadOp op, const Machine &machine, const SharedFactors &factors) {
  auto type = cast<RankedTensorType>(op.getType());
  auto isOwn = [&](const Home &home) { return home.tile == op; };
  auto home = llvm::find_if(factors.homes, isOwn);
  if (home != factors.homes.end()) {
    PrefetchedLoad load{op, home->layout, llvm::alignTo(home->bytes, Home::kAlignment), home - factors.homes.begin(),
                        canCopyAsync(op, home->layout, machine)};
    if (!factors.isOnlyViewed(op) || llvm::count_if(factors.homes, isOwn) > 1)
      load.inRegisters = {op};
    return load;
  }

  SmallVector<Operation *, 1> readers{op};
  llvm::copy_if(op->getUsers(), std::back_inserter(readers),
                [&](Operation *user) { return isa<ttg::ConvertLayoutOp>(user) && user->getBlock() == op->getBlock(); });
  VectorWidth width = VectorWidth::of(op);
  unsigned bytes = ScalarEmitter::storageBytes(type), last = type.getRank() - 1;
  SharedLayout layout =
      readers.size() > 1 && last > 0
          ? SharedLayout::swizzledRows(type.getShape(), width.axis == last ? last - 1 : last, width.axis, bytes)
          : SharedLayout::following(*getLayout(type), width.runBits(type));
  if (!canCopyAsync(op, layout, machine))
    return std::nullopt;
  return PrefetchedLoad{op,           layout, llvm::alignTo(bytes * type.getNumElements(), kWidestAccessBytes),
                        std::nullopt, true,   readers};
}

bool onlyAccumulates(tt::DotOp dot, scf::ForOp loop, const Prefetch &prefetch, const SharedFactors &factors) {
  auto sums = dyn_cast<BlockArgument>(dot.getC());
  if (!sums || sums.getOwner() != loop.getBody() || !sums.hasOneUse() || !dot->hasOneUse() ||
      loop.getTiedLoopYieldedValue(sums)->get() != dot)
    return false;
  return llvm::all_of(dot->getOpOperands().take_front(2), [&](OpOperand &factor) {
    const FactorView *view = factors.viewOf(factor);
    return view && view->isDirect &&
           llvm::any_of(prefetch.loads, [&](const PrefetchedLoad &load) { return load.home == view->home; });
  });
}

std::optional<Prefetch> planPrefetch(scf::ForOp loop, int64_t stages, int64_t mostStages, const Machine &machine,
                                     const KernelPlan &plan) {
  const SharedFactors &factors = plan.factors;
  if (auto own = loop->getAttrOfType<IntegerAttr>(tt::kStages))
    stages = own.getInt();
  Prefetch prefetch{.stages = static_cast<unsigned>(std::clamp<int64_t>(stages, 1, mostStages))};
  bool hasOneSlot = machine.limits().stagesAreAWish;
  prefetch.stages = hasOneSlot ? std::min(prefetch.stages, 2U) : prefetch.stages;
  prefetch.slots = hasOneSlot ? 1 : prefetch.stages;
  Effects effects = effectsOf(loop);
  if (prefetch.stages < 2 || effects.orders)
    return std::nullopt;

  auto dots =
      llvm::filter_to_vector(loop.getOps<tt::DotOp>(), [&](tt::DotOp dot) { return plan.matrices.contains(dot); });
  if (dots.empty())
    return std::nullopt;
  Slice feeding(loop, plan), producer(loop, plan);
  for (tt::DotOp dot : dots)
    feeding.addOperandsOf(dot);
  // The last load first, so that one which only gives another its addresses stays in the producer.
  auto loads = llvm::to_vector(loop.getOps<tt::LoadOp>());
  for (tt::LoadOp op : llvm::reverse(loads)) {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    if (!type || producer.ops.contains(op) || (!feeding.ops.contains(op) && type.getNumElements() > kSmallTile))
      continue;
    Slice grown = producer;
    grown.addOperandsOf(op);
    bool needsPrefetched = grown.ops.contains(op) || llvm::any_of(prefetch.loads, [&](const PrefetchedLoad &load) {
                             return grown.ops.contains(load.op);
                           });
    std::optional<PrefetchedLoad> load = placeInRing(op, machine, factors);
    bool mayBeWritten = effects.writes && (!isUnwritten(op) || llvm::any_of(grown.ops, [](Operation *early) {
                          return isa<tt::LoadOp>(early) && !isUnwritten(cast<tt::LoadOp>(early));
                        }));
    if (!load || mayBeWritten || needsPrefetched || !llvm::all_of(grown.ops, canRunAhead))
      continue;
    prefetch.loads.insert(prefetch.loads.begin(), *load);
    producer.ops = grown.ops;
    producer.carried = grown.carried;
  }
  if (prefetch.loads.empty())
    return std::nullopt;
  // The steps of a recurrence over small tiles are over long before a load is.
  uint64_t slotBytes = llvm::sum_of(
      llvm::map_range(prefetch.loads, [](const PrefetchedLoad &load) { return uint64_t{load.slotBytes}; }));
  if (effects.writes && !hasOneSlot && !countTrips(loop) && slotBytes <= kSmallSlotBytes &&
      llvm::any_of(loop.getResultTypes(), llvm::IsaPred<RankedTensorType>))
    prefetch.slots = prefetch.stages = std::min(std::max(stages, kRecurrenceStages), mostStages);

  for (Operation &op : *loop.getBody())
    if (producer.ops.contains(&op))
      prefetch.producer.push_back(&op);
  prefetch.carried.assign(producer.carried.begin(), producer.carried.end());
  for (tt::DotOp dot : dots)
    if (onlyAccumulates(dot, loop, prefetch, factors))
      prefetch.overlapped.push_back(dot);
  return prefetch;
}

/// The shared memory that the author's stages stand for: a buffer for each factor that is on its way or being read.
uint64_t askedBytes(const Prefetch &prefetch, const SharedFactors &factors) {
  // Loads that give others their addresses take half of the stages.
  bool isIndirect = llvm::any_of(prefetch.producer, llvm::IsaPred<tt::LoadOp>);
  unsigned ahead = (prefetch.stages - 1) / (isIndirect ? 2 : 1);
  uint64_t bytes = 0;
  for (const PrefetchedLoad &load : prefetch.loads)
    if (load.home)
      bytes += load.slotBytes * (ahead + (factors.homes[*load.home].directReader ? 1 : 0));
  return bytes;
}

void giveToEngine(scf::ForOp loop, KernelPlan &plan) {
  Prefetch &prefetch = plan.prefetches[loop];
  std::vector<prong_tensor_map> maps = plan.tensorMaps;
  bool isReadDirectly = false, needsEngine = false, keepsAddresses = false;
  for (const PrefetchedLoad &load : prefetch.loads) {
    const Box *box = plan.boxOf(load);
    if (!box || box->isSkewed)
      return;
    maps.push_back(box->tensorMap());
    needsEngine |= !load.isAsync;
    keepsAddresses |= !box->isAlmostSure;
    isReadDirectly |= plan.factors.homes[*load.home].directReader != nullptr;
  }
  // Warps that issue their instructions together cannot drift apart, so they gain only what the addresses cost.
  bool isOneGroup = plan.matrices.front().second.instruction->c.warps.size() == plan.geometry.threads.warpBits;
  // The engine answers later than the threads' own copies, which shows in a chain of stores and in a brief loop.
  tt::DotOp first = *loop.getOps<tt::DotOp>().begin();
  bool isBrief =
      countTrips(loop).value_or(kFewestTrips) < kFewestTrips && first.getType().getNumElements() <= kSmallProduct;
  bool isImpatient = effectsOf(loop).writes || isBrief;
  if (!isReadDirectly || (isOneGroup && (keepsAddresses || isImpatient) && !needsEngine) ||
      maps.size() > PRONG_MAX_TENSOR_MAPS || prefetch.loads.size() > size_t{1} << plan.geometry.threads.warpBits)
    return;
  prefetch.firstMap = std::exchange(plan.tensorMaps, maps).size();

  auto isDirect = [&](OpOperand &factor) {
    const FactorView *view = plan.factors.viewOf(factor);
    return view && view->isDirect;
  };
  if (prefetch.overlapped.empty() && llvm::all_of(first->getOpOperands().take_front(2), isDirect))
    prefetch.covering = first;
}

} // namespace

bool canRunAhead(Operation *op) {
  return isa<tt::LoadOp>(op) ||
         (op->getNumRegions() == 0 && !isa<tt::DotOp, tt::ElementwiseInlineAsmOp>(op) && isMemoryEffectFree(op));
}

unsigned copyLength(tt::LoadOp op, const SharedLayout &shared) {
  VectorWidth width = VectorWidth::of(op);
  LinearLayout layout = *getLayout(cast<RankedTensorType>(op.getType()));
  Runs inGlobal = width.runs(op.getType(), layout), inShared(shared.place(layout), 0, width.sameMask);
  unsigned length = 1;
  while (length < std::min(inGlobal.length(), inShared.length()) && inGlobal.at(0, length) == inShared.at(0, length))
    length *= 2;
  return length;
}

uint64_t planPrefetches(tt::FuncOp kernel, KernelPlan &plan, const Machine &machine, int64_t stages,
                        int64_t mostStages) {
  plan.prefetches.clear();
  plan.tensorMaps.clear();
  uint64_t asked = 0;
  kernel.walk([&](scf::ForOp loop) {
    if (std::optional<Prefetch> prefetch = planPrefetch(loop, stages, mostStages, machine, plan)) {
      // A loop that writes is pipelined only as far as there is room.
      asked = std::max(asked, effectsOf(loop).writes ? 0 : askedBytes(*prefetch, plan.factors));
      plan.prefetches[loop] = std::move(*prefetch);
      giveToEngine(loop, plan);
    }
  });
  return asked;
}

} // namespace prong
