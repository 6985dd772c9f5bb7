#include "plugins/sim/machine/SharedMemory.h"

#include "plugins/sim/machine/Block.h"

#include <algorithm>
#include <cstring>

namespace prong::sim {

class SharedMemory::Access {
public:
  Access(const SharedMemory &memory, Thread &thread, const Site &site, By by)
      : thread(thread), site(site), stamp{memory.now, thread.number, by == By::Warp, false, site.id},
        sites(*memory.kernel.sites), barrierTime(memory.barrierTime), firstOfWarp(thread.number - thread.ids.lane),
        warpSize(memory.kernel.warpSize), known(memory.knowledge.empty() ? nullptr : &memory.knowledge[thread.number]) {
  }

  bool sharesWarp(Stamp other) const { return other.thread - firstOfWarp < warpSize; }

  bool isAfter(Stamp earlier) const {
    if (earlier.time < barrierTime)
      return true;
    if (earlier.byWarp && earlier.asynchronous)
      return earlier.time < (*known)[maxWarps + earlier.thread];
    if (earlier.thread == stamp.thread && !earlier.byWarp && !stamp.byWarp)
      return earlier.time != inFlight;
    return (sharesWarp(earlier) && earlier.time < thread.warp->syncTime) ||
           (known && earlier.time < (*known)[earlier.thread / warpSize]);
  }

  /// Stops the thread unless this access may follow `earlier`.
  void requireAfter(Stamp earlier, uint32_t offset) const {
    if (!isAfter(earlier) && !(site.effect.synchronising && siteOf(earlier).effect.synchronising)) [[unlikely]]
      reportRace(earlier, offset);
  }

  [[noreturn]] void reportRace(Stamp earlier, uint32_t offset) const {
    const Site &other = siteOf(earlier);
    const char *actor = !earlier.byWarp ? "thread" : earlier.asynchronous ? "the user of signal" : "warp";
    const unsigned number = earlier.byWarp && !earlier.asynchronous ? earlier.thread / warpSize : earlier.thread;
    if (earlier.time == inFlight)
      thread.block->fail(thread, site,
                         "missing wait: this %s touches byte %u of shared memory while the %s that %s %u issued at %s "
                         "is in flight",
                         site.name.c_str(), offset, other.name.c_str(), actor, number, other.where.c_str());
    thread.block->fail(thread, site,
                       "shared-memory race (%s after %s): no barrier orders this %s of byte %u after the %s by %s %u "
                       "at %s",
                       site.effect.writes ? "write" : "read", other.effect.writes ? "write" : "read", site.name.c_str(),
                       offset, other.name.c_str(), actor, number, other.where.c_str());
  }

  const Site &siteOf(Stamp other) const { return sites[other.site]; }

  Thread &thread;
  const Site &site;
  Stamp stamp;

private:
  const Sites &sites;
  Time barrierTime;
  uint32_t firstOfWarp;
  uint32_t warpSize;
  const Knowledge *known;
};

SharedMemory::SharedMemory(const HostKernel &kernel, const Launch &launch)
    : kernel(kernel), size(kernel.staticSharedBytes + launch.sharedBytes),
      granuleShift(std::countr_zero(kernel.sharedGranule)), threadCount(launch.blockThreads()),
      storage(size / sizeof(std::max_align_t) + 1), bytes(reinterpret_cast<std::byte *>(storage.data())),
      cells((size >> granuleShift) + 1) {}

void SharedMemory::reset() {
  // Time runs on from block to block, which makes every stamp old without touching it.
  if (!asyncStates.empty() || now > inFlight / 2) {
    std::ranges::fill(cells, Cell{});
    lines.clear();
    asyncStates.clear();
    knowledge.clear();
    now = 0;
  }
  orderBlock();
  startTime = now;
  std::memset(bytes, 0xFF, size);
}

inline uint32_t SharedMemory::locate(Thread &thread, const Site &site, uint32_t address) const {
  const uint32_t offset = address - base;
  if (uint64_t{offset} + site.size > size) [[unlikely]]
    thread.block->fail(thread, site, "out-of-bounds %s of %u bytes at byte %d of shared memory, which has %u bytes",
                       site.name.c_str(), site.size, static_cast<int32_t>(offset), size);
  if ((address & (site.alignment - 1)) != 0) [[unlikely]]
    thread.block->fail(thread, site, "misaligned %s: byte %u of shared memory is not on a boundary of %u bytes",
                       site.name.c_str(), offset, site.alignment);
  return offset;
}

inline void SharedMemory::noteRead(const Access &access, uint32_t offset) {
  for (const uint32_t end = offset + access.site.size; offset < end; offset += kernel.sharedGranule) {
    Cell &cell = cells[offset >> granuleShift];
    access.requireAfter(cell.write, offset);
    auto &[latest, other] = cell.reads;
    if (!access.isAfter(latest) && (!access.sharesWarp(latest) || access.isAfter(other)))
      other = latest;
    latest = access.stamp;
  }
}

inline void SharedMemory::noteWrite(const Access &access, uint32_t offset, const void *data, Time time) {
  const auto *value = static_cast<const std::byte *>(data);
  for (uint32_t done = 0; done < access.site.size; done += kernel.sharedGranule) {
    const uint32_t at = offset + done;
    Cell &cell = cells[at >> granuleShift];
    const bool repeats =
        !access.isAfter(cell.write) && value && std::memcmp(value + done, bytes + at, kernel.sharedGranule) == 0;
    if (!repeats) {
      access.requireAfter(cell.write, at);
      access.requireAfter(cell.reads[0], at);
      access.requireAfter(cell.reads[1], at);
      if (!lines.empty() && lines[at / lineBytes].readsInFlight != 0)
        access.reportRace(lines[at / lineBytes].lastRead, at);
    }
    cell.write = access.stamp;
    cell.write.time = time;
    cell.write.asynchronous = time == inFlight;
  }
  if (value)
    std::memcpy(bytes + offset, value, access.site.size);
}

const std::byte *SharedMemory::read(Thread &thread, const Site &site, uint32_t address, By by) {
  const uint32_t offset = locate(thread, site, address);
  if (site.effect.synchronising)
    thread.block->poll(thread, site, bytes + offset);
  noteRead(Access(*this, thread, site, by), offset);
  return bytes + offset;
}

void SharedMemory::write(Thread &thread, const Site &site, uint32_t address, const void *data, By by) {
  noteWrite(Access(*this, thread, site, by), locate(thread, site, address), data, now);
}

std::byte *SharedMemory::update(Thread &thread, const Site &site, uint32_t address) {
  const uint32_t offset = locate(thread, site, address);
  thread.block->poll(thread, site, bytes + offset);
  noteWrite(Access(*this, thread, site, By::Thread), offset, nullptr, now);
  return bytes + offset;
}

SharedMemory::AsyncState &SharedMemory::asyncState(const Thread &thread) {
  if (asyncStates.empty()) {
    asyncStates.resize(threadCount);
    lines.resize(size / lineBytes + 1);
  }
  return asyncStates[thread.number];
}

void SharedMemory::startWrite(Thread &thread, const Site &site, uint32_t address, const void *data) {
  // The data can land at once, since nothing may look at it before the wait.
  const uint32_t offset = locate(thread, site, address);
  noteWrite(Access(*this, thread, site, By::Thread), offset, data, inFlight);
  Flights &writes = flights(thread, Queue::Writes);
  writes.accesses.push_back({offset, writes.committed, &site});
}

Knowledge &SharedMemory::knowledgeOf(const Thread &thread) {
  asyncState(thread);
  knowledge.resize(threadCount);
  return knowledge[thread.number];
}

void SharedMemory::orderWarps(const std::vector<Warp *> &warps) {
  Knowledge pooled{};
  for (Warp *warp : warps) {
    orderWarp(*warp);
    pooled[warp->threads->ids.warp] = warp->syncTime;
    for (unsigned lane = 0; lane < kernel.warpSize; ++lane)
      learn(pooled, knowledgeOf(warp->threads[lane]));
  }
  for (Warp *warp : warps)
    for (unsigned lane = 0; lane < kernel.warpSize; ++lane)
      knowledgeOf(warp->threads[lane]) = pooled;
}

void SharedMemory::startEngineWrite(Thread &thread, const Site &site, uint32_t address, const void *data,
                                    uint32_t signal) {
  const uint32_t offset = locate(thread, site, address);
  knowledgeOf(thread);
  noteWrite(Access(*this, thread, site, By::Warp), offset, nullptr, inFlight);
  std::memcpy(bytes + offset, data, lineBytes);
  for (uint32_t at = offset; at < offset + lineBytes; at += kernel.sharedGranule)
    cells[at >> granuleShift].write.thread = signal;
}

Time SharedMemory::endEngineWrites(uint32_t address, uint32_t count) {
  for (uint32_t done = 0; done < count; done += kernel.sharedGranule)
    cells[(address - base + done) >> granuleShift].write.time = now;
  return ++now;
}

const std::byte *SharedMemory::startRead(Thread &thread, const Site &site, uint32_t address) {
  const uint32_t offset = locate(thread, site, address);
  const Access access(*this, thread, site, By::Warp);
  const Time covered = std::max(startTime, asyncState(thread).fenceCovers);
  for (uint32_t at = offset; at < offset + lineBytes; at += kernel.sharedGranule) {
    const Stamp write = cells[at >> granuleShift].write;
    access.requireAfter(write, at);
    if (!write.asynchronous && write.time >= covered && write.time >= asyncStates[write.thread].fenceTime)
      thread.block->fail(thread, site,
                         "missing fence: this %s reads byte %u of shared memory, and no proxy fence follows the %s "
                         "by thread %u at %s",
                         site.name.c_str(), at, access.siteOf(write).name.c_str(), unsigned{write.thread},
                         access.siteOf(write).where.c_str());
  }
  Line &line = lines[offset / lineBytes];
  ++line.readsInFlight;
  line.lastRead = access.stamp;
  line.lastRead.time = inFlight;
  Flights &reads = flights(thread, Queue::Reads);
  reads.accesses.push_back({offset, reads.committed, &site});
  return bytes + offset;
}

void SharedMemory::fenceAsyncReads(Thread &thread) {
  AsyncState &state = asyncState(thread);
  state.fenceTime = ++now;
  state.fenceCovers = barrierTime;
}

void SharedMemory::commit(Thread &thread, Queue queue) { ++flights(thread, queue).committed; }

void SharedMemory::wait(Thread &thread, Queue queue, uint32_t pending) {
  Flights &started = flights(thread, queue);
  started.completed = std::max(started.completed, started.committed - std::min(pending, started.committed));
  auto flight = started.accesses.begin();
  for (; flight != started.accesses.end() && flight->group < started.completed; ++flight) {
    if (queue == Queue::Reads) {
      --lines[flight->offset / lineBytes].readsInFlight;
      noteRead(Access(*this, thread, *flight->site, By::Warp), flight->offset);
      continue;
    }
    for (uint32_t done = 0; done < flight->site->size; done += kernel.sharedGranule) {
      Stamp &write = cells[(flight->offset + done) >> granuleShift].write;
      if (write.thread == thread.number && write.time == inFlight)
        write.time = now;
    }
  }
  started.accesses.erase(started.accesses.begin(), flight);
}

} // namespace prong::sim
