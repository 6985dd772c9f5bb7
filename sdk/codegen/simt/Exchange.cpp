#include "sdk/codegen/simt/Exchange.h"

#include "sdk/codegen/layout/Conversion.h"
#include "sdk/codegen/simt/SharedTile.h"
#include "sdk/codegen/simt/Words.h"

namespace prong {

using llvm::Value;

/// A larger buffer would keep blocks from sharing a multiprocessor, which costs more than a few barriers.
constexpr unsigned kPreferredStagingBytes = 16 << 10;

Values shuffle(Program &program, llvm::ArrayRef<Value *> elements, Value *distance) {
  llvm::IRBuilderBase &builder = program.builder;
  Values words = toWords(builder, elements);
  for (Value *&word : words)
    word = builder.CreateTrunc(
        program.machine.shuffle(builder, builder.CreateZExt(word, builder.getInt32Ty()), distance), word->getType());
  return fromWords(builder, words, elements.front()->getType());
}

Values rename(llvm::ArrayRef<Value *> registers, const LinearLayout &from, const LinearLayout &to) {
  BitSpan held(from.registers);
  LinearLayout::Bases numbers;
  for (BitVector32 basis : to.registers)
    numbers.push_back(held.solve(basis).value_or(0));
  return llvm::map_to_vector(llvm::seq(to.numRegisters()),
                             [&](unsigned reg) { return registers[combine(numbers, reg)]; });
}

Value *selectByThread(Program &program, llvm::ArrayRef<Value *> choices, llvm::ArrayRef<unsigned> bits) {
  if (bits.empty())
    return choices.front();
  Value *low = selectByThread(program, choices.take_front(choices.size() / 2), bits.drop_back());
  Value *high = selectByThread(program, choices.take_back(choices.size() / 2), bits.drop_back());
  return program.builder.CreateSelect(program.hasNoneOf(1U << bits.back()), low, high);
}

static Values followRoute(Program &program, llvm::ArrayRef<Value *> registers, const WarpRoute &route) {
  llvm::SmallVector<unsigned> choiceBits;
  LinearLayout::Bases choiceSteps;
  for (auto [bit, step] : llvm::enumerate(route.sourceRegister.threads())) {
    if (step != 0) {
      choiceBits.push_back(bit);
      choiceSteps.push_back(step);
    }
  }
  Values distances = program.indices(route.laneDistance);
  unsigned count = route.sourceRegister.numRegisters();

  // Neighbouring registers that come from one lane travel together, several to a word.
  unsigned together =
      1U << (llvm::find_if(route.laneDistance.registers, std::identity()) - route.laneDistance.registers.begin());
  llvm::SmallVector<Values> candidates(count);
  for (unsigned choice = 0; choice < 1U << choiceBits.size(); ++choice) {
    for (unsigned first = 0; first < count; first += together) {
      Values group = llvm::map_to_vector(llvm::seq(first, first + together), [&](unsigned reg) {
        return registers[route.sourceRegister.elementOf(reg) ^ combine(choiceSteps, choice)];
      });
      if (!route.staysInThread())
        group = shuffle(program, group, distances[first]);
      for (auto [position, element] : llvm::enumerate(group))
        candidates[first + position].push_back(element);
    }
  }
  return llvm::map_to_vector(candidates,
                             [&](const Values &choices) { return selectByThread(program, choices, choiceBits); });
}

namespace {

/// One side of a staged tile in one round: the registers that take part, and their offsets.
struct Round {
  Round(const LinearLayout &all, unsigned offsetBits, unsigned round) : offsets{{}, all.lanes, all.warps} {
    llvm::copy_if(all.registers, std::back_inserter(offsets.registers),
                  [&](BitVector32 basis) { return basis >> offsetBits == 0; });
    for (unsigned reg = 0; reg < all.numRegisters(); ++reg)
      if (all.elementOf(reg) >> offsetBits == round)
        registers.push_back(reg);
  }

  LinearLayout offsets;
  llvm::SmallVector<unsigned> registers;
};

struct StagedTile {
  llvm::ArrayRef<Value *> registers;
  llvm::Type *type;
  Staging staging;
  SharedBuffer buffer;
};

} // namespace

static llvm::SmallVector<Values> stage(Program &program, llvm::ArrayRef<Values> tiles, const LinearLayout &from,
                                       const LinearLayout &to) {
  llvm::SmallVector<StagedTile, 2> staged;
  unsigned rounds = 1;
  for (const Values &registers : tiles) {
    llvm::Type *type = registers.front()->getType();
    Staging staging =
        stageThroughSharedMemory(from, to, bytesOf(type), kPreferredStagingBytes, program.plan.persistence.has_value());
    rounds = std::max(rounds, 1U << staging.roundBits);
    staged.push_back({registers, type, staging, program.allocate(uint64_t{bytesOf(type)} << staging.offsetBits)});
  }

  llvm::SmallVector<Values> results(tiles.size(), Values(to.numRegisters()));
  for (unsigned round = 0; round < rounds; ++round) {
    program.barriers.before(llvm::map_to_vector(staged, [](const StagedTile &tile) { return tile.buffer.write(); }));
    for (const StagedTile &tile : staged) {
      Round part(tile.staging.write, tile.staging.offsetBits, round);
      if (!part.registers.empty())
        writeShared(program, program.addressOf(tile.buffer), part.offsets,
                    llvm::map_to_vector(part.registers, [&](unsigned reg) { return tile.registers[reg]; }));
    }
    program.barriers.before(llvm::map_to_vector(staged, [](const StagedTile &tile) { return tile.buffer.read(); }));
    for (auto [tile, result] : llvm::zip_equal(staged, results)) {
      Round part(tile.staging.read, tile.staging.offsetBits, round);
      if (part.registers.empty())
        continue;
      Values read = readShared(program, program.addressOf(tile.buffer), part.offsets, tile.type);
      for (auto [reg, element] : llvm::zip_equal(part.registers, read))
        result[reg] = element;
    }
  }
  for (const StagedTile &tile : staged)
    program.release(tile.buffer);
  return results;
}

llvm::SmallVector<Values> exchange(Program &program, llvm::ArrayRef<Values> tiles, const LinearLayout &from,
                                   const LinearLayout &to) {
  LinearLayout distinct = to.canonical();
  llvm::SmallVector<Values> results(tiles);
  if (distinct != from) {
    if (std::optional<WarpRoute> route = routeWithinWarp(from, distinct))
      for (Values &registers : results)
        registers = followRoute(program, registers, *route);
    else
      results = stage(program, tiles, from, distinct);
  }

  for (Values &registers : results)
    registers = rename(registers, distinct, to);
  return results;
}

Values spreadFromPrimary(Program &program, const Tile &tile, unsigned copyBits) {
  if (copyBits == 0)
    return tile.registers;
  if (copyBits >> program.geometry.threads.laneBits == 0)
    return shuffle(program, tile.registers, program.builder.CreateAnd(program.thread(), copyBits));
  return stage(program, tile.registers, tile.layout, tile.layout).front();
}

} // namespace prong
