#include "sdk/codegen/simt/matrix/Residence.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Recomputable.h"
#include "sdk/codegen/simt/KernelPlan.h"
#include "sdk/codegen/simt/matrix/RowCopies.h"

#include "llvm/ADT/SmallSet.h"

using namespace mlir;

namespace prong {

/// The ops of `block` that `pending` depend on.
static llvm::SmallPtrSet<Operation *, 32> sourcesIn(Block &block, SmallVector<Value> pending, const KernelPlan &plan) {
  llvm::SmallPtrSet<Operation *, 32> sources;
  while (!pending.empty())
    if (Operation *op = pending.pop_back_val().getDefiningOp();
        op && op->getBlock() == &block && sources.insert(op).second)
      pending.append(plan.operandsOf(op));
  return sources;
}

/// The registers of one thread that hold the results of the dots in `loop`.
static unsigned sumsInThread(Operation *loop, const KernelPlan &plan) {
  unsigned sums = 0;
  for (tt::DotOp dot : cast<scf::ForOp>(loop).getOps<tt::DotOp>())
    sums += dot.getType().getNumElements() / plan.geometry.threads.count();
  return sums;
}

/// Whether threads that have no part in the program, and no barrier, can run `op`.
static bool suitsProducer(Operation *op) {
  auto isTile = llvm::IsaPred<RankedTensorType>;
  return canRunAhead(op) && (llvm::any_of(op->getResultTypes(), isTile) ? isRecomputableOp(op)
                                                                        : llvm::none_of(op->getOperandTypes(), isTile));
}

/// The ops before `loop` that its producer needs, if that can run ahead into other programs.
static std::optional<SmallVector<Operation *>> findHead(scf::ForOp loop, const KernelPlan &plan) {
  const Prefetch &prefetch = plan.prefetches.at(loop);
  Block &body = *loop->getBlock();
  // Blocks get their programs in advance, and a group must know where the other's slots end.
  SmallVector<Value> needed{loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (llvm::any_of(sourcesIn(body, needed, plan), llvm::IsaPred<tt::GetProgramIdOp, tt::LoadOp>))
    return std::nullopt;
  for (Operation *early : prefetch.producer)
    needed.append(plan.operandsOf(early));
  for (const PrefetchedLoad &load : prefetch.loads)
    needed.append(plan.operandsOf(load.op));
  for (unsigned position : prefetch.carried)
    needed.append({loop.getInitArgs()[position], loop.getYieldedValues()[position]});
  auto sources = sourcesIn(body, needed, plan);

  SmallVector<Operation *> head;
  for (Operation &early : llvm::make_range(body.begin(), std::next(loop->getIterator()))) {
    if (Effects effects = effectsOf(&early); effects.writes || effects.orders || effects.reports)
      return std::nullopt;
    if (sources.contains(&early))
      head.push_back(&early);
  }
  if (!llvm::all_of(llvm::concat<Operation *const>(head, prefetch.producer), suitsProducer))
    return std::nullopt;
  return head;
}

static bool sharesLoadsAcrossGrid(scf::ForOp loop, const KernelPlan &plan) {
  llvm::SmallSet<unsigned, 4> kinds;
  for (const PrefetchedLoad &load : plan.prefetches.at(loop).loads) {
    SmallVector<Value> needed = plan.operandsOf(load.op);
    for (Operation *op : sourcesIn(*loop.getBody(), needed, plan))
      needed.append(plan.operandsOf(op));
    unsigned axes = 0;
    for (Operation *op : sourcesIn(*loop->getBlock(), needed, plan))
      if (auto id = dyn_cast<tt::GetProgramIdOp>(op))
        axes |= 1U << id.getAxisAsInt();
    kinds.insert(axes & 3);
  }
  return kinds.contains(1) && kinds.contains(2);
}

/// Whether a producer can do the loads. Where tiles are often no boxes, all threads are needed to copy them.
static bool canProduce(const Prefetch &prefetch, const KernelPlan &plan, const MachineLimits &limits) {
  return prefetch.loads.size() <= CopyEngine::kProducerWarps &&
         llvm::all_of(prefetch.loads, [&](const PrefetchedLoad &load) {
           const Box *box = plan.boxOf(load);
           return prefetch.firstMap ? !load.isAsync || box->isAlmostSure
                                    : box && box->isAlmostSure && RowCopies::suits(*box, limits.warpSize);
         });
}

/// Divides the block's registers. Gives what each thread has at the launch, or 0 if a group would have too few.
static unsigned divideRegisters(Persistence &persistence, const KernelPlan &plan, const MachineLimits &limits) {
  constexpr unsigned kOtherRegisters = 40, kMostRegisters = 232, kStep = 8;
  unsigned inGroups = persistence.groups * plan.geometry.threads.count(), all = inGroups + persistence.producerThreads;
  unsigned atLaunch = llvm::alignDown(limits.registersPerBlock / all, kStep);
  // Moving rows takes more than driving the copy engine does.
  persistence.producerRegisters = plan.prefetches.at(persistence.loop).firstMap ? 40 : atLaunch > 128 ? 88 : 64;
  unsigned left = atLaunch * all - persistence.producerRegisters * persistence.producerThreads;
  persistence.groupRegisters = std::min(kMostRegisters, llvm::alignDown(left / inGroups, kStep));
  bool fits = all <= limits.threadsPerBlock &&
              persistence.groupRegisters >= std::max(sumsInThread(persistence.loop, plan) + kOtherRegisters, atLaunch);
  return fits ? atLaunch : 0;
}

std::optional<KernelPlan> planPersistence(tt::FuncOp kernel, const KernelPlan &plan, const MachineLimits &limits,
                                          uint64_t groupBytes) {
  // A longer ring only lets blocks drift apart, so that they share less in the cache.
  constexpr uint64_t kRingBytes = 160 << 10, kFewestSlots = 3, kMostSlots = 12;
  if (plan.prefetches.size() != 1 || traitsOf(kernel).tiesGeometry())
    return std::nullopt;
  const auto &[op, prefetch] = *plan.prefetches.begin();
  auto loop = cast<scf::ForOp>(op);
  if (loop->getParentOp() != kernel || prefetch.overlapped.empty() ||
      int64_t{sumsInThread(loop, plan)} * plan.geometry.threads.count() < kFewestSumsForProducer ||
      !canProduce(prefetch, plan, limits))
    return std::nullopt;
  std::optional<SmallVector<Operation *>> head = findHead(loop, plan);
  if (!head)
    return std::nullopt;
  uint64_t slotBytes = prefetch.slotBytes();
  uint64_t wanted = std::clamp(kRingBytes / slotBytes, kFewestSlots + 1, kMostSlots);
  for (const PrefetchedLoad &load : prefetch.loads)
    slotBytes += RowCopies::marginBytes(*plan.boxOf(load));

  for (unsigned groups : {2, 1}) {
    Persistence persistence{loop, *head, groups, CopyEngine::kProducerWarps * limits.warpSize};
    unsigned registers = divideRegisters(persistence, plan, limits);
    uint64_t others = groups * groupBytes + Persistence::kSignalRoom;
    if (registers == 0 || others + kFewestSlots * slotBytes > limits.sharedBytes)
      continue;
    unsigned slots = std::min(wanted, (limits.sharedBytes - others) / slotBytes);
    persistence.commonBytes = llvm::alignTo(slots * slotBytes, Home::kAlignment) + Persistence::kSignalRoom;
    persistence.runsInBands = sharesLoadsAcrossGrid(loop, plan);
    KernelPlan changed = plan;
    changed.prefetches[loop].stages = changed.prefetches[loop].slots = slots;
    changed.persistence = std::move(persistence);
    changed.registerLimit = registers;
    return changed;
  }
  return std::nullopt;
}

void makeRoomForSecondBlock(KernelPlan &plan, const MachineLimits &limits) {
  // What a thread needs beside its sums. And a smaller block leaves room anyway, or is bound by memory.
  constexpr unsigned kOtherRegisters = 32, kFewestThreads = 256;
  unsigned threads = plan.geometry.threadsPerBlock(), allowed = limits.registersPerBlock / (2 * threads);
  if (plan.prefetches.empty() || threads < kFewestThreads)
    return;
  uint64_t homes = 0;
  for (const Home &home : plan.factors.homes)
    homes += home.bytes;

  SmallVector<std::pair<Prefetch *, unsigned>> stages;
  for (auto &[op, prefetch] : plan.prefetches) {
    if (!prefetch.firstMap || !prefetch.overlapped.empty() || sumsInThread(op, plan) + kOtherRegisters > allowed)
      return;
    // The homes of other loops' rings are not in use here.
    uint64_t fixed = homes + Home::kAlignment;
    for (const Prefetch &other : llvm::make_second_range(plan.prefetches))
      fixed -= other.slotBytes();
    // An iteration outlasts a copy, and two slots take the least reckoning.
    unsigned count = prefetch.covering ? 2 : prefetch.stages;
    while (count >= 2 && limits.blocksThatFit(fixed + count * prefetch.slotBytes()) < 2)
      --count;
    if (count < 2)
      return;
    stages.emplace_back(&prefetch, count);
  }
  for (auto [prefetch, count] : stages)
    prefetch->stages = prefetch->slots = count;
  plan.registerLimit = allowed;
}

} // namespace prong
