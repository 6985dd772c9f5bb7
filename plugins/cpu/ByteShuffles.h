// LLVM 22 can go round for ever when it lowers an AVX-512 shuffle that moves single bytes between 128-bit parts.
// Whether it does depends on the other shuffles nearby, so it is given none.
#pragma once

#include "llvm/IR/Module.h"

namespace prong::cpu {

/// Turns each such shuffle into two of 16-bit words, which bring the even and the odd bytes of the result, and shifts.
void shuffleBytesAsWords(llvm::Module &module);

} // namespace prong::cpu
