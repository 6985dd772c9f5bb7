// Blocks, warps and lanes.
#include "plugins/nvidia/NvidiaMachine.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

namespace prong::nvidia {

namespace Intrinsic = llvm::Intrinsic;

constexpr uint32_t kAllLanes = ~0U;

MachineLimits NvidiaMachine::limits() const {
  return {.warpSize = kWarpSize,
          .threadsPerBlock = 1024,
          .sharedBytes = architecture.sharedBytes,
          .convertsIntegersSlowly = true,
          .reservedSharedBytes = 1024};
}

void NvidiaMachine::markKernel(llvm::Function &function, unsigned threads) const {
  function.setCallingConv(llvm::CallingConv::PTX_Kernel);
  function.setConvergent();
  function.addFnAttr("nvvm.reqntid", std::to_string(threads));
}

llvm::Value *NvidiaMachine::threadId(Builder &builder) const {
  return builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
}

llvm::Value *NvidiaMachine::blockId(Builder &builder, unsigned axis) const {
  constexpr std::array kRegisters{Intrinsic::nvvm_read_ptx_sreg_ctaid_x, Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                  Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
  return builder.CreateIntrinsic(kRegisters[axis], {});
}

llvm::Value *NvidiaMachine::sameInWarp(Builder &builder, llvm::Value *value) const {
  if (value->getType()->isPointerTy())
    return value;
  return builder.CreateIntrinsic(
      Intrinsic::nvvm_shfl_sync_idx_i32,
      {builder.getInt32(kAllLanes), value, builder.getInt32(0), builder.getInt32(kWarpSize - 1)});
}

llvm::Value *NvidiaMachine::shuffle(Builder &builder, llvm::Value *word, llvm::Value *distance) const {
  return builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_bfly_i32,
                                 {builder.getInt32(kAllLanes), word, distance, builder.getInt32(kWarpSize - 1)});
}

void NvidiaMachine::blockBarrier(Builder &builder) const {
  builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
}

void NvidiaMachine::warpBarrier(Builder &builder) const {
  builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {builder.getInt32(kAllLanes)});
}

} // namespace prong::nvidia
