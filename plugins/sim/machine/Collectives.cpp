#include "plugins/sim/machine/Collectives.h"

#include "plugins/sim/machine/Block.h"

#include <algorithm>

namespace prong::sim {
namespace {

uint64_t combine(Reduction kind, uint64_t a, uint64_t b) {
  switch (kind) {
  case Reduction::Add: return a + b;
  case Reduction::MinSigned: return std::min(static_cast<int64_t>(a), static_cast<int64_t>(b));
  case Reduction::MaxSigned: return std::max(static_cast<int64_t>(a), static_cast<int64_t>(b));
  case Reduction::MinUnsigned: return std::min(a, b);
  case Reduction::MaxUnsigned: return std::max(a, b);
  case Reduction::And: return a & b;
  case Reduction::Or: return a | b;
  case Reduction::Xor: break;
  }
  return a ^ b;
}

} // namespace

void syncBlock(Thread &thread, const Site &site) { thread.block->barrier(thread, site, false); }

void syncGroup(Thread &thread, const Site &site, uint32_t number, uint32_t count) {
  thread.block->groupBarrier(thread, site, number, count);
}

void syncWarpsOfBlock(Thread &thread, const Site &site) { thread.block->barrier(thread, site, true); }

void syncWarp(Thread &thread, const Site &site, LaneMask lanes) {
  thread.block->gather(thread, site, lanes, nullptr, [&](Group) { thread.block->shared.orderWarp(*thread.warp); });
}

uint32_t shuffle(Thread &thread, const Site &site, LaneMask lanes, uint32_t value, uint32_t source) {
  struct Operands {
    uint32_t value, source, result;
  } own{value, source, 0};
  thread.block->gather(thread, site, lanes, &own, [&](Group group) {
    group.forEachLane([&](unsigned lane) {
      auto &operands = group.operands<Operands>(lane);
      if (!group.has(operands.source)) [[unlikely]]
        thread.block->fail(thread, site, "divergent %s: lane %u reads lane %u, which takes no part in it",
                           site.name.c_str(), lane, operands.source);
      operands.result = group.operands<Operands>(operands.source).value;
    });
  });
  return own.result;
}

uint64_t reduce(Thread &thread, const Site &site, LaneMask lanes, uint64_t value, uint32_t kind) {
  thread.block->gather(thread, site, lanes, &value, [&](Group group) {
    uint64_t total = value;
    Group{group.threads, group.lanes & ~thread.laneBit()}.forEachLane(
        [&](unsigned lane) { total = combine(static_cast<Reduction>(kind), total, group.operands<uint64_t>(lane)); });
    group.forEachLane([&](unsigned lane) { group.operands<uint64_t>(lane) = total; });
  });
  return value;
}

LaneMask match(Thread &thread, const Site &site, LaneMask lanes, uint64_t value) {
  struct Operands {
    uint64_t value;
    LaneMask equals;
  } own{value, 0};
  thread.block->gather(thread, site, lanes, &own, [](Group group) {
    group.forEachLane([&](unsigned lane) {
      auto &operands = group.operands<Operands>(lane);
      group.forEachLane([&](unsigned other) {
        operands.equals |= static_cast<LaneMask>(group.operands<Operands>(other).value == operands.value) << other;
      });
    });
  });
  return own.equals;
}

} // namespace prong::sim
