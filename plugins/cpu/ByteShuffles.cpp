#include "plugins/cpu/ByteShuffles.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace prong::cpu {
namespace {

constexpr size_t kRegisterBytes = 64, kPartBytes = 16;

bool movesBytesBetweenParts(const ShuffleVectorInst &shuffle) {
  auto *source = cast<FixedVectorType>(shuffle.getOperand(0)->getType());
  ArrayRef<int> mask = shuffle.getShuffleMask();
  size_t lanes = source->getNumElements();
  SmallVector<int> asWords;
  if (!source->getElementType()->isIntegerTy(8) || std::max(lanes, mask.size()) < kRegisterBytes || lanes % 2 != 0 ||
      mask.size() % 2 != 0 || getSplatIndex(mask) >= 0 || widenShuffleMaskElts(2, mask, asWords))
    return false;
  return any_of(enumerate(mask), [&](auto pick) {
    return pick.value() >= 0 && pick.value() % lanes / kPartBytes != pick.index() / kPartBytes;
  });
}

Value *emitAsWords(ShuffleVectorInst &shuffle) {
  IRBuilder<> builder(&shuffle);
  ArrayRef<int> mask = shuffle.getShuffleMask();
  // An undefined byte must not spoil its neighbour.
  auto wordsOf = [&](Value *bytes) {
    unsigned lanes = cast<FixedVectorType>(bytes->getType())->getNumElements();
    return builder.CreateBitCast(builder.CreateFreeze(bytes), FixedVectorType::get(builder.getInt16Ty(), lanes / 2));
  };
  Value *first = wordsOf(shuffle.getOperand(0)), *second = wordsOf(shuffle.getOperand(1));
  auto bring = [&](int half) {
    SmallVector<int> words;
    SmallVector<uint16_t> distances;
    for (size_t lane = half; lane < mask.size(); lane += 2) {
      int byte = std::max(mask[lane], 0);
      words.push_back(byte / 2);
      distances.push_back(byte % 2 == half ? 0 : 8);
    }
    Value *moved = builder.CreateBinOp(half ? Instruction::Shl : Instruction::LShr,
                                       builder.CreateShuffleVector(first, second, words),
                                       ConstantDataVector::get(builder.getContext(), distances));
    return builder.CreateAnd(moved, half ? 0xff00 : 0xff);
  };
  Value *even = bring(0);
  return builder.CreateBitCast(builder.CreateOr(even, bring(1)), shuffle.getType());
}

} // namespace

void shuffleBytesAsWords(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction); shuffle && movesBytesBetweenParts(*shuffle)) {
        shuffle->replaceAllUsesWith(emitAsWords(*shuffle));
        shuffle->eraseFromParent();
      }
}

} // namespace prong::cpu
