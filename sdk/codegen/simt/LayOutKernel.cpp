// Rewrites a kernel, and makes every decision that comes before its code.
#include "core/ir/Encoding.h"
#include "core/ir/LayoutRules.h"
#include "sdk/codegen/analysis/CarryOffsets.h"
#include "sdk/codegen/analysis/GridBounds.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/driver/Diagnostics.h"
#include "sdk/codegen/layout/AssignLayouts.h"
#include "sdk/codegen/simt/FmaDot.h"
#include "sdk/codegen/simt/LowerToSimt.h"
#include "sdk/codegen/simt/RegisterUse.h"
#include "sdk/codegen/simt/Regularity.h"
#include "sdk/codegen/simt/TileLimits.h"
#include "sdk/codegen/simt/matrix/DotLegalization.h"
#include "sdk/codegen/simt/rewrite/AtomicOrders.h"
#include "sdk/codegen/simt/rewrite/AtomicSums.h"
#include "sdk/codegen/simt/rewrite/CacheWarming.h"
#include "sdk/codegen/simt/rewrite/CheaperIntegers.h"
#include "sdk/codegen/simt/rewrite/EarlyLoads.h"
#include "sdk/codegen/simt/rewrite/FlatIndices.h"
#include "sdk/codegen/simt/rewrite/Interleaving.h"
#include "sdk/codegen/simt/rewrite/RepeatedLoads.h"
#include "sdk/codegen/simt/rewrite/RollTiles.h"
#include "sdk/codegen/simt/rewrite/RunningTotals.h"
#include "sdk/codegen/simt/rewrite/ShortLoops.h"
#include "sdk/codegen/simt/rewrite/SmallIntegers.h"
#include "sdk/codegen/simt/rewrite/TrueMasks.h"
#include "sdk/codegen/simt/rewrite/TruthValues.h"

using namespace mlir;

namespace prong {

/// The IR's own rules, and the one that depends on the machine: a matrix instruction decides where its sums are.
static LogicalResult verifyLaidOut(tt::FuncOp kernel, const MatrixPlans &matrices) {
  if (failed(verifyModule(kernel->getParentOfType<ModuleOp>())))
    return failure();
  for (const auto &[op, matrix] : matrices)
    if (auto type = cast<tt::DotOp>(op).getType(); getLayout(type)->canonical() != matrix.c.canonical())
      return op->emitOpError() << "needs the layout of its matrix instruction, " << withLayout(type, matrix.c)
                               << ", not " << type;
  return success();
}

static void rewriteTiles(tt::FuncOp kernel, ThreadShape threads, const MachineLimits &limits,
                         const Optimizations &wanted) {
  constexpr int64_t kMostRegisters = 256, kChunkPerThread = 32;
  carryOffsets(kernel);
  if (wanted.weakenAtomics)
    weakenAtomics(kernel);
  if (wanted.combineAtomics)
    combineAtomicSums(kernel);
  if (wanted.rollTiles)
    rollTiles(kernel, std::min<int64_t>(limits.registersPerBlock, kMostRegisters * threads.count()),
              kChunkPerThread * threads.count());
  if (wanted.tileFlatIndices)
    tileFlatIndices(kernel);
  if (wanted.compareTruthValues)
    compareTruthValues(kernel);
  if (wanted.mergeAccesses)
    mergeInterleavedAccesses(kernel);
  if (wanted.unpackInRegisters)
    shrinkRepeatedLoads(kernel);
  if (wanted.unpackInRegisters && limits.convertsIntegersSlowly)
    convertSmallIntegers(kernel);
}

FailureOr<KernelPlan> layOutKernel(tt::FuncOp kernel, const Machine &machine, const SimtOptions &options) {
  MachineLimits limits = machine.limits();
  if (options.numWarps < 1 || !llvm::isPowerOf2_64(options.numWarps))
    return emitBadInput(kernel.getLoc()) << "num_warps must be a power of two, and is " << options.numWarps;
  int64_t warps = affordableWarps(kernel, options.numWarps, limits);
  if (warps > limits.threadsPerBlock / limits.warpSize)
    return emitOutOfResources(kernel.getLoc(), "threads", warps * limits.warpSize, limits.threadsPerBlock);
  const Optimizations &wanted = options.optimizations;
  Geometry geometry = Geometry::asWritten(warps, limits);
  if (wanted.fitGeometry)
    geometry = widenGeometry(kernel, geometry, limits);
  if (failed(checkTileSizes(kernel, geometry.threads)))
    return failure();

  rewriteTiles(kernel, geometry.threads, limits, wanted);
  if (failed(checkUnrolledSizes(kernel, geometry.threads)))
    return failure();
  separateLoadsFromStores(kernel, options.numStages);
  delayWidening(kernel);
  KernelPlan plan(wanted.fitGeometry ? fitGeometry(kernel, geometry) : geometry);
  for (auto [axis, most] : llvm::enumerate(plan.mostPrograms))
    most = mostPrograms(kernel, axis);
  ThreadShape threads = plan.geometry.threads;
  if (wanted.unrollLoops)
    unrollShortLoops(kernel, threads.count());
  if (wanted.warmCache && machine.canPrefetch())
    warmCache(kernel, threads.count());

  legalizeDots(kernel, machine, threads.warpBits);
  TileFacts facts(kernel);
  plan.guards = chooseVectorWidths(kernel, facts);
  plan.spendsRegisters = wanted.spendRegisters && waitsForLoads(kernel, plan.geometry);
  kernel.walk([&](Operation *op) {
    if (isTileAccess(op) && !isa<tt::LoadOp, tt::StoreOp>(op))
      VectorWidth::of(op)
          .limitedTo(isa<tt::AtomicRMWOp>(op) ? machine.atomicVectorLimit(cast<tt::AtomicRMWOp>(op)) : 1)
          .attachTo(op);
  });
  // Programs that share a warp have no base in common.
  if (1U << threads.laneBits == limits.warpSize)
    plan.windows = findWindows(kernel, plan.guards, [&](Operation *op) { return machine.takesWindow(op); });
  if (wanted.copyEngine && machine.copyEngine())
    plan.boxes = findBoxes(kernel);
  if (wanted.skipTrueMasks)
    guardSelects(kernel, plan.guards);
  if (wanted.unpackInRegisters)
    markUnpackedFactors(kernel);
  if (wanted.transposeDots)
    transposeDots(kernel, machine, threads.warpBits);
  // The author's hints may be false at a ragged edge, which is just where a mask matters.
  TileFacts sure(kernel, {.hints = false});
  markRegularity(kernel, sure);
  if (wanted.cheapenIntegers)
    cheapenIntegers(kernel, sure);
  llvm::DenseMap<Operation *, MatrixPlan> matrices;
  assignLayouts(kernel, threads, facts, [&](tt::DotOp dot) {
    std::optional<MatrixPlan> matrix = MatrixPlan::of(dot, machine, threads);
    return matrix ? (matrices[dot] = *matrix).layouts() : DotLayouts{fmaResultLayout(dot, threads)};
  });
  kernel.walk([&](tt::DotOp dot) {
    if (auto found = matrices.find(dot); found != matrices.end())
      plan.matrices.insert(*found);
  });
  if (wanted.deferTotals)
    deferRunningTotals(kernel);
  if (failed(verifyLaidOut(kernel, plan.matrices)))
    return failure();
  markPairs(plan.matrices);
  plan.factors = SharedFactors(plan.matrices, plan.boxes);
  return plan;
}

} // namespace prong
