#include "sdk/codegen/simt/SharedMemory.h"

namespace prong {

/// What a program may grow by in order to save a barrier: so many bytes, or one part in so many.
constexpr uint64_t kSpareBytes = 1024, kSpareShare = 16;

static SharedBuffer firstFit(uint64_t bytes, uint64_t alignment, llvm::SmallVector<MemoryAccess> obstacles) {
  llvm::sort(obstacles, [](const MemoryAccess &a, const MemoryAccess &b) { return a.begin < b.begin; });
  SharedBuffer buffer{0, bytes};
  for (const MemoryAccess &obstacle : obstacles)
    if (buffer.write().conflictsWith(obstacle))
      buffer.offset = llvm::alignTo(obstacle.end, alignment);
  return buffer;
}

SharedBuffer SharedMemory::allocate(uint64_t bytes, uint64_t alignment, llvm::ArrayRef<MemoryAccess> pending) {
  auto obstacles = llvm::map_to_vector(live, [](const SharedBuffer &buffer) { return buffer.write(); });
  SharedBuffer buffer = firstFit(bytes, alignment, obstacles);
  llvm::append_range(obstacles, pending);
  SharedBuffer quiet = firstFit(bytes, alignment, obstacles);
  if (quiet.offset + bytes <= highWater ||
      quiet.offset <= buffer.offset + std::max(kSpareBytes, highWater / kSpareShare))
    buffer = quiet;
  highWater = std::max(highWater, buffer.offset + bytes);
  live.push_back(buffer);
  return buffer;
}

} // namespace prong
