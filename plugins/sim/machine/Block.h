// One block of threads: their fibers, the order in which they run, and the places where they meet.
#pragma once

#include "plugins/sim/machine/HostMappings.h"
#include "plugins/sim/machine/SharedMemory.h"
#include "plugins/sim/machine/Signals.h"

#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <memory>
#include <optional>

namespace prong::sim {

/// The lanes that have met at a collective instruction.
struct Group {
  Thread *threads;
  LaneMask lanes;

  bool has(uint64_t lane) const { return lane < 64 && (lanes >> lane & 1) != 0; }

  /// What `lane` gave to Block::gather.
  template <typename T>
  T &operands(unsigned lane) const {
    return *static_cast<T *>(threads[lane].operands);
  }

  template <typename Function>
  void forEachLane(Function function) const {
    for (LaneMask left = lanes; left != 0; left &= left - 1)
      function(static_cast<unsigned>(std::countr_zero(left)));
  }
};

/// Runs blocks of one launch, one after another, on the calling core.
///
/// A thread runs until it must wait, and a warp until all its lanes wait at a barrier. So threads are as far apart as
/// the kernel allows, and an order that the kernel does not enforce does not happen by luck. Which warp and lane come
/// first varies with the block. A thread that ends hands its fiber to the next, so a kernel that never waits never
/// switches.
class Block {
public:
  enum class Status : uint8_t {
    Finished,
    Faulted,
    Spinning, ///< Threads wait for memory to change.
    Stuck     ///< The same, and since the last turn they have written nothing and seen no change.
  };

  Block(const HostKernel &kernel, const Launch &launch);

  /// Becomes the block with this place in the grid, counted with x fastest.
  void start(uint64_t number);
  /// Runs until the block ends, or can only spin.
  Status resume();
  const std::optional<sdk::Error> &fault() const { return reported; }
  /// The fault of a block that will spin for ever.
  sdk::Error describeDeadlock();

  // The rest is called by a running thread, which passes itself.

  /// Waits until all of `lanes` have reached `site` or left the kernel. One of them then calls `action` with the Group.
  template <typename Action>
  void gather(Thread &thread, const Site &site, LaneMask lanes, void *operands, Action action) {
    Warp &warp = *thread.warp;
    thread.waitingAt = &site;
    thread.peers = lanes;
    thread.operands = operands;
    warp.gathered |= thread.laneBit();
    while ((lanes & warp.live & ~warp.gathered) != 0) {
      suspend(thread);
      if ((warp.gathered & thread.laneBit()) == 0)
        return;
    }
    action(releaseGroup(thread));
  }

  /// The same for an instruction that needs every lane.
  template <typename Action>
  void gatherWholeWarp(Thread &thread, const Site &site, void *operands, Action action) {
    const LaneMask whole = allLanes >> (64 - kernel.warpSize);
    gather(thread, site, whole, operands, [&](Group warp) {
      if (warp.lanes != whole)
        fail(thread, site, "divergent %s: it needs all %u lanes, and lane %d takes no part in it", site.name.c_str(),
             kernel.warpSize, std::countr_one(warp.lanes));
      action(warp);
    });
  }

  /// Waits for all the block's threads, and orders their accesses. They must all be at `site`, unless `warpsMayDiffer`.
  void barrier(Thread &thread, const Site &site, bool warpsMayDiffer);

  /// The same among the whole warps, of `count` threads together, that name barrier `number`.
  void groupBarrier(Thread &thread, const Site &site, uint32_t number, uint32_t count);

  /// Notes an atomic or volatile access that is about to be made. A thread that keeps finding the same value is
  /// spinning, and gives way to others.
  void poll(Thread &thread, const Site &site, const void *address);
  /// Lets the other threads run until `wakeAll`, or until none can.
  void giveWay(Thread &thread, const Site &site);
  void wakeAll();
  void noteProgress() { progressed = true; }

  /// Stops the block with a fault at `site`. The thread's stack is abandoned: its callers must own nothing.
  [[noreturn, gnu::format(printf, 4, 5)]] void fail(Thread &thread, const Site &site, const char *format, ...);

  const HostKernel &kernel;
  const Launch &launch;
  SharedMemory shared;
  Signals signals;
  HostMappings mappings;
  /// Where accesses that are predicated off go.
  alignas(64) std::array<std::byte, 64> sink{};

  /// Whether `address` is in some thread's local memory.
  bool isLocal(uint64_t address) const;

private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte *memory) const;
  };

  /// What an atomic or volatile access last found. `key` is a hash of its block, thread, site and address.
  struct Poll {
    uint64_t key;
    uint64_t value;
  };

  [[noreturn]] static void runFiber(boost::context::detail::transfer_t from);

  /// Picks the thread to run after one of `warp`; `scheduler` if none can run.
  Thread &next(Warp *warp) {
    if (warp->ready == 0 && (warp = nextWarp(warp)) == nullptr)
      return scheduler;
    const int lane = lanesDescend ? std::bit_width(warp->ready) - 1 : std::countr_zero(warp->ready);
    warp->ready &= ~(LaneMask{1} << lane);
    return warp->threads[lane];
  }

  void switchTo(Thread &from, Thread &to) {
    const auto resumer = boost::context::detail::jump_fcontext(to.context ? to.context : newFiber(to), &from);
    static_cast<Thread *>(resumer.data)->context = resumer.fctx;
  }

  void suspend(Thread &thread) { switchTo(thread, next(thread.warp)); }

  Warp *nextWarp(Warp *after);
  void *newFiber(Thread &thread);
  Group releaseGroup(Thread &last);
  void retire(Thread &thread);
  sdk::Error describeDivergence();
  sdk::Error faultAt(const Thread &thread, const Site &site, const std::string &message) const;

  BlockIds ids;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  /// A cache, indexed by key. Empty until the first poll.
  std::vector<Poll> polls;
  /// Stands for the caller of `resume`.
  Thread scheduler;

  size_t stackBytes;
  std::unique_ptr<std::byte, Unmap> stacks;
  std::vector<std::byte *> freeStackTops;
  /// The arguments of the fiber that is about to start.
  Thread *startingThread = nullptr;
  std::byte *startingStackTop = nullptr;

  uint64_t blockNumber = 0;
  size_t firstWarp = 0;
  bool warpsDescend = false;
  bool lanesDescend = false;
  size_t unfinished = 0;
  size_t atBarrier = 0;
  const Thread *firstAtBarrier = nullptr;
  /// The warps that wait at each numbered barrier.
  std::array<std::vector<Warp *>, 16> atGroupBarrier;
  bool progressed = false;
  std::optional<sdk::Error> reported;
};

} // namespace prong::sim
