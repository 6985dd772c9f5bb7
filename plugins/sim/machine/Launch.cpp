#include "plugins/sim/machine/Launch.h"

#include "plugins/sim/machine/Block.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

namespace prong::sim {
namespace {

using Clock = std::chrono::steady_clock;

/// What the workers of one launch share.
struct Grid {
  Grid(const HostKernel &kernel, const Launch &launch, unsigned workers)
      : kernel(kernel), launch(launch), spins(workers) {}

  void stop(std::optional<sdk::Error> cause) {
    const std::scoped_lock lock(mutex);
    if (!stopped.exchange(true))
      fault = std::move(cause);
  }

  /// The value of a worker's `spins` once it has run out of blocks.
  static constexpr uint64_t retired = ~uint64_t{0};

  const HostKernel &kernel;
  const Launch &launch;
  /// For each worker, how often all its blocks were found spinning.
  std::vector<std::atomic<uint64_t>> spins;
  std::atomic<bool> stopped = false;
  std::mutex mutex;
  std::optional<sdk::Error> fault;
  alignas(64) std::atomic<uint64_t> nextBlock = 0;
  std::atomic<uint64_t> progress = 0;
};

/// Runs blocks on one core: one at a time, until every core's blocks spin. They may be waiting for a block that has
/// not started, so the worker then takes on more, up to its share of what the device holds at once.
class Worker {
public:
  Worker(Grid &grid, unsigned index) : grid(grid), index(index), seenSpins(grid.spins.size()) {
    const uint64_t each = std::min<uint64_t>(Launch::blocksPerMultiprocessor,
                                             Launch::threadsPerMultiprocessor / grid.launch.blockThreads());
    capacity = (each * Launch::multiprocessors + grid.spins.size() - 1) / grid.spins.size();
  }
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;

  ~Worker() {
    if (std::uncaught_exceptions() != 0)
      grid.stop(std::nullopt);
    grid.spins[index] = Grid::retired;
  }

  void run() {
    while (!grid.stopped && (resident != 0 || admit())) {
      if (runResidents())
        continue;
      ++grid.spins[index];
      if (everyoneHasSpun())
        breakStalemate();
      else
        std::this_thread::yield();
    }
  }

private:
  bool admit() {
    if (resident == capacity || grid.nextBlock >= grid.launch.blockCount())
      return false;
    const uint64_t number = grid.nextBlock++;
    if (number >= grid.launch.blockCount())
      return false;
    if (resident == blocks.size())
      blocks.push_back(std::make_unique<Block>(grid.kernel, grid.launch));
    blocks[resident++]->start(number);
    return true;
  }

  /// Gives each block a turn, and says whether one ended.
  bool runResidents() {
    bool ended = false;
    bool progressed = false;
    for (size_t i = resident; i-- != 0;) {
      const Block::Status status = blocks[i]->resume();
      progressed |= status != Block::Status::Stuck;
      if (status == Block::Status::Faulted)
        grid.stop(blocks[i]->fault());
      if (status == Block::Status::Faulted || status == Block::Status::Finished) {
        std::swap(blocks[i], blocks[--resident]);
        ended = true;
      }
    }
    if (progressed)
      ++grid.progress;
    return ended;
  }

  /// Whether every worker has found its blocks spinning since this last said so.
  bool everyoneHasSpun() {
    for (size_t i = 0; i < seenSpins.size(); ++i)
      if (seenSpins[i] != Grid::retired && seenSpins[i] == grid.spins[i])
        return false;
    std::ranges::copy(grid.spins, seenSpins.begin());
    return true;
  }

  void breakStalemate() {
    const size_t before = resident;
    while (resident < 2 * before && admit()) {
    }
    if (resident != before || seenProgress != grid.progress) {
      seenProgress = grid.progress;
      stuckSince = Clock::now();
    } else if (Clock::now() - stuckSince > grid.launch.patience) {
      grid.stop(blocks.front()->describeDeadlock());
    }
  }

  Grid &grid;
  unsigned index;
  size_t capacity;
  /// The first `resident` are running; the rest wait to be used again.
  std::vector<std::unique_ptr<Block>> blocks;
  size_t resident = 0;
  std::vector<uint64_t> seenSpins;
  uint64_t seenProgress = 0;
  Clock::time_point stuckSince = Clock::now();
};

} // namespace

void run(const HostKernel &kernel, const Launch &launch) {
  if (launch.blockThreads() > Launch::maxBlockThreads)
    throw sdk::Error::outOfResources("threads", launch.blockThreads(), Launch::maxBlockThreads);
  for (const unsigned axis : {1, 2})
    if (launch.grid[axis] > kernel.maxLaterGridSize)
      throw sdk::Error::outOfResources("blocks on axis " + std::to_string(axis), launch.grid[axis],
                                       kernel.maxLaterGridSize);
  const auto workers = static_cast<unsigned>(
      std::max<uint64_t>(1, std::min<uint64_t>(launch.blockCount(), std::thread::hardware_concurrency())));
  Grid grid(kernel, launch, workers);
  std::vector<std::future<void>> helpers;
  for (unsigned index = 1; index < workers; ++index)
    helpers.push_back(std::async(std::launch::async, [&grid, index] { Worker(grid, index).run(); }));
  Worker(grid, 0).run();
  for (std::future<void> &helper : helpers)
    helper.get();
  if (grid.fault)
    throw *std::move(grid.fault);
}

} // namespace prong::sim
