#include "sdk/codegen/simt/Reduction.h"

#include "sdk/codegen/analysis/Combiners.h"
#include "sdk/codegen/layout/Views.h"
#include "sdk/codegen/simt/Elements.h"

namespace prong {

/// Reading this many partial results is quicker than shuffling them.
constexpr unsigned kPartialBitsPerThread = 3;
constexpr unsigned kChainBits = 5;

/// Combines away the bases of registers that lie on `axis`, a mask of index bits.
static void reduceWithinThread(Elements &elements, BitVector32 axis, Combiner &combine) {
  LinearLayout::Bases &registers = elements.layout.registers;
  // Short chains and then a tree: in a chain, a sum fuses with each product before it, and needs few registers.
  for (unsigned bit = 0, chained = kChainBits; bit < registers.size();) {
    unsigned bits = 0;
    while (bits < chained && bit + bits < registers.size() && (registers[bit + bits] & axis) != 0)
      ++bits;
    if (bits == 0) {
      ++bit;
      continue;
    }
    llvm::SmallVector<Values> fewer;
    for (unsigned reg = 0; reg < elements.tuples.size(); ++reg) {
      if ((reg >> bit) % (1U << bits) != 0)
        continue;
      Values &total = fewer.emplace_back(elements.tuples[reg]);
      for (unsigned next = 1; next < 1U << bits; ++next)
        total = combine(total, elements.tuples[reg | next << bit]);
    }
    elements.tuples = std::move(fewer);
    registers.erase(registers.begin() + bit, registers.begin() + bit + bits);
    chained = 1;
  }
}

/// Combines the lanes that differ in `bit`, of which each finishes half of the registers. That bit then tells the
/// halves apart, and every later step has half the work.
static void shareOut(Program &program, Elements &elements, unsigned bit, Combiner &combine) {
  llvm::Value *isLow = program.hasNoneOf(1U << bit);
  auto choose = [&](const Values &low, const Values &high) {
    return llvm::map_to_vector(llvm::zip_equal(low, high), [&](auto pair) {
      return program.builder.CreateSelect(isLow, std::get<0>(pair), std::get<1>(pair));
    });
  };
  size_t half = elements.tuples.size() / 2;
  for (size_t reg = 0; reg < half; ++reg) {
    Values &low = elements.tuples[reg], &high = elements.tuples[half + reg];
    Values received = shuffleTuple(program, choose(high, low), program.builder.getInt32(1U << bit));
    low = combine(choose(low, high), received);
  }
  elements.tuples.truncate(half);
  elements.layout.lanes[bit] = elements.layout.registers.pop_back_val();
}

/// Combines away the bases of registers and lanes that lie on `axis`. Returns the bits of the lanes that now hold
/// copies.
static unsigned reduceWithinWarp(Program &program, Elements &elements, BitVector32 axis, Combiner &combine) {
  reduceWithinThread(elements, axis, combine);
  auto onAxis = [&](const LinearLayout::Bases &bases) {
    return llvm::count_if(bases, [&](BitVector32 basis) { return basis & axis; });
  };
  // Results that were shared out take one more shuffle each to come back.
  bool sharesOut =
      onAxis(elements.layout.warps) > 0 || (onAxis(elements.layout.lanes) > 2 && elements.tuples.size() > 2);
  unsigned reducedLanes = 0;
  for (auto [bit, basis] : llvm::enumerate(elements.layout.lanes)) {
    if ((basis & axis) == 0)
      continue;
    if (sharesOut && elements.tuples.size() > 1) {
      shareOut(program, elements, bit, combine);
      continue;
    }
    for (Values &tuple : elements.tuples)
      tuple = combine(tuple, shuffleTuple(program, tuple, program.builder.getInt32(1U << bit)));
    reducedLanes |= 1U << bit;
    basis = 0;
  }
  return reducedLanes;
}

/// `layout` with the warps' part of `axis` moved into each warp: to registers, and if there is much, to idle lanes.
static LinearLayout withinEachWarp(LinearLayout layout, BitVector32 axis) {
  unsigned inRegisters = layout.registers.size();
  unsigned moving = llvm::count_if(layout.warps, [&](BitVector32 basis) { return basis & axis; });
  for (BitVector32 &basis : layout.warps) {
    if ((basis & axis) == 0)
      continue;
    BitVector32 *idle = llvm::find(layout.lanes, 0U);
    if (idle != layout.lanes.end() && inRegisters + moving-- > kPartialBitsPerThread)
      *idle = basis;
    else
      layout.registers.push_back(basis);
    basis = 0;
  }
  return layout.canonical();
}

llvm::LogicalResult lowerReduce(Program &program, tt::ReduceOp op) {
  Elements elements = Elements::of(program, op.getSrcs());
  BitVector32 axis = IndexBits(tt::getShape(op.getSrcs().front().getType())).mask(op.getAxis());
  Combiner combine(program, op.getCombineOp());

  unsigned reducedLanes = reduceWithinWarp(program, elements, axis, combine);
  if (LinearLayout gathered = withinEachWarp(elements.layout, axis); gathered != elements.layout) {
    elements = elements.moveTo(program, gathered);
    reducedLanes = reduceWithinWarp(program, elements, axis, combine);
  }
  // Two lanes combined the same pair in opposite orders. Were they to differ, they might later branch apart.
  if (reducedLanes != 0 && !commutativeCombiner(op))
    for (Values &tuple : elements.tuples)
      tuple = shuffleTuple(program, tuple, program.builder.CreateAnd(program.thread(), reducedLanes));

  elements.layout = *layoutOfResult(op, elements.layout);
  elements.bindTo(program, op.getResults());
  return combine.status();
}

} // namespace prong
