#include "sdk/codegen/driver/MakeOnce.h"

#include "llvm/Support/BLAKE3.h"

#include <deque>
#include <mutex>

#include <unistd.h>

namespace prong {
namespace {

constexpr size_t kResultsKept = 128;

struct Result {
  explicit Result(const llvm::BLAKE3Result<> &digest) : digest(digest) {}

  llvm::BLAKE3Result<> digest;
  /// Held while it is made.
  std::mutex mutex;
  std::optional<std::string> text;
};

std::shared_ptr<Result> findOrAdd(const llvm::BLAKE3Result<> &digest) {
  static std::mutex mutex;
  // Never destroyed, since another thread may be compiling while the process exits.
  static auto &recent = *new std::deque<std::shared_ptr<Result>>;
  std::scoped_lock lock(mutex);
  if (auto found = std::ranges::find(recent, digest, &Result::digest); found != recent.end())
    return *found;
  if (recent.size() == kResultsKept)
    recent.pop_front();
  return recent.emplace_back(std::make_shared<Result>(digest));
}

} // namespace

llvm::FailureOr<std::string> makeOnce(llvm::function_ref<void(llvm::raw_ostream &)> describe,
                                      llvm::function_ref<llvm::FailureOr<std::string>()> make) {
  if (llvm::StringRef(secure_getenv("PRONG_CACHE")) == "off")
    return make();
  std::string description;
  llvm::raw_string_ostream stream(description);
  describe(stream);
  // The child of a fork must not wait for a thread of its parent.
  stream << ' ' << getpid();
  std::shared_ptr<Result> result = findOrAdd(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(description)));
  std::scoped_lock lock(result->mutex);
  if (!result->text) {
    llvm::FailureOr<std::string> made = make();
    if (failed(made))
      return made;
    result->text = std::move(*made);
  }
  return std::string(*result->text);
}

} // namespace prong
