#include "plugins/sim/machine/Block.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <utility>

namespace prong::sim {
namespace {

/// Stack for the machine's own functions and the C library's, below the kernel's frame.
constexpr size_t hostStackBytes = size_t{64} * 1024;
/// Added to each stack's size, so that the threads' frames do not all compete for the same cache sets.
constexpr size_t stackStagger = size_t{5} * 64;
/// A thread counts as spinning once it has found the same value 8 times, or has polled very often.
constexpr uint32_t suspicionOfSpin = 1 << 16;
constexpr uint32_t suspicionOfRepeat = suspicionOfSpin / 8;
constexpr unsigned pollCacheBits = 11;

Dim3 unflatten(uint64_t number, const Dim3 &shape) {
  const uint64_t rest = number / shape[0];
  return {static_cast<uint32_t>(number % shape[0]), static_cast<uint32_t>(rest % shape[1]),
          static_cast<uint32_t>(rest / shape[1])};
}

} // namespace

void Block::Unmap::operator()(std::byte *memory) const { munmap(memory, bytes); }

Block::Block(const HostKernel &kernel, const Launch &launch)
    : kernel(kernel), launch(launch), shared(kernel, launch),
      ids{.threads = launch.block, .grid = launch.grid, .sharedBytes = launch.sharedBytes},
      threads(launch.blockThreads()), warps((threads.size() + kernel.warpSize - 1) / kernel.warpSize),
      stackBytes((kernel.frameBytes + hostStackBytes) / 4096 * 4096 + stackStagger),
      stacks(nullptr, Unmap{stackBytes * threads.size()}) {
  const size_t bytes = stacks.get_deleter().bytes;
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw std::bad_alloc();
  stacks.reset(static_cast<std::byte *>(memory));
  madvise(memory, bytes, MADV_NOHUGEPAGE); // Only the top of each stack is ever touched.

  scheduler.block = this;
  for (uint32_t number = 0; number < threads.size(); ++number) {
    Thread &thread = threads[number];
    thread.ids = {&ids, unflatten(number, launch.block), number % kernel.warpSize, number / kernel.warpSize};
    thread.number = number;
    thread.block = this;
    thread.warp = &warps[thread.ids.warp];
    thread.warp->threads = &thread - thread.ids.lane;
    thread.warp->lanes |= thread.laneBit();
    freeStackTops.push_back(stacks.get() + (number + 1) * stackBytes);
  }
}

void Block::start(uint64_t number) {
  blockNumber = number;
  ids.index = unflatten(number, launch.grid);
  // Block 0 runs against the order that people assume, so that the smallest launch already tests it.
  warpsDescend = (number & 1) == 0;
  lanesDescend = ((number ^ number >> 1) & 1) == 0;
  firstWarp = (number / 4 + (warpsDescend ? warps.size() - 1 : 0)) % warps.size();
  for (Thread &thread : threads)
    thread.context = nullptr;
  for (Warp &warp : warps) {
    warp.ready = warp.live = warp.lanes;
    warp.syncTime = 0;
  }
  unfinished = threads.size();
  atGroupBarrier = {};
  shared.reset();
  signals.reset();
}

void Block::wakeAll() {
  for (Warp &warp : warps)
    warp.ready |= std::exchange(warp.spinning, 0);
}

Block::Status Block::resume() {
  progressed = false;
  wakeAll();
  switchTo(scheduler, next(&warps[firstWarp]));
  if (reported)
    return Status::Faulted;
  if (unfinished == 0)
    return Status::Finished;
  if (std::ranges::any_of(warps, [](const Warp &warp) { return warp.spinning != 0; }))
    return progressed ? Status::Spinning : Status::Stuck;
  reported = describeDivergence();
  return Status::Faulted;
}

inline void Block::retire(Thread &thread) {
  Warp &warp = *thread.warp;
  thread.waitingAt = nullptr;
  --unfinished;
  warp.live &= ~thread.laneBit();
  // Lanes that were waiting only for this one can go on.
  Group{warp.threads, warp.gathered}.forEachLane([&](unsigned lane) {
    if ((warp.threads[lane].peers & warp.live & ~warp.gathered) == 0)
      warp.ready |= LaneMask{1} << lane;
  });
}

void Block::runFiber(boost::context::detail::transfer_t from) {
  auto &resumer = *static_cast<Thread *>(from.data);
  resumer.context = from.fctx;
  Block &block = *resumer.block;
  std::byte *const stackTop = block.startingStackTop;
  Thread *thread = block.startingThread;
  while (true) {
    block.kernel.entry(thread, block.launch.parameters.data());
    block.retire(*thread);
    Thread &following = block.next(thread->warp);
    if (following.context != nullptr) {
      block.freeStackTops.push_back(stackTop);
      block.switchTo(*thread, following);
    }
    thread = &following;
  }
}

void *Block::newFiber(Thread &thread) {
  startingThread = &thread;
  startingStackTop = freeStackTops.back();
  freeStackTops.pop_back();
  return boost::context::detail::make_fcontext(startingStackTop, stackBytes, runFiber);
}

Warp *Block::nextWarp(Warp *after) {
  Warp *warp = after;
  do {
    if (warpsDescend)
      warp = warp == &warps.front() ? &warps.back() : warp - 1;
    else
      warp = warp == &warps.back() ? &warps.front() : warp + 1;
  } while (warp->ready == 0 && warp != after);
  return warp->ready != 0 ? warp : nullptr;
}

Group Block::releaseGroup(Thread &last) {
  Warp &warp = *last.warp;
  const Site &site = *last.waitingAt;
  if ((last.peers & last.laneBit()) == 0)
    fail(last, site, "divergent %s: the thread is not in its own mask of lanes", site.name.c_str());
  const Group group{warp.threads, last.peers & warp.live};
  group.forEachLane([&](unsigned lane) {
    const Thread &peer = warp.threads[lane];
    if (peer.waitingAt != &site)
      fail(last, site, "divergent %s: thread %u of the same warp is at another instruction, the %s at %s",
           site.name.c_str(), peer.number, peer.waitingAt->name.c_str(), peer.waitingAt->where.c_str());
    if (peer.peers != last.peers)
      fail(last, site, "divergent %s: thread %u gives another mask of lanes", site.name.c_str(), peer.number);
  });
  warp.gathered &= ~group.lanes;
  warp.ready |= group.lanes & ~last.laneBit();
  return group;
}

void Block::barrier(Thread &thread, const Site &site, bool warpsMayDiffer) {
  thread.waitingAt = &site;
  if (atBarrier++ == 0)
    firstAtBarrier = &thread;
  if (!thread.warp->firstAtBarrier)
    thread.warp->firstAtBarrier = &thread;
  if (const Thread &first = *(warpsMayDiffer ? thread.warp->firstAtBarrier : firstAtBarrier); first.waitingAt != &site)
    fail(thread, site, "divergent barrier: thread %u waits at another barrier, at %s", first.number,
         first.waitingAt->where.c_str());
  if (atBarrier != threads.size())
    return suspend(thread);
  atBarrier = 0;
  shared.orderBlock();
  for (Warp &warp : warps) {
    warp.ready = warp.lanes;
    warp.firstAtBarrier = nullptr;
  }
  thread.warp->ready &= ~thread.laneBit();
}

void Block::groupBarrier(Thread &thread, const Site &site, uint32_t number, uint32_t count) {
  if (number >= atGroupBarrier.size() || count % kernel.warpSize != 0)
    fail(thread, site, "there is no barrier %u of %u threads", number, count);
  std::vector<Warp *> &waiting = atGroupBarrier[number];
  gatherWholeWarp(thread, site, nullptr, [&](Group) {
    waiting.push_back(thread.warp);
    if (waiting.size() * kernel.warpSize < count)
      return;
    shared.orderWarps(waiting);
    waiting.clear();
    wakeAll();
  });
  while (std::ranges::count(waiting, thread.warp) != 0)
    giveWay(thread, site);
}

void Block::poll(Thread &thread, const Site &site, const void *address) {
  constexpr uint64_t mixer = 0x9E3779B97F4A7C15;
  const uint64_t poller = (blockNumber * Launch::maxBlockThreads + thread.number) << 20 | site.id;
  Poll found{.key = (poller * mixer + reinterpret_cast<uintptr_t>(address)) * mixer};
  std::memcpy(&found.value, address, std::min<size_t>(site.size, sizeof found.value));
  polls.resize(size_t{1} << pollCacheBits);
  const Poll before = std::exchange(polls[found.key >> (64 - pollCacheBits)], found);
  progressed |= before.key == found.key && before.value != found.value;
  thread.suspicion += before.key == found.key && before.value == found.value ? suspicionOfRepeat : 1;
  if (thread.suspicion < suspicionOfSpin)
    return;
  thread.suspicion = 0;
  giveWay(thread, site);
}

void Block::giveWay(Thread &thread, const Site &site) {
  thread.waitingAt = &site;
  thread.warp->spinning |= thread.laneBit();
  suspend(thread);
}

bool Block::isLocal(uint64_t address) const {
  return Extent{reinterpret_cast<uint64_t>(stacks.get()), stacks.get_deleter().bytes}.holds(address, 1);
}

void Block::fail(Thread &thread, const Site &site, const char *format, ...) {
  std::array<char, 2048> message;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  reported = faultAt(thread, site, message.data());
  switchTo(thread, scheduler);
  __builtin_unreachable();
}

sdk::Error Block::faultAt(const Thread &thread, const Site &site, const std::string &message) const {
  using std::to_string;
  return sdk::Error::kernelFault(message + " (thread " + to_string(thread.number) + " of block [" +
                                 to_string(ids.index[0]) + ", " + to_string(ids.index[1]) + ", " +
                                 to_string(ids.index[2]) + "])")
      .at(site.location);
}

sdk::Error Block::describeDivergence() {
  const auto absence = [](const Thread &absent) {
    return "thread " + std::to_string(absent.number) +
           (absent.waitingAt ? " waits at the " + absent.waitingAt->name + " at " + absent.waitingAt->where
                             : " has left the kernel without reaching it");
  };
  // A warp that cannot meet is the cause of any barrier that cannot complete, so it comes first.
  for (const Warp &warp : warps) {
    if (warp.gathered == 0)
      continue;
    const Thread &waiter = warp.threads[std::countr_zero(warp.gathered)];
    const Thread &absent = warp.threads[std::countr_zero(waiter.peers & warp.live & ~warp.gathered)];
    return faultAt(waiter, *waiter.waitingAt, "divergent " + waiter.waitingAt->name + ": " + absence(absent));
  }
  const Site &site = *firstAtBarrier->waitingAt;
  const Thread &absent = *std::ranges::find(threads, nullptr, &Thread::waitingAt);
  return faultAt(*firstAtBarrier, site,
                 "divergent barrier: " + std::to_string(atBarrier) + " of " + std::to_string(threads.size()) +
                     " threads wait here, and " + absence(absent));
}

sdk::Error Block::describeDeadlock() {
  const Warp &warp = *std::ranges::find_if(warps, [](const Warp &warp) { return warp.spinning != 0; });
  const Thread &spinner = warp.threads[std::countr_zero(warp.spinning)];
  return faultAt(spinner, *spinner.waitingAt,
                 "deadlock: this " + spinner.waitingAt->name +
                     " keeps finding the same value, and no thread that could change it is running");
}

} // namespace prong::sim
