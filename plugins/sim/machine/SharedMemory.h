// A block's shared memory, which checks every access for bounds, alignment and races.
#pragma once

#include "plugins/sim/machine/Thread.h"

namespace prong::sim {

/// Each granule of memory remembers its last write and two reads, with the thread and the Time of each. Two accesses
/// race if one writes, they are by different threads, and neither a barrier nor a sync of their common warp came
/// between them. Writing a value that another thread has just written there is no race.
///
/// An asynchronous access is *in flight* from its issue until its thread waits for its group, and is dated at the
/// wait. Any conflicting access in between is a missing wait.
///
/// The methods that take a Thread are called by that thread, and stop it if a check fails.
class SharedMemory {
public:
  /// The address of the first byte. Lower addresses are out of bounds, as they are reserved on a real device.
  static constexpr uint32_t base = 1024;
  /// Added to a shared address, gives the generic one. No host address is this high.
  static constexpr uint64_t genericWindow = uint64_t{0x5A5A} << 48;
  /// The unit in which asynchronous reads are made.
  static constexpr uint32_t lineBytes = 16;

  /// Who makes an access: one thread, or a warp's lanes together, in which case it is ordered with no single one.
  enum class By : uint8_t { Thread, Warp };
  /// The kinds of asynchronous access, each with its own sequence of groups: a thread's writes, a warp's reads.
  enum class Queue : uint8_t { Writes, Reads };

  SharedMemory(const HostKernel &kernel, const Launch &launch);

  /// Forgets all accesses, and fills the memory with ones: a NaN in every floating-point format.
  void reset();
  void orderBlock() { barrierTime = ++now; }
  void orderWarp(Warp &warp) { warp.syncTime = ++now; }

  /// Orders what any of `warps` has done, or is ordered after, before what they all do next.
  void orderWarps(const std::vector<Warp *> &warps);

  /// Checks a read of `site.size` bytes, and returns them.
  const std::byte *read(Thread &thread, const Site &site, uint32_t address, By by = By::Thread);
  void write(Thread &thread, const Site &site, uint32_t address, const void *data, By by = By::Thread);
  /// Checks an atomic update, which the caller then makes through the result.
  std::byte *update(Thread &thread, const Site &site, uint32_t address);

  /// As `write`, in flight until `thread` waits on Queue::Writes.
  void startWrite(Thread &thread, const Site &site, uint32_t address, const void *data);
  /// As `read` of one line by the warp, in flight until it waits on Queue::Reads. It is made by a unit that sees
  /// ordinary writes only after `fenceAsyncReads`, by the writer, or by `thread` once it is ordered after the write.
  const std::byte *startRead(Thread &thread, const Site &site, uint32_t address);
  void fenceAsyncReads(Thread &thread);
  /// As `write` of one line by the copy engine, in flight until `endEngineWrites`. That gives the time from which a
  /// thread's Knowledge of `signal` orders it after the write.
  void startEngineWrite(Thread &thread, const Site &site, uint32_t address, const void *data, uint32_t signal);
  Time endEngineWrites(uint32_t address, uint32_t count);
  /// What signals have ordered `thread` after.
  Knowledge &knowledgeOf(const Thread &thread);

  /// Closes a group of the accesses that `thread` has started.
  void commit(Thread &thread, Queue queue);
  /// Completes all of `thread`'s groups but the latest `pending`.
  void wait(Thread &thread, Queue queue, uint32_t pending);
  /// How many of `thread`'s groups have been closed, and how many completed.
  uint32_t committed(const Thread &thread, Queue queue) { return flights(thread, queue).committed; }
  uint32_t completed(const Thread &thread, Queue queue) { return flights(thread, queue).completed; }

  /// Whether the warp has declared its registers ready for an asynchronous unit, since its last group of reads.
  bool &registersFenced(const Thread &thread) { return warpState(thread).registersFenced; }

private:
  static constexpr Time inFlight = ~Time{0};

  /// One that is both `byWarp` and `asynchronous` is the copy engine's, and has its signal in place of a thread.
  struct Stamp {
    Time time;
    uint32_t thread : 10;
    uint32_t byWarp : 1;
    uint32_t asynchronous : 1;
    uint32_t site : 20;
  };

  struct Cell {
    Stamp write;
    /// The latest read, and an earlier one that is not ordered before it, from another warp if there was one.
    std::array<Stamp, 2> reads;
  };

  struct Line {
    uint32_t readsInFlight;
    Stamp lastRead;
  };

  struct Flight {
    uint32_t offset;
    uint32_t group;
    const Site *site;
  };

  struct Flights {
    std::vector<Flight> accesses;
    uint32_t committed = 0;
    uint32_t completed = 0;
  };

  struct AsyncState {
    Flights writes;
    /// This and `registersFenced` are kept for a warp by its lane 0.
    Flights reads;
    /// The time of the thread's last fence, and the time up to which it was then ordered after the whole block.
    Time fenceTime = 0;
    Time fenceCovers = 0;
    bool registersFenced = false;
  };

  /// An access that is being made, and what it is ordered after.
  class Access;

  uint32_t locate(Thread &thread, const Site &site, uint32_t address) const;
  void noteWrite(const Access &access, uint32_t offset, const void *data, Time time);
  void noteRead(const Access &access, uint32_t offset);
  AsyncState &asyncState(const Thread &thread);
  AsyncState &warpState(const Thread &thread) { return asyncState(*thread.warp->threads); }
  Flights &flights(const Thread &thread, Queue queue) {
    return queue == Queue::Writes ? asyncState(thread).writes : warpState(thread).reads;
  }

  const HostKernel &kernel;
  uint32_t size;
  unsigned granuleShift;
  size_t threadCount;
  /// Aligned for the widest atomic.
  std::vector<std::max_align_t> storage;
  std::byte *bytes;
  std::vector<Cell> cells;
  /// Both empty until the block makes an asynchronous access.
  std::vector<Line> lines;
  std::vector<AsyncState> asyncStates;
  /// Empty until the block uses a signal.
  std::vector<Knowledge> knowledge;
  Time now = 0;
  Time startTime = 0;
  Time barrierTime = 0;
};

} // namespace prong::sim
