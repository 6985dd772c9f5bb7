// Compiled kernels on disk, one artifact file for each key. Any number of threads and processes may share a folder.
#pragma once

#include "prong/sdk/Artifact.h"

#include <filesystem>
#include <optional>

namespace prong::host {

/// Nothing that goes wrong with the folder or a file is an error: it is logged, and costs a compile.
class CompileCache {
public:
  /// Uses the folder in PRONG_CACHE, or else the user's cache folder. Throws if PRONG_CACHE_MIB is not a size.
  CompileCache();

  /// Empty when the cache is off.
  const std::filesystem::path &getFolder() const { return folder; }

  std::optional<sdk::Artifact> find(const std::string &key) const;
  /// Readers see the whole file or none of it. The entries that were used longest ago make room.
  void store(const std::string &key, const sdk::Artifact &artifact) const;

private:
  std::filesystem::path fileFor(const std::string &key) const { return folder / (key + ".prong"); }

  /// Adds to a tally that all processes share, and says whether enough has been written for another `trim`.
  bool isTrimDue(uint64_t bytes) const;
  /// Leaves room for what may be written before the next.
  void trim() const;

  std::filesystem::path folder;
  uint64_t maxBlocks;
};

} // namespace prong::host
