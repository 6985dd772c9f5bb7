#include "sdk/codegen/simt/Scan.h"

#include "sdk/codegen/simt/Elements.h"

namespace prong {
namespace {

using llvm::Value;
using Bases = llvm::ArrayRef<BitVector32>;

/// The partial results of more warps than this take too many registers.
constexpr size_t kWarpBitsInRegisters = 2;

/// The combination of some elements, of which there may be none.
struct Partial {
  Values tuple;
  /// Whether there are any, at run time. Null where an empty or a full `tuple` already says so.
  Value *exists = nullptr;
};

/// For each register: what precedes its element, and that with the element.
struct Scanned {
  llvm::SmallVector<Partial> before;
  llvm::SmallVector<Values> through;
};

/// Where each of the leading `steps` is among `bases`, for as long as they are there.
llvm::SmallVector<unsigned> leadingPositions(Bases steps, Bases bases) {
  llvm::SmallVector<unsigned> positions;
  for (BitVector32 step : steps) {
    const BitVector32 *found = llvm::find(bases, step);
    if (found == bases.end())
      break;
    positions.push_back(found - bases.begin());
  }
  return positions;
}

LinearLayout::Bases toBits(llvm::ArrayRef<unsigned> positions) {
  return llvm::map_to_vector<8>(positions, [](unsigned position) { return 1U << position; });
}

/// Whatever a caller does not use of a scan is dead code, which LLVM drops.
class Scanner {
public:
  Scanner(Program &program, tt::ScanOp op)
      : combiner(program, op.getCombineOp()), program(program), builder(program.builder), reverse(op.getReverse()) {}

  Scanned scan(const Elements &elements, Bases steps) {
    if (steps.empty())
      return {llvm::SmallVector<Partial>(elements.tuples.size()), elements.tuples};
    if (auto stretch = leadingPositions(steps, elements.layout.registers); !stretch.empty())
      return scanRegisters(elements, toBits(stretch), steps.drop_front(stretch.size()));
    if (auto stretch = leadingPositions(steps, elements.layout.lanes); !stretch.empty())
      return scanLanes(elements, stretch, steps.drop_front(stretch.size()));
    return scanWarps(elements, steps);
  }

  Combiner combiner;

private:
  Values select(Value *condition, llvm::ArrayRef<Value *> ifTrue, llvm::ArrayRef<Value *> ifFalse) {
    Values chosen;
    for (auto [first, second] : llvm::zip_equal(ifTrue, ifFalse))
      chosen.push_back(builder.CreateSelect(condition, first, second));
    return chosen;
  }

  Values append(const Partial &left, const Values &right) {
    if (left.tuple.empty())
      return right;
    Values joined = combiner(left.tuple, right);
    return left.exists ? select(left.exists, joined, right) : joined;
  }

  Partial append(const Partial &left, const Partial &right) {
    if (left.tuple.empty())
      return right;
    return {select(right.exists, append(left, right.tuple), left.tuple),
            left.exists ? builder.CreateOr(left.exists, right.exists) : nullptr};
  }

  Scanned scanRegisters(const Elements &elements, Bases stretch, Bases higher) {
    unsigned length = 1U << stretch.size(), inStretch = combine(stretch, length - 1);
    auto at = [&](unsigned first, unsigned position) {
      return first | combine(stretch, reverse ? ~position : position);
    };
    auto firsts = llvm::filter_to_vector(llvm::seq<unsigned>(elements.tuples.size()),
                                         [&](unsigned reg) { return (reg & inStretch) == 0; });

    Elements totals{{}, {{}, elements.layout.lanes, elements.layout.warps}};
    for (auto [bit, basis] : llvm::enumerate(elements.layout.registers))
      if ((inStretch >> bit & 1) == 0)
        totals.layout.registers.push_back(basis);
    for (unsigned first : firsts) {
      Partial total;
      for (unsigned position = 0; position < length; ++position)
        total = {append(total, elements.tuples[at(first, position)])};
      totals.tuples.push_back(total.tuple);
    }

    Scanned result{llvm::SmallVector<Partial>(elements.tuples.size()), elements.tuples};
    for (auto [first, running] : llvm::zip_equal(firsts, scan(totals, higher).before)) {
      for (unsigned position = 0; position < length; ++position) {
        unsigned reg = at(first, position);
        result.before[reg] = running;
        running = {append(running, elements.tuples[reg])};
        result.through[reg] = running.tuple;
      }
    }
    return result;
  }

  Scanned scanLanes(const Elements &elements, llvm::ArrayRef<unsigned> stretch, Bases higher) {
    unsigned last = (1U << stretch.size()) - 1;
    Elements totals = elements;
    LinearLayout::Bases positionBits(elements.layout.lanes.size(), 0);
    for (auto [rank, bit] : llvm::enumerate(stretch)) {
      positionBits[bit] = 1U << rank;
      totals.layout.lanes[bit] = 0;
    }
    Value *position = builder.CreateXor(program.applyToThread(positionBits), reverse ? last : 0);
    auto distanceTo = [&](Value *target) {
      return program.applyLinear(builder.CreateXor(position, target), toBits(stretch));
    };
    auto behind = [&](const Values &tuple, unsigned count) {
      Value *target = builder.CreateSub(position, builder.getInt32(count));
      return Partial{shuffleTuple(program, tuple, distanceTo(target)), builder.CreateIsNotNeg(target)};
    };

    Scanned result{{}, elements.tuples};
    for (auto [tuple, total] : llvm::zip_equal(result.through, totals.tuples)) {
      for (unsigned count = 1; count <= last; count *= 2)
        tuple = append(behind(tuple, count), tuple);
      result.before.push_back(behind(tuple, 1));
      if (!higher.empty())
        total = shuffleTuple(program, tuple, distanceTo(builder.getInt32(last)));
    }
    for (auto [outer, before, through] : llvm::zip_equal(scan(totals, higher).before, result.before, result.through)) {
      before = append(outer, before);
      through = append(outer, through);
    }
    return result;
  }

  /// Lanes that hold copies each fetch what one other warp has, and scan that between them.
  Scanned scanWarpsInLanes(const Elements &elements, llvm::ArrayRef<unsigned> stretch, Bases steps) {
    LinearLayout gathered = elements.layout;
    // From a thread's number to the distance of the lane that stands for its warp.
    LinearLayout::Bases toOwn(gathered.threads().size(), 0);
    for (unsigned bit : stretch) {
      size_t idle = llvm::find(gathered.lanes, 0U) - gathered.lanes.begin();
      gathered.lanes[idle] = std::exchange(gathered.warps[bit], 0);
      toOwn[idle] = toOwn[gathered.lanes.size() + bit] = 1U << idle;
    }
    Value *distance = program.applyToThread(toOwn);
    Scanned result = scan(elements.moveTo(program, gathered), steps);
    for (auto [own, before, through] : llvm::zip_equal(elements.tuples, result.before, result.through)) {
      before.tuple = shuffleTuple(program, before.tuple, distance);
      if (before.exists)
        before.exists = shuffleTuple(program, before.exists, distance).front();
      through = append(before, own);
    }
    return result;
  }

  /// Every warp fetches what the others have, scans that in registers, and picks its own place.
  Scanned scanWarps(const Elements &elements, Bases steps) {
    llvm::SmallVector<unsigned> stretch = leadingPositions(steps, elements.layout.warps);
    if (stretch.size() > kWarpBitsInRegisters &&
        std::cmp_greater_equal(llvm::count(elements.layout.lanes, 0U), stretch.size()))
      return scanWarpsInLanes(elements, stretch, steps);
    LinearLayout gathered = elements.layout;
    for (unsigned &bit : stretch) {
      gathered.registers.push_back(std::exchange(gathered.warps[bit], 0));
      bit += gathered.lanes.size();
    }
    Elements everyWarp = elements.moveTo(program, gathered.canonical());
    Scanned all = scan(everyWarp, steps);

    BitSpan numbers(everyWarp.layout.registers);
    Scanned result;
    for (unsigned reg = 0; reg < elements.tuples.size(); ++reg) {
      llvm::SmallVector<Values> choices;
      for (unsigned place = reg; place < gathered.numRegisters(); place += elements.tuples.size()) {
        unsigned found = numbers.solve(gathered.elementOf(place)).value_or(0);
        const Partial &before = all.before[found];
        Values &choice = choices.emplace_back(before.tuple.empty() ? elements.tuples[reg] : before.tuple);
        choice.push_back(before.exists ? before.exists : builder.getInt1(!before.tuple.empty()));
      }
      Values own = llvm::map_to_vector(llvm::seq(choices.front().size()), [&](size_t field) {
        return selectByThread(
            program, llvm::map_to_vector(choices, [&](const Values &choice) { return choice[field]; }), stretch);
      });
      Value *exists = own.pop_back_val();
      result.before.push_back({own, exists});
      result.through.push_back(append(result.before.back(), elements.tuples[reg]));
    }
    return result;
  }

  Program &program;
  llvm::IRBuilderBase &builder;
  bool reverse;
};

} // namespace

llvm::LogicalResult lowerScan(Program &program, tt::ScanOp op) {
  Elements elements = Elements::of(program, op.getSrcs());
  IndexBits bits(tt::getShape(op.getSrcs().front().getType()));
  auto steps = llvm::map_to_vector(llvm::seq(bits.width(op.getAxis())),
                                   [&](unsigned bit) { return bits.step(op.getAxis(), bit); });
  Scanner scanner(program, op);
  elements.tuples = scanner.scan(elements, steps).through;
  elements.bindTo(program, op.getResults());
  return scanner.combiner.status();
}

} // namespace prong
