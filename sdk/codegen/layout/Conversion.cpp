#include "sdk/codegen/layout/Conversion.h"

#include "sdk/codegen/layout/Runs.h"

#include "llvm/ADT/STLExtras.h"

namespace prong {

using Bases = LinearLayout::Bases;

static unsigned countNonZero(llvm::ArrayRef<BitVector32> bases) { return bases.size() - llvm::count(bases, 0U); }

bool WarpRoute::staysInThread() const {
  return countNonZero(laneDistance.registers) + countNonZero(laneDistance.threads()) == 0;
}

bool WarpRoute::isRenaming() const { return staysInThread() && countNonZero(sourceRegister.threads()) == 0; }

std::optional<WarpRoute> routeWithinWarp(const LinearLayout &from, const LinearLayout &to) {
  // What each bit adds to the element wanted, beyond what it adds to the thread's own first element.
  LinearLayout wanted = to;
  for (auto [basis, own] : llvm::zip_equal(wanted.lanes, from.lanes))
    basis ^= own;
  for (auto [basis, own] : llvm::zip_equal(wanted.warps, from.warps))
    basis ^= own;

  BitSpan inWarp(from.registers);
  inWarp.addAll(from.lanes);
  bool reachable = true;
  LinearLayout source = wanted.map([&](BitVector32 basis) {
    std::optional<uint64_t> selection = inWarp.solve(basis);
    reachable &= selection.has_value();
    return static_cast<BitVector32>(selection.value_or(0));
  });
  if (!reachable)
    return std::nullopt;

  WarpRoute route{source.map([&](BitVector32 bits) { return bits & (from.numRegisters() - 1); }),
                  source.map([&](BitVector32 bits) { return bits >> from.registers.size(); })};
  // Each bit of the thread's number that picks a register doubles the selects, and the shuffles that feed them.
  unsigned choices = countNonZero(route.sourceRegister.threads());
  if (choices > (route.staysInThread() ? 4U : 1U))
    return std::nullopt;
  return route;
}

namespace {

constexpr unsigned kBankBytes = 4;
constexpr unsigned kAllBanksBytes = 128;

/// Picks the element at each power-of-two offset, from the lowest up. No two lanes that access memory together meet
/// in a bank as long as they never differ by just the elements picked for the offsets beyond one row of banks.
class Swizzler {
public:
  Swizzler(const LinearLayout &from, const LinearLayout &to, unsigned elementBytes)
      : from(from), to(to), elementBytes(elementBytes) {
    llvm::copy_if(from.registers, std::back_inserter(shared),
                  [&](BitVector32 basis) { return llvm::is_contained(to.registers, basis); });
  }

  /// Up to `runBytes` of a run are registers that both sides have.
  Staging run(unsigned preferredBytes, unsigned runBytes) {
    pickUpTo(runBytes, shared);
    if (!completeRun(from.lanes, to.registers))
      completeRun(to.lanes, from.registers);
    Bases rounds = pickRounds(preferredBytes);
    Bases rest;
    llvm::copy_if(
        llvm::concat<const BitVector32>(from.registers, to.registers, from.lanes, from.warps, to.lanes, to.warps),
        std::back_inserter(rest), [&](BitVector32 basis) { return !llvm::is_contained(rounds, basis); });
    pickUpTo(kBankBytes, rest);
    pickBanksAndRows(rest);

    unsigned offsetBits = picked.size();
    llvm::append_range(picked, rounds);
    BitSpan offsets(picked);
    auto offsetOf = [&](BitVector32 element) { return static_cast<BitVector32>(offsets.solve(element).value_or(0)); };
    return {from.map(offsetOf), to.map(offsetOf), offsetBits, static_cast<unsigned>(rounds.size())};
  }

private:
  uint64_t pickedBytes() const { return uint64_t{elementBytes} << picked.size(); }

  void pickUpTo(uint64_t bytes, llvm::ArrayRef<BitVector32> candidates) {
    for (BitVector32 basis : candidates)
      if (pickedBytes() < bytes && taken.extend(basis))
        picked.push_back(basis);
  }

  /// Where one side's first lanes hold what the other has in registers, as a matrix unit's do, both access whole
  /// pieces.
  bool completeRun(llvm::ArrayRef<BitVector32> lanes, llvm::ArrayRef<BitVector32> otherRegisters) {
    size_t before = picked.size();
    if (pickedBytes() >= kBankBytes)
      pickUpTo(kWidestAccessBytes,
               lanes.take_while([&](BitVector32 basis) { return llvm::is_contained(otherRegisters, basis); }));
    return picked.size() > before;
  }

  /// The lanes that access memory together, apart from those that only complete a run.
  llvm::ArrayRef<BitVector32> together(llvm::ArrayRef<BitVector32> lanes) const {
    return lanes.drop_while([&](BitVector32 basis) { return llvm::is_contained(picked, basis); })
        .take_front(std::countr_zero(kAllBanksBytes / pickedBytes()));
  }

  /// A round may be told by a register that both sides have, and on which no other basis depends.
  Bases pickRounds(unsigned preferredBytes) const {
    BitSpan others(picked);
    for (BitVector32 basis : llvm::concat<const BitVector32>(from.registers, to.registers))
      if (!llvm::is_contained(shared, basis))
        others.extend(basis);
    for (BitVector32 basis : llvm::concat<const BitVector32>(from.lanes, from.warps, to.lanes, to.warps))
      others.extend(basis);
    Bases rounds;
    for (BitVector32 basis : shared) {
      if (others.extend(basis))
        rounds.push_back(basis);
      else if (!llvm::is_contained(picked, basis))
        return {};
    }
    uint64_t bytes = uint64_t{elementBytes} << others.rank();
    unsigned needed = bytes > preferredBytes ? std::bit_width((bytes - 1) / preferredBytes) : 0;
    return Bases(llvm::ArrayRef(rounds).take_back(needed));
  }

  void pickBanksAndRows(llvm::ArrayRef<BitVector32> rest) {
    llvm::ArrayRef writers = together(from.lanes), readers = together(to.lanes);

    BitSpan seenByReaders = taken;
    seenByReaders.addAll(readers);
    Bases onlyWriters;
    for (BitVector32 basis : writers)
      if (seenByReaders.extend(basis))
        onlyWriters.push_back(basis);
    pickUpTo(kAllBanksBytes, writers);

    // A step that only readers take shares the banks of a step that only writers take, one row further on.
    Bases rows;
    BitSpan placed = taken;
    for (BitVector32 basis : readers) {
      if (!placed.extend(basis))
        continue;
      if (onlyWriters.empty())
        pickUpTo(kAllBanksBytes, basis);
      else
        rows.push_back(basis ^ onlyWriters.pop_back_val());
    }
    for (BitVector32 basis : rest)
      if (pickedBytes() < kAllBanksBytes && placed.extend(basis))
        pickUpTo(kAllBanksBytes, basis);
    pickUpTo(UINT64_MAX, rows);
    pickUpTo(UINT64_MAX, rest);
  }

  const LinearLayout &from;
  const LinearLayout &to;
  unsigned elementBytes;
  Bases shared; // registers of both layouts
  Bases picked;
  BitSpan taken; // the span of `picked`
};

} // namespace

Staging stageThroughSharedMemory(const LinearLayout &from, const LinearLayout &to, unsigned elementBytes,
                                 unsigned preferredBytes, bool isTight) {
  Staging wide = Swizzler(from, to, elementBytes).run(preferredBytes, kWidestAccessBytes);
  if (!isTight || uint64_t{elementBytes} << wide.offsetBits <= preferredBytes)
    return wide;
  return Swizzler(from, to, elementBytes).run(preferredBytes, kBankBytes);
}

} // namespace prong
