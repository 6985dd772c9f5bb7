#include "sdk/codegen/simt/Accesses.h"

#include "sdk/codegen/simt/Addresses.h"
#include "sdk/codegen/simt/Exchange.h"
#include "sdk/codegen/simt/GeneralAccesses.h"
#include "sdk/codegen/simt/SharedTile.h"
#include "sdk/codegen/simt/Words.h"
#include "sdk/codegen/simt/rewrite/CacheWarming.h"

namespace prong {
namespace {

using llvm::Value;

/// A thread's part of a load or store, as one wide access for each run whose mask is true throughout. A run that the
/// mask cuts through is left to a branch that few threads take, which goes element by element.
class RunAccesses {
public:
  /// Threads with any of `idleBits` set do nothing.
  RunAccesses(Program &program, mlir::Operation *op, mlir::Value mask, GlobalAccess options, unsigned idleBits,
              unsigned longestRun = kWidestAccessBytes)
      : program(program), builder(program.builder), width(VectorWidth::of(op).limitedTo(longestRun)),
        runs(width.runs(op->getOperand(0).getType(), program.layoutOf(op->getOperand(0)))),
        elementType(program.scalars.storageType(tt::getLoadedType(op->getOperand(0).getType()))),
        addresses(program, op), options(options),
        active(program.both(program.hasNoneOf(idleBits), program.iterationExists)) {
    if (mask)
      masks = program.registersOf(mask);
    for (unsigned run = 0; run < runs.size(); ++run)
      wholeMasks.push_back(mask ? builder.CreateAnd(distinctMasks(run)) : nullptr);
  }

  GlobalAccess whole(unsigned run) const { return access(run, 0, runs.length(), wholeMasks[run]); }

  /// Whether the mask cuts through any run of this thread, or null if it never can.
  Value *anyCut() const {
    if (masks.empty() || width.sameMask >= runs.length())
      return nullptr;
    return builder.CreateOr(llvm::map_to_vector(llvm::seq(runs.size()), [&](unsigned run) {
      return builder.CreateXor(builder.CreateOr(distinctMasks(run)), wholeMasks[run]);
    }));
  }

  GlobalAccess single(unsigned run, unsigned position) const {
    return access(run, position, 1,
                  builder.CreateAnd(masks[runs.at(run, position)], builder.CreateNot(wholeMasks[run])));
  }

  Value *pack(llvm::ArrayRef<Value *> elements) const { return joinVector(builder, toWords(builder, elements)); }
  Values unpack(Value *packed) const { return fromWords(builder, splitVector(builder, packed), elementType); }

  Program &program;
  llvm::IRBuilderBase &builder;

  const VectorWidth width;
  const Runs runs;
  llvm::Type *const elementType;

private:
  Values distinctMasks(unsigned run) const {
    if (width.keepsStart)
      return {masks[runs.at(run, 0)], masks[runs.at(run, runs.length() - 1)]};
    Values distinct;
    for (unsigned position = 0; position < runs.length(); position += width.sameMask)
      distinct.push_back(masks[runs.at(run, position)]);
    return distinct;
  }

  GlobalAccess access(unsigned run, unsigned position, unsigned count, Value *mask) const {
    GlobalAccess result = options;
    addresses.place(result, runs.at(run), position * bytesOf(elementType));
    result.type = wordsType(elementType, count);
    result.predicate = program.both(mask, active);
    return result;
  }

  mutable Addresses addresses;
  GlobalAccess options;
  Value *active;
  Values masks, wholeMasks;
};

Values storedRegisters(Program &program, mlir::Value tile) {
  return llvm::map_to_vector(program.registersOf(tile),
                             [&](Value *element) { return program.scalars.toStorage(element); });
}

GlobalAccess optionsOf(tt::LoadOp op) {
  return {.cache = op.getCache(), .eviction = op.getEvict(), .isVolatile = op.getIsVolatile()};
}

/// Runs `wide`, or `general` where `op` has a guard that does not hold.
Values guarded(Program &program, mlir::Operation *op, llvm::function_ref<Values()> wide,
               llvm::function_ref<Values()> general) {
  mlir::Value guard = program.plan.guards.lookup(op);
  return guard ? *emitIf(program.builder, program.registersOf(guard).front(), wide, general) : wide();
}

/// The packed elements of each run.
Values loadRuns(Program &program, tt::LoadOp op, const RunAccesses &accesses) {
  const Runs &runs = accesses.runs;
  std::map<Values, Value *> loaded; // registers with one pointer share a load
  auto load = [&](const GlobalAccess &access, llvm::ArrayRef<Value *> other) {
    Values key{access.pointer, access.threadOffset, access.uniformOffset,
               program.builder.getInt32(access.constantOffset), access.predicate};
    llvm::append_range(key, other);
    Value *&words = loaded[key];
    return words ? words : words = program.machine.load(program.builder, access, accesses.pack(other));
  };

  Values registers =
      op.getOther() ? storedRegisters(program, op.getOther())
                    : Values(program.layoutOf(op).numRegisters(), llvm::Constant::getNullValue(accesses.elementType));
  Values packed = llvm::map_to_vector(llvm::seq(runs.size()), [&](unsigned run) {
    return load(accesses.whole(run), runs.gather<Value *>(registers, run));
  });
  if (Value *cut = accesses.anyCut()) {
    auto finishRuns = [&] {
      return llvm::map_to_vector(llvm::seq(runs.size()), [&](unsigned run) {
        Values elements = accesses.unpack(packed[run]);
        for (auto [position, element] : llvm::enumerate(elements))
          element = accesses.unpack(load(accesses.single(run, position), element)).front();
        return accesses.pack(elements);
      });
    };
    packed = *emitIf(program.builder, cut, finishRuns, [&] { return packed; });
  }
  return packed;
}

void storeRuns(Program &program, tt::StoreOp op) {
  RunAccesses accesses(program, op, op.getMask(), {.cache = op.getCache(), .eviction = op.getEvict()},
                       program.layoutOf(op.getPtr()).copyBits());
  const Runs &runs = accesses.runs;
  Values registers = storedRegisters(program, op.getValue());
  for (unsigned run = 0; run < runs.size(); ++run)
    program.machine.store(program.builder, accesses.whole(run), accesses.pack(runs.gather<Value *>(registers, run)));
  if (Value *cut = accesses.anyCut()) {
    program.when(cut, [&] {
      for (unsigned run = 0; run < runs.size(); ++run)
        for (unsigned position = 0; position < runs.length(); ++position)
          program.machine.store(program.builder, accesses.single(run, position),
                                accesses.pack(registers[runs.at(run, position)]));
    });
  }
}

} // namespace

Values loadRegisters(Program &program, tt::LoadOp op) {
  LinearLayout layout = program.layoutOf(op);
  // Memory that others may be changing is read once, so that the threads agree on what it held.
  unsigned idleBits = op.getIsVolatile() ? layout.copyBits() : 0;
  program.barriers.before(MemoryAccess::globalRead());
  RunAccesses accesses(program, op, op.getMask(), optionsOf(op), idleBits);
  const Runs &runs = accesses.runs;
  Values packed = guarded(
      program, op, [&] { return loadRuns(program, op, accesses); },
      [&] {
        Values elements = loadOneByOne(program, op);
        return llvm::map_to_vector(llvm::seq(runs.size()),
                                   [&](unsigned run) { return accesses.pack(runs.gather<Value *>(elements, run)); });
      });

  Values registers(layout.numRegisters());
  for (unsigned run = 0; run < runs.size(); ++run)
    runs.scatter<Value *>(accesses.unpack(packed[run]), registers, run);
  for (Value *&element : registers)
    element = program.scalars.fromStorage(element, op.getType());
  return spreadFromPrimary(program, {registers, layout}, idleBits);
}

/// Nothing for a load that the machine cannot copy, or that would crowd out what else needs shared memory.
static Values loadThroughShared(Program &program, tt::LoadOp op) {
  auto type = mlir::dyn_cast<mlir::RankedTensorType>(op.getType());
  if (!type || op.getIsVolatile() || program.iterationExists)
    return {};
  LinearLayout layout = program.layoutOf(op);
  SharedLayout shared = SharedLayout::following(layout, VectorWidth::of(op).runBits(type));
  uint64_t bytes = ScalarEmitter::storageBytes(type);
  if (!program.machine.canCopyAsync(copyLength(op, shared) * bytes) ||
      bytes * type.getNumElements() * program.geometry.programsPerBlock > program.machine.limits().sharedBytes / 4)
    return {};

  SharedBuffer buffer = program.allocate(bytes * type.getNumElements());
  program.barriers.before({MemoryAccess::globalRead(), buffer.write()});
  copyToShared(program, op, program.addressOf(buffer), shared);
  program.machine.commitCopies(program.builder);
  program.machine.waitForCopies(program.builder, 0);
  program.barriers.before(buffer.read());
  Values registers =
      readShared(program, program.addressOf(buffer), shared.place(layout), program.scalars.elementType(type));
  program.release(buffer);
  if (op.getOther())
    for (auto [element, mask, other] :
         llvm::zip_equal(registers, program.registersOf(op.getMask()), program.registersOf(op.getOther())))
      element = program.builder.CreateSelect(mask, element, other);
  return registers;
}

static void prefetch(Program &program, tt::LoadOp op) {
  RunAccesses accesses(program, op, op.getMask(), {}, program.layoutOf(op).copyBits());
  for (unsigned run = 0; run < accesses.runs.size(); ++run)
    program.machine.prefetch(program.builder, accesses.whole(run));
}

void lowerLoad(Program &program, tt::LoadOp op) {
  if (onlyWarmsCache(op))
    return prefetch(program, op);
  Values registers = op->hasAttr("tt.through_shared_memory") ? loadThroughShared(program, op) : Values();
  program.bind(op, registers.empty() ? loadRegisters(program, op) : registers);
}

void lowerStore(Program &program, tt::StoreOp op) {
  program.barriers.before(MemoryAccess::globalWrite());
  guarded(
      program, op, [&] { return storeRuns(program, op), Values(); },
      [&] { return storeOneByOne(program, op), Values(); });
}

void copyToShared(Program &program, tt::LoadOp op, Value *base, const SharedLayout &shared) {
  LinearLayout offsets = shared.place(program.layoutOf(op));
  auto copyRuns = [&] {
    RunAccesses accesses(program, op, op.getMask(), optionsOf(op), 0, copyLength(op, shared));
    Values addresses =
        program.indices(offsets.map([&](BitVector32 offset) { return offset * bytesOf(accesses.elementType); }));
    for (unsigned run = 0; run < accesses.runs.size(); ++run)
      program.machine.copyAsync(program.builder, program.builder.CreatePtrAdd(base, addresses[accesses.runs.at(run)]),
                                accesses.whole(run));
    return Values();
  };
  program.when(program.hasNoneOf(offsets.copyBits()), [&] {
    guarded(program, op, copyRuns, [&] { return copyOneByOne(program, op, base, shared), Values(); });
  });
}

} // namespace prong
