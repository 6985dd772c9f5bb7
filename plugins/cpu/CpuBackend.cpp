#include "plugins/cpu/CpuBackend.h"

#include "core/ir/PortableMath.h"
#include "plugins/cpu/ByteShuffles.h"
#include "plugins/cpu/Processor.h"
#include "sdk/codegen/objects/CompileToObject.h"
#include "sdk/codegen/scalar/Calls.h"
#include "sdk/codegen/scalar/Lanes.h"

#include <ctime>
#include <ratio>

namespace prong::cpu {
namespace {

llvm::Value *readClock(llvm::IRBuilderBase &builder) {
  llvm::Type *time = llvm::StructType::get(builder.getInt64Ty(), builder.getInt64Ty());
  llvm::Value *slot = allocateOnStack(builder, time);
  callExternal(builder, "clock_gettime", builder.getInt32Ty(), {builder.getInt32(CLOCK_MONOTONIC), slot});
  llvm::Value *parts = builder.CreateLoad(time, slot);
  return builder.CreateAdd(builder.CreateMul(builder.CreateExtractValue(parts, 0), builder.getInt64(std::nano::den)),
                           builder.CreateExtractValue(parts, 1));
}

class CpuScalarTarget : public ScalarTarget {
public:
  /// Neither instruction set divides vectors of integers, or scalars quickly. A floating-point product with the
  /// divisor's reciprocal, which a loop often computes only once, has bits to spare. Made a little too large, it
  /// truncates exactly.
  llvm::Value *emitQuotient(llvm::IRBuilderBase &builder, llvm::Value *dividend, llvm::Value *divisor,
                            bool isSigned) const override {
    llvm::Type *type = dividend->getType();
    unsigned bits = type->getScalarSizeInBits();
    if (bits > 32)
      return nullptr;
    llvm::Type *real = shapedLike(bits > 16 ? builder.getDoubleTy() : builder.getFloatTy(), dividend);
    auto toReal = isSigned ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
    auto toInteger = isSigned ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI;
    llvm::Value *reciprocal = builder.CreateFDiv(llvm::ConstantFP::get(real, 1 + (bits > 16 ? 0x1p-50 : 0x1p-21)),
                                                 builder.CreateCast(toReal, divisor, real));
    return builder.CreateCast(toInteger, builder.CreateFMul(builder.CreateCast(toReal, dividend, real), reciprocal),
                              type);
  }

  /// The prefetch takes an address as an i64, and gives zero.
  llvm::Value *emitExtern(llvm::IRBuilderBase &builder, llvm::StringRef symbol, llvm::ArrayRef<llvm::Value *> args,
                          llvm::Type *resultType) const override {
    if (symbol == kClockSymbol)
      return readClock(builder);
    if (symbol != "__builtin_prefetch" || args.size() != 1 || !args[0]->getType()->isIntOrIntVectorTy())
      return nullptr;
    return mapLanes(builder, args, [&](llvm::ArrayRef<llvm::Value *> address) {
      // To read, into every level of the cache, as data.
      builder.CreateIntrinsic(llvm::Intrinsic::prefetch, builder.getPtrTy(),
                              {builder.CreateIntToPtr(address[0], builder.getPtrTy()), builder.getInt32(0),
                               builder.getInt32(3), builder.getInt32(1)});
      return llvm::Constant::getNullValue(resultType->getScalarType());
    });
  }
};

/// Whether `kernel` has a loop that may spin on what another program writes.
bool mayWait(tt::FuncOp kernel) {
  auto findPoll = [](mlir::Operation *op) {
    bool waits = llvm::isa<tt::AtomicPollOp>(op) || (loops::isAtomic(op) && op->getParentOfType<mlir::scf::WhileOp>());
    return waits ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return kernel.walk(findPoll).wasInterrupted();
}

} // namespace

sdk::Description CpuBackend::describe(const sdk::Target &target) const {
  sdk::Description description = loops::describeObjects(Processor(target).getTarget(), kObjectSection);
  description.options.push_back({"launch_cooperative_grid", false, "Run all programs at once, or refuse the launch"});
  return description;
}

sdk::Artifact CpuBackend::compile(const sdk::CompileRequest &request) const {
  Processor processor(request.target);
  Compilation job(request);
  bool waits = mayWait(job.getKernel());
  auto finish = [&](llvm::Module &module) {
    if (processor.has("avx512bw"))
      shuffleBytesAsWords(module);
  };
  sdk::Artifact artifact = loops::compileToObject(job, request, kObjectSection, processor.getSpec(),
                                                  processor.vectorMachine(), CpuScalarTarget(), finish);
  artifact.plan.cooperative = request.options.get<bool>("launch_cooperative_grid");
  artifact.metadata[kMayWait] = artifact.plan.cooperative || waits;
  return artifact;
}

} // namespace prong::cpu
