// What the registers of a tile have in common, noted on its op so that the lowering computes it once.
#pragma once

#include "sdk/codegen/simt/matrix/SharedFactors.h"

namespace prong {

/// Notes the bits of the index that a comparison or a division does not depend on, as `i < n` does not on the low four
/// where n is a multiple of 16; and those that move an access's address by a constant. Layouts are not assigned yet.
void markRegularity(tt::FuncOp kernel, const TileFacts &facts);

/// Notes on the ops that compute a factor in registers which two elements the instruction takes in one word.
void markPairs(const MatrixPlans &plans);

/// The bits of a register's number that do not change the result of `op`.
unsigned repeatingRegisters(mlir::Operation *op, const LinearLayout &layout);
/// The bit of a register's number that tells apart two elements that `op` had best compute together.
unsigned partnerRegister(mlir::Operation *op, const LinearLayout &layout);
/// For each bit of a register's number, the bytes that setting it adds to the address of `access`, where that is known.
llvm::SmallVector<std::optional<int64_t>> registerDistances(mlir::Operation *access, const LinearLayout &layout);

} // namespace prong
