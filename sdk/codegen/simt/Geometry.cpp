#include "sdk/codegen/simt/Geometry.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/layout/Runs.h"

using namespace mlir;

namespace prong {

/// Enough warps for blocks to be started as fast as they end.
constexpr unsigned kPackedWarps = 4;
/// Fewer lanes than this would no longer cover whole cache lines between them.
constexpr unsigned kFewestLaneBits = 3;

Geometry Geometry::asWritten(unsigned warps, const MachineLimits &limits) {
  return {{static_cast<unsigned>(std::countr_zero(limits.warpSize)), static_cast<unsigned>(std::countr_zero(warps))}};
}

int64_t affordableWarps(tt::FuncOp kernel, int64_t warps, const MachineLimits &limits) {
  constexpr int64_t kUsualLimit = 32;
  int64_t most = limits.threadsPerBlock / limits.warpSize;
  return warps > most && warps <= kUsualLimit && !traitsOf(kernel).tiesGeometry() ? most : warps;
}

Geometry widenGeometry(tt::FuncOp kernel, Geometry written, const MachineLimits &limits) {
  constexpr int64_t kCrowded = 128, kComfortable = 32;
  bool keep = traitsOf(kernel).tiesGeometry();
  int64_t most = 1;
  kernel.walk([&](Operation *op) {
    keep |= isa<tt::DotOp>(op);
    for (Type type : op->getResultTypes())
      most = std::max(most, llvm::product_of(tt::getShape(type)));
  });
  if (keep || most < kCrowded * written.threads.count())
    return written;
  return Geometry::asWritten(std::min<int64_t>(most / kComfortable, limits.threadsPerBlock) / limits.warpSize, limits);
}

/// The axis of the program id that `bound` grows with, as far as one can tell.
static std::optional<unsigned> growsWith(Value bound) {
  llvm::SetVector<Value> sources;
  sources.insert(bound);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (auto id = dyn_cast_or_null<tt::GetProgramIdOp>(op))
      return id.getAxisAsInt();
    if (isa_and_nonnull<arith::AddIOp, arith::MulIOp, arith::MinSIOp, arith::ExtSIOp, arith::TruncIOp>(op))
      sources.insert_range(op->getOperands());
    else if (isa_and_nonnull<arith::SubIOp, arith::DivSIOp>(op))
      sources.insert(op->getOperand(0));
  }
  return std::nullopt;
}

/// How many programs an axis has, going by a mask such as `id * BLOCK + arange(0, BLOCK) < 1000`.
static std::optional<uint64_t> likelyPrograms(tt::GetProgramIdOp id) {
  llvm::MapVector<Operation *, uint64_t> scales;
  scales.insert({id, 1});
  for (size_t next = 0; next < scales.size(); ++next) {
    auto [op, scale] = scales.begin()[next];
    for (Operation *user : op->getUsers()) {
      APInt constant;
      bool hasConstant = user->getNumOperands() == 2 && matchPattern(user->getOperand(1), m_ConstantInt(&constant)) &&
                         constant.isStrictlyPositive();
      if (auto compare = dyn_cast<arith::CmpIOp>(user);
          compare && hasConstant && compare.getPredicate() == arith::CmpIPredicate::slt)
        return llvm::divideCeil(constant.getLimitedValue(), scale);
      if (isa<arith::MulIOp>(user) && hasConstant && op == id)
        scales.insert({user, constant.getLimitedValue()});
      else if (isa<arith::AddIOp, tt::SplatOp, tt::ExpandDimsOp>(user))
        scales.insert({user, scale});
    }
  }
  return std::nullopt;
}

bool hasFewPrograms(tt::FuncOp kernel) {
  constexpr uint64_t kFewPrograms = 128;
  uint64_t programs = 1;
  kernel.walk([&](tt::GetProgramIdOp id) {
    programs = llvm::SaturatingMultiply(programs, likelyPrograms(id).value_or(UINT64_MAX));
  });
  return programs <= kFewPrograms;
}

Geometry fitGeometry(tt::FuncOp kernel, Geometry written) {
  bool loops = false, branches = false, keep = traitsOf(kernel).tiesGeometry();
  uint64_t mostElements = 1, mostBytes = 1;
  kernel.walk([&](Operation *op) {
    loops |= isa<scf::ForOp, scf::WhileOp>(op);
    branches |= isa<scf::IfOp>(op);
    keep |= isa<tt::DotOp, tt::HistogramOp, tt::GatherOp>(op);
    for (Type type : op->getOperandTypes()) {
      uint64_t elements = llvm::product_of(tt::getShape(type));
      mostElements = std::max(mostElements, elements);
      if (isa<tt::LoadOp, tt::StoreOp>(op) && type == op->getOperand(0).getType())
        mostBytes = std::max(mostBytes, elements * tt::getElementBitWidth(tt::getLoadedType(type)) / 8);
    }
  });
  // Programs that wait for each other count on the usual order.
  for (scf::ForOp loop : kernel.getOps<scf::ForOp>())
    if (!written.longerAlong && !loop.getOps<tt::DotOp>().empty() && matchPattern(loop.getLowerBound(), m_Constant()) &&
        !traitsOf(kernel).tiesGeometry())
      written.longerAlong = growsWith(loop.getUpperBound());
  if (keep || hasFewPrograms(kernel))
    return written;

  // In a loop, latency may be what counts, so only threads with no element of their own are dropped.
  constexpr uint64_t kElementsPerThread = 8;
  uint64_t useful = loops ? mostElements : std::max(mostBytes / kWidestAccessBytes, mostElements / kElementsPerThread);
  // Programs that share a warp must never part ways, as they shuffle together.
  unsigned fewest = loops || branches ? written.threads.laneBits : std::min(kFewestLaneBits, written.threads.laneBits);
  unsigned bits =
      std::clamp<unsigned>(llvm::Log2_64_Ceil(std::max<uint64_t>(useful, 1)), fewest, written.threads.bits());

  unsigned laneBits = std::min(bits, written.threads.laneBits);
  Geometry fitted{{laneBits, bits - laneBits}};
  if (fitted.threads.warpBits == 0 && !loops)
    fitted.programsPerBlock = kPackedWarps << (written.threads.laneBits - laneBits);
  return fitted;
}

} // namespace prong
