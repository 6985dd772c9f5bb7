// Loads, stores and atomics. A masked access is one predicated instruction, so that a tile's accesses stay in one basic
// block and are all in flight together.
#include "plugins/nvidia/InlinePtx.h"
#include "plugins/nvidia/NvidiaMachine.h"
#include "sdk/codegen/simt/Words.h"

namespace prong::nvidia {

using llvm::Value;

/// PTX takes one of volatile, a cache operator and an eviction priority.
static std::string modifiersOf(const GlobalAccess &access, llvm::ArrayRef<tt::CacheModifier> valid) {
  if (access.isVolatile)
    return ".volatile.global";
  if (llvm::is_contained(valid, access.cache))
    return ".global." + tt::stringifyCacheModifier(access.cache).str();
  if (access.eviction != tt::EvictionPolicy::NORMAL)
    return ".global.L1::" + tt::stringifyEvictionPolicy(access.eviction).str();
  return ".global";
}

static std::string vectorSuffix(size_t count) { return count > 1 ? ".v" + std::to_string(count) : ""; }

static std::string typeSuffix(const Values &words, llvm::Type *type) {
  return vectorSuffix(words.size()) + ".b" + std::to_string(type->getScalarSizeInBits());
}

/// PTX has no register narrower than 16 bits.
static Values toRegisters(llvm::IRBuilderBase &builder, Value *value) {
  return splitVector(builder,
                     value->getType()->isIntegerTy(8) ? builder.CreateZExt(value, builder.getInt16Ty()) : value);
}

Value *NvidiaMachine::load(Builder &builder, const GlobalAccess &access, Value *other) const {
  using enum tt::CacheModifier;
  std::string modifiers = modifiersOf(access, {CA, CG, CS, CV});
  if (!access.predicate && modifiers == ".global") {
    Value *loaded = Machine::load(builder, access, other);
    // Or LLVM would sink the load past any branch before its first use, and start it only then.
    InlinePtx(builder).emit("", InlinePtx::Effects::Memory);
    return loaded;
  }
  InlinePtx ptx(builder);
  Values words = toRegisters(builder, other);
  std::string results = ptx.updated(words), guard = ptx.guard(access.predicate), address = ptx.address(access.pointer);
  words = ptx.emit(guard + "ld" + modifiers + typeSuffix(words, access.type) + " " + results + ", " + address + ";",
                   InlinePtx::Effects::Memory);
  return builder.CreateTrunc(joinVector(builder, words), access.type);
}

void NvidiaMachine::store(Builder &builder, const GlobalAccess &access, Value *value) const {
  using enum tt::CacheModifier;
  std::string modifiers = modifiersOf(access, {WB, CG, CS, WT});
  if (!access.predicate && modifiers == ".global")
    return Machine::store(builder, access, value);
  InlinePtx ptx(builder);
  Values words = toRegisters(builder, value);
  std::string guard = ptx.guard(access.predicate), address = ptx.address(access.pointer), sources = ptx.inputs(words);
  ptx.emit(guard + "st" + modifiers + typeSuffix(words, access.type) + " " + address + ", " + sources + ";",
           InlinePtx::Effects::Memory);
}

void NvidiaMachine::prefetch(Builder &builder, const GlobalAccess &access) const {
  InlinePtx ptx(builder);
  std::string guard = ptx.guard(access.predicate), address = ptx.address(access.pointer);
  ptx.emit(guard + "prefetch.global.L2 " + address + ";", InlinePtx::Effects::Memory);
}

void NvidiaMachine::copyAsync(Builder &builder, Value *destination, const GlobalAccess &source) const {
  unsigned bytes = source.type->getPrimitiveSizeInBits() / 8;
  InlinePtx ptx(builder);
  std::string to = ptx.address(destination), from = ptx.address(source.pointer), ignoreSource;
  if (source.predicate)
    ignoreSource = ", " + ptx.input(builder.CreateNot(source.predicate));
  // Only the widest copy can bypass the first-level cache.
  const char *cache = bytes == 16 && source.cache != tt::CacheModifier::CA ? "cg" : "ca";
  ptx.emit(llvm::formatv("cp.async.{0}.shared.global {1}, {2}, {3}{4};", cache, to, from, bytes, ignoreSource),
           InlinePtx::Effects::Memory);
}

void NvidiaMachine::commitCopies(Builder &builder) const {
  InlinePtx(builder).emit("cp.async.commit_group;", InlinePtx::Effects::Memory);
}

void NvidiaMachine::waitForCopies(Builder &builder, unsigned pending) const {
  InlinePtx(builder).emit("cp.async.wait_group " + llvm::Twine(pending) + ";", InlinePtx::Effects::Memory);
}

llvm::StringRef NvidiaMachine::scopeName(tt::MemSyncScope scope) const {
  return scope == tt::MemSyncScope::CTA ? "block" : scope == tt::MemSyncScope::GPU ? "device" : "";
}

unsigned NvidiaMachine::atomicVectorLimit(tt::AtomicRMWOp op) const {
  mlir::Type type = mlir::getElementTypeOrSelf(op.getType());
  if (op.getAtomicRmwOp() != tt::RMWOp::FADD || type.isF64())
    return 1;
  if (architecture.capability >= 90)
    return type.isF32() ? 4 : 8;
  return type.isF16() ? 2 : 1;
}

Value *NvidiaMachine::atomicUpdate(Builder &builder, tt::AtomicRMWOp op, Value *pointer, Value *value) const {
  if (!value->getType()->isVectorTy())
    return Machine::atomicUpdate(builder, op, pointer, value);
  llvm::Type *element = value->getType()->getScalarType();
  Values elements = splitVector(builder, value);
  Values words = element->isFloatTy() ? elements : toWords(builder, elements);
  std::string type = element->isFloatTy() ? ".f32" : element->isHalfTy() ? ".f16x2" : ".bf16x2";
  std::string operation = ".relaxed." + tt::stringifyMemSyncScope(op.getScope()).str() + ".global.add" +
                          (element->isFloatTy() ? "" : ".noftz") + vectorSuffix(words.size()) + type;

  InlinePtx ptx(builder);
  llvm::Type *word = words.front()->getType();
  std::string results = words.size() > 1 ? ptx.results(word, words.size()) : ptx.result(word),
              address = ptx.address(pointer);
  std::string sources = words.size() > 1 ? ptx.inputs(words) : ptx.input(words.front());
  words =
      ptx.emit("atom" + operation + " " + results + ", " + address + ", " + sources + ";", InlinePtx::Effects::Memory);
  return joinVector(builder, element->isFloatTy() ? words : fromWords(builder, words, element));
}

Value *NvidiaMachine::orderedUpdate(Builder &builder, tt::AtomicRMWOp op, Value *pointer, Value *value) const {
  // In the order of tt::RMWOp, which starts at 1.
  constexpr std::array kOperations{"and.b", "or.b",  "xor.b", "add.u", "add.f",
                                   "max.s", "min.s", "max.u", "min.u", "exch.b"};
  InlinePtx ptx(builder);
  std::string result = ptx.result(value->getType()), address = ptx.address(pointer), source = ptx.input(value);
  return ptx
      .emit(llvm::formatv("atom.global.{0}.{1}.{2}{3} {4}, {5}, {6};", tt::stringifyMemSyncScope(op.getScope()),
                          tt::stringifyMemSemantic(op.getSem()),
                          kOperations[llvm::to_underlying(op.getAtomicRmwOp()) - 1],
                          value->getType()->getScalarSizeInBits(), result, address, source),
            InlinePtx::Effects::Memory)
      .front();
}

} // namespace prong::nvidia
