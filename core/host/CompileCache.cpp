#include "core/host/CompileCache.h"

#include "core/host/ArtifactFile.h"
#include "core/host/Digest.h"
#include "core/host/Environment.h"
#include "core/host/Errors.h"
#include "core/host/TrustedFile.h"

#include <algorithm>
#include <charconv>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace prong::host {

namespace {

/// Files take room on a disk in whole blocks.
constexpr uint64_t blockBytes = 4096;
constexpr uint32_t defaultMib = 1024;
/// Listing a full folder takes longer than a compile, so it is done once for each such part of the limit.
constexpr uint64_t trimsPerLimit = 8;

uint64_t blocksOf(uint64_t bytes) { return (bytes + blockBytes - 1) / blockBytes; }

uint64_t readLimit() {
  std::string setting = environmentVariable("PRONG_CACHE_MIB");
  uint32_t mib = defaultMib;
  const char *end = setting.data() + setting.size();
  if (!setting.empty() && std::from_chars(setting.data(), end, mib) != std::from_chars_result{end, {}})
    throw Error::badInput("PRONG_CACHE_MIB must be a whole number of mebibytes, and is " + quote(setting));
  return blocksOf(uint64_t{mib} << 20);
}

/// An entry, or what a killed writer left. The folder may hold the user's own files too.
bool isOwnFile(const fs::path &file) {
  std::string stem = file.stem(), ending = file.extension();
  return stem.size() == digestLength && stem.find_first_not_of("0123456789abcdef") == std::string::npos &&
         (ending == ".prong" || ending.starts_with(".prong-"));
}

} // namespace

CompileCache::CompileCache() : maxBlocks(readLimit()) {
  std::string setting = environmentVariable("PRONG_CACHE");
  if (setting.empty())
    folder = userFolder("XDG_CACHE_HOME", ".cache").value_or("");
  else if (setting != "off")
    folder = expandPath(setting);
}

std::optional<sdk::Artifact> CompileCache::find(const std::string &key) const {
  fs::path file = fileFor(key);
  // An artifact is code, so one that another user left here is not run.
  struct stat status{};
  if (folder.empty() || stat(file.c_str(), &status) != 0 || status.st_uid != geteuid())
    return std::nullopt;
  // The time of the last change stands for that of the last use, which many file systems do not keep.
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
  try {
    return readArtifact(readTrusted(file, "cached kernel"), file);
  } catch (const std::exception &failure) {
    log("ignored " + file.string() + ": " + failure.what());
    return std::nullopt;
  }
}

void CompileCache::store(const std::string &key, const sdk::Artifact &artifact) const {
  if (folder.empty())
    return;
  std::string bytes = writeArtifact(artifact);
  std::error_code ignored;
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);

  // There is no need to flush to the disk: a file torn by a crash fails its checksum.
  std::string partial = folder / (key + ".prong-XXXXXX");
  int file = mkostemp(partial.data(), O_CLOEXEC);
  std::string_view left = bytes;
  for (ssize_t done = 0; file >= 0 && !left.empty() && (done = write(file, left.data(), left.size())) > 0;)
    left.remove_prefix(done);
  bool closed = file >= 0 && close(file) == 0;
  if (left.empty() && closed && rename(partial.c_str(), fileFor(key).c_str()) == 0) {
    if (isTrimDue(bytes.size()))
      trim();
    return;
  }
  log("cannot write to the cache in " + folder.string() + ": " + std::generic_category().message(errno));
  if (file >= 0)
    unlink(partial.c_str());
}

// The tally has a byte for each block. Appending is atomic, so it needs no lock.
bool CompileCache::isTrimDue(uint64_t bytes) const {
  fs::path tally = folder / ".prong-tally";
  std::string marks(blocksOf(bytes), '.');
  int file = open(tally.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  bool isDue = file < 0 || write(file, marks.data(), marks.size()) < 0 ||
               static_cast<uint64_t>(lseek(file, 0, SEEK_CUR)) > maxBlocks / trimsPerLimit;
  if (file >= 0)
    close(file);
  if (isDue)
    unlink(tally.c_str());
  return isDue;
}

// A file that another process removes meanwhile is a miss for whoever wants it, and one that is open stays whole.
void CompileCache::trim() const {
  std::vector<std::tuple<time_t, long, uint64_t, fs::path>> files;
  std::error_code failure;
  for (fs::directory_iterator at(folder, failure); at != fs::directory_iterator(); at.increment(failure))
    if (struct stat status{}; isOwnFile(*at) && lstat(at->path().c_str(), &status) == 0 && status.st_uid == geteuid())
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, blocksOf(status.st_size), *at);
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto &[seconds, nanoseconds, blocks, file] : files)
    if (total += blocks; total > maxBlocks - maxBlocks / trimsPerLimit)
      unlink(file.c_str());
}

} // namespace prong::host
