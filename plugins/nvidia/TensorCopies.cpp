// Hopper's copy engine, TMA, whose signals are mbarriers.
#include "plugins/nvidia/InlinePtx.h"
#include "plugins/nvidia/NvidiaMachine.h"
#include "prong/sdk/EvaluatePlan.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

namespace prong::nvidia {
namespace {

using llvm::Value;
constexpr InlinePtx::Effects kMemory = InlinePtx::Effects::Memory;

class Tma final : public CopyEngine {
public:
  void markTensorMap(llvm::Argument &parameter) const override {
    llvm::AttrBuilder attributes(parameter.getContext());
    attributes.addByValAttr(
        llvm::ArrayType::get(llvm::Type::getInt8Ty(parameter.getContext()), sizeof(sdk::EncodedTensorMap)));
    parameter.addAttrs(attributes.addAlignmentAttr(64).addAttribute("nvvm.grid_constant"));
  }

  void publish(Builder &builder) const override { InlinePtx(builder).emit("fence.proxy.async;", kMemory); }

  void makeSignal(Builder &builder, Value *signal, unsigned arrivals) const override {
    InlinePtx ptx(builder);
    ptx.emit(llvm::formatv("mbarrier.init.shared::cta.b64 {0}, {1};", ptx.address(signal), arrivals), kMemory);
  }

  void dropSignal(Builder &builder, Value *signal) const override {
    InlinePtx ptx(builder);
    ptx.emit("mbarrier.inval.shared::cta.b64 " + ptx.address(signal) + ";", kMemory);
  }

  void arrive(Builder &builder, Value *signal, Value *predicate, unsigned bytes) const override {
    InlinePtx ptx(builder);
    std::string guard = ptx.guard(predicate), address = ptx.address(signal);
    ptx.emit(guard + "mbarrier.arrive" + (bytes ? ".expect_tx" : "") + ".shared::cta.b64 _, " + address +
                 (bytes ? ", " + std::to_string(bytes) : "") + ";",
             kMemory);
  }

  void wait(Builder &builder, Value *signal, Value *isOdd) const override {
    InlinePtx ptx(builder);
    std::string address = ptx.address(signal), parity = ptx.input(isOdd);
    // Only here can the branch be called uniform, which lets ptxas keep a loop's scalars in uniform registers.
    ptx.emit("{\n.reg .pred ended;\nagain: mbarrier.try_wait.parity.shared::cta.b64 ended, " + address + ", " + parity +
                 ";\n@!ended bra.uni again;\n}",
             InlinePtx::Effects::Collective);
  }

  Value *blockCount(Builder &builder) const override {
    return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {});
  }

  void groupBarrier(Builder &builder, Value *group, unsigned threads) const override {
    InlinePtx ptx(builder);
    // Number 0 is the whole block's.
    ptx.emit(llvm::formatv("bar.sync {0}, {1};", ptx.input(builder.CreateAdd(group, builder.getInt32(1))), threads),
             InlinePtx::Effects::Collective);
  }

  void resizeRegisters(Builder &builder, unsigned count, bool grows) const override {
    InlinePtx(builder).emit(llvm::formatv("setmaxnreg.{0}.sync.aligned.u32 {1};", grows ? "inc" : "dec", count),
                            InlinePtx::Effects::Collective);
  }

  void copyPiece(Builder &builder, Value *destination, Value *source, Value *count) const override {
    InlinePtx ptx(builder);
    std::string to = ptx.address(destination), from = ptx.address(source);
    ptx.emit(llvm::formatv("cp.async.cg.shared.global {0}, {1}, 16, {2};", to, from, ptx.input(count)), kMemory);
  }

  Value *electLane(Builder &builder) const override {
    return builder.CreateExtractValue(
        builder.CreateIntrinsic(llvm::Intrinsic::nvvm_elect_sync, {builder.getInt32(~0U)}), 1);
  }

  void copy(Builder &builder, Value *destination, Value *map, llvm::ArrayRef<Value *> coordinates, Value *signal,
            Value *predicate) const override {
    InlinePtx ptx(builder);
    std::string guard = ptx.guard(predicate), to = ptx.address(destination), from = ptx.input(map),
                at = ptx.inputs(coordinates);
    ptx.emit(
        guard +
            llvm::formatv(
                "cp.async.bulk.tensor.{0}d.shared::cluster.global.mbarrier::complete_tx::bytes {1}, [{2}, {3}], {4};",
                coordinates.size(), to, from, at, ptx.address(signal)),
        kMemory);
  }
};

} // namespace

const CopyEngine *NvidiaMachine::copyEngine() const {
  static const Tma tma;
  return architecture.hasWarpgroupMma() ? &tma : nullptr;
}

} // namespace prong::nvidia
