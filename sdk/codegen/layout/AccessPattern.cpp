#include "sdk/codegen/layout/AccessPattern.h"

#include "sdk/codegen/analysis/MemoryEffects.h"

using namespace mlir;

namespace prong {

/// Stands for a step that is known only at run time. Later axes are taken to be the denser ones.
static uint64_t unknownStep(unsigned axis, unsigned rank) { return (uint64_t{1} << 32) + (rank - axis); }

std::optional<AccessPattern> AccessPattern::of(Operation *op, const TileFacts &facts) {
  if (!isTileAccess(op))
    return std::nullopt;
  Value pointer = op->getOperand(0);
  AccessPattern pattern;
  pattern.type = cast<RankedTensorType>(pointer.getType());
  pattern.bytes = pointeeBytes(pattern.type);
  pattern.width = VectorWidth::of(op);
  pattern.writes = !isa<tt::LoadOp>(op);
  if (auto loop = dyn_cast<scf::ForOp>(op->getParentOp()); loop && pattern.width.elements > 1)
    pattern.prefetched = !loop.getOps<tt::DotOp>().empty() && !effectsOf(loop).writes;

  IndexBits bits(pattern.type.getShape());
  unsigned rank = pattern.type.getRank();
  pattern.distances.resize(bits.total());
  bool anyDense = false;
  std::optional<unsigned> lastUnknown;
  for (unsigned axis = 0; axis < rank; ++axis) {
    if (bits.width(axis) == 0)
      continue;
    std::optional<int64_t> step = facts.likelyStep(pointer, axis);
    int64_t contiguity =
        std::max<int64_t>(facts.contiguity(pointer, axis), axis == pattern.width.axis ? pattern.width.elements : 1);
    int64_t constancy = facts.constancy(pointer, axis);
    for (unsigned bit = 0; bit < bits.width(axis); ++bit) {
      int64_t group = int64_t{2} << bit;
      uint64_t apart = step ? llvm::AbsoluteValue(*step) : unknownStep(axis, rank);
      pattern.distances[bits.shift(axis) + bit] = group <= constancy ? 0 : (group <= contiguity ? 1 : apart) << bit;
    }
    anyDense |= contiguity > 1 || (step && llvm::AbsoluteValue(*step) == 1);
    if (!step && contiguity == 1 && constancy < pattern.type.getDimSize(axis))
      lastUnknown = axis;
  }
  // Data is dense along some axis far more often than not.
  if (!anyDense && lastUnknown)
    for (unsigned bit = 0; bit < bits.width(*lastUnknown); ++bit)
      pattern.distances[bits.shift(*lastUnknown) + bit] = uint64_t{1} << bit;
  return pattern;
}

LinearLayout AccessPattern::preferredLayout(ThreadShape threads, unsigned vectorLimit) const {
  IndexBits bits(type.getShape());
  auto nearest = [&](unsigned axis) {
    ArrayRef<uint64_t> along = ArrayRef(distances).slice(bits.shift(axis), bits.width(axis));
    const uint64_t *moving = llvm::find_if(along, [](uint64_t distance) { return distance != 0; });
    return std::tuple(width.elements == 1 || axis != width.axis, moving == along.end() ? UINT64_MAX : *moving, ~axis);
  };
  auto axes = llvm::to_vector(llvm::seq<unsigned>(type.getRank()));
  llvm::sort(axes, [&](unsigned a, unsigned b) { return nearest(a) < nearest(b); });

  LinearLayout::Bases order;
  for (unsigned axis : axes)
    for (unsigned bit = 0; bit < bits.width(axis); ++bit)
      order.push_back(bits.step(axis, bit));
  // Few threads with whole vectors can be copied in the background, and many with single elements cannot.
  if (prefetched)
    return LinearLayout::distribute(order, std::countr_zero(width.elements), threads.laneBits, threads.warpBits);
  return threads.distribute(order, std::countr_zero(std::min(width.elements, vectorLimit)));
}

constexpr uint64_t kSectorBytes = 32, kLineBytes = 128;
constexpr uint64_t kInstructionCost = 4;
constexpr uint64_t kBarrierCost = 16;

uint64_t AccessPattern::cost(const LinearLayout &layout) const {
  Runs accesses = width.runs(type, layout);
  // How many pieces of `size` bytes lie under these bases.
  auto spread = [&](const LinearLayout::Bases &bases, uint64_t size) {
    return uint64_t{1} << llvm::count_if(bases, [&](BitVector32 basis) {
             return basis != 0 && distances[std::bit_width(basis) - 1] >= std::max<uint64_t>(size / bytes, 1);
           });
  };
  uint64_t lines = spread(layout.lanes, kLineBytes), sectors = spread(layout.lanes, kSectorBytes);
  // The rest of a sector that was read stays in the cache for the same warp, but another may have asked for it already.
  bool sharesSectors = spread(layout.warps, bytes) > spread(layout.warps, kSectorBytes);
  bool fillsSectors = spread(layout.lanes, bytes) * accesses.length() * bytes >= sectors * kSectorBytes;
  uint64_t traffic = writes ? 3 * lines + sectors * (fillsSectors ? 2 : 4) : lines + (sharesSectors ? sectors : 0);
  return accesses.size() * (kInstructionCost + traffic);
}

uint64_t AccessPattern::conversionCost(const LinearLayout &layout) const {
  return kBarrierCost + uint64_t{2} * layout.numRegisters() * bytes;
}

} // namespace prong
