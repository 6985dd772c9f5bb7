// What the SIMT lowering does beyond what the author wrote. Each is on unless its option turns it off to find a fault,
// and none changes what a kernel means.
#pragma once

#include <array>

namespace prong {

struct Optimizations {
  bool fitGeometry = true;
  bool rollTiles = true;
  bool mergeAccesses = true;
  bool tileFlatIndices = true;
  bool compareTruthValues = true;
  bool weakenAtomics = true;
  bool combineAtomics = true;
  bool deferTotals = true;
  bool unrollLoops = true;
  bool cheapenIntegers = true;
  bool warmCache = true;
  bool spendRegisters = true;
  bool unpackInRegisters = true;
  bool transposeDots = true;
  bool skipTrueMasks = true;
  bool copyEngine = true;
  bool persistentBlocks = true;
  bool secondBlock = true;

  struct Option {
    const char *name;
    bool Optimizations::*isOn;
    const char *help;
  };
  static constexpr auto kOptions = std::to_array<Option>({
      {"fit_geometry", &Optimizations::fitGeometry,
       "Choose the warps of a program, pack small programs into blocks, and start long ones first"},
      {"roll_tiles", &Optimizations::rollTiles, "Loop over tiles that are too large for the registers"},
      {"merge_accesses", &Optimizations::mergeAccesses, "Merge strided accesses that fill each other's gaps"},
      {"tile_flat_indices", &Optimizations::tileFlatIndices, "Give programs square tiles of a flat, permuted index"},
      {"compare_truth_values", &Optimizations::compareTruthValues, "Keep the comparisons of a sort in predicates"},
      {"weaken_atomics", &Optimizations::weakenAtomics, "Drop the fences of an atomic that order nothing"},
      {"combine_atomics", &Optimizations::combineAtomics, "Add several programs' integers before their atomic sum"},
      {"defer_totals", &Optimizations::deferTotals, "Finish the reductions of a running total once, after its loop"},
      {"unroll_loops", &Optimizations::unrollLoops, "Write out a loop of a few small iterations"},
      {"cheapen_integers", &Optimizations::cheapenIntegers,
       "Divide and compare without the sign or the high word where ranges allow"},
      {"spend_registers", &Optimizations::spendRegisters,
       "Prefer loads in flight to more threads, in a kernel that mostly waits for them"},
      {"warm_cache", &Optimizations::warmCache, "In a small grid, ask the cache for what a loop will load next"},
      {"unpack_in_registers", &Optimizations::unpackInRegisters,
       "Load packed factors once, and unpack them where the matrix instruction needs them"},
      {"transpose_dots", &Optimizations::transposeDots, "Compute a transposed product where that suits the factors"},
      {"skip_true_masks", &Optimizations::skipTrueMasks, "Skip a select in the iterations where its mask is all true"},
      {"copy_engine", &Optimizations::copyEngine, "Have the copy engine load the factors of a pipelined loop"},
      {"persistent_blocks", &Optimizations::persistentBlocks,
       "Run a product's programs one after another in each block"},
      {"second_block", &Optimizations::secondBlock,
       "Give up stages and registers so that two blocks share a multiprocessor"},
  });
};

} // namespace prong
