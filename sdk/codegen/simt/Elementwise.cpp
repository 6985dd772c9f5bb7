#include "sdk/codegen/simt/Elementwise.h"

#include "core/ir/PortableMath.h"
#include "sdk/codegen/driver/Diagnostics.h"
#include "sdk/codegen/simt/Exchange.h"
#include "sdk/codegen/simt/Regularity.h"
#include "sdk/codegen/simt/Words.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/Regex.h"

namespace prong {

using llvm::Value;

static bool worksOnPairs(mlir::Operation *op) {
  using namespace mlir::arith;
  if (mlir::isa<tt::FpToFpOp>(op))
    return true;
  unsigned bits = tt::getElementBitWidth(op->getResult(0).getType());
  // Not additions: ptxas 12.8 loses the constant of a packed one whose other half is unused.
  if (mlir::isa<TruncIOp, ExtUIOp, AndIOp, XOrIOp, tt::BitcastOp>(op))
    return bits == 16 && llvm::is_contained({8U, 16U, 32U}, tt::getElementBitWidth(op->getOperand(0).getType()));
  return mlir::isa<TruncFOp, AddFOp, SubFOp, MulFOp, mlir::math::FmaOp>(op) && bits < 32;
}

static llvm::FailureOr<Values> computeRegisters(Program &program, mlir::Operation *op) {
  llvm::IRBuilderBase &builder = program.builder;
  LinearLayout layout = program.layoutOf(op->getResult(0));
  unsigned count = layout.numRegisters(), repeats = repeatingRegisters(op, layout);
  unsigned partner = count > 1 && worksOnPairs(op) ? partnerRegister(op, layout) : 0, width = partner ? 2 : 1;
  bool isPure = mlir::isMemoryEffectFree(op);
  auto sources = llvm::map_to_vector(op->getOperands(),
                                     [&](mlir::Value operand) { return llvm::ArrayRef(program.registersOf(operand)); });

  std::map<Values, unsigned> computed;
  Values result(count);
  for (unsigned reg = 0; reg < count; ++reg) {
    if (reg & partner)
      continue;
    Values key;
    for (llvm::ArrayRef<Value *> source : sources)
      for (unsigned lane = 0; lane < width; ++lane)
        key.push_back(source[(reg + lane * partner) & ~repeats]);
    if (auto [first, isNew] = computed.try_emplace(key, reg); isPure && !isNew) {
      result[reg] = result[first->second];
      result[reg + partner] = result[first->second + partner];
      continue;
    }
    Values operands = llvm::map_to_vector(llvm::seq(sources.size()), [&](size_t operand) {
      return joinVector(builder, llvm::ArrayRef(key).slice(operand * width, width));
    });
    llvm::FailureOr<Value *> value = program.scalars.emit(op, operands);
    if (llvm::failed(value))
      return llvm::failure();
    Values elements = splitVector(builder, *value);
    result[reg] = elements.front();
    result[reg + partner] = elements.back();
  }
  if (auto call = mlir::dyn_cast<tt::ExternElementwiseOp>(op); call && call.getSymbol() == kClockSymbol)
    return spreadFromPrimary(program, {result, layout}, layout.copyBits());
  return result;
}

llvm::LogicalResult lowerElementwise(Program &program, mlir::Operation *op) {
  auto compute = [&] { return computeRegisters(program, op); };
  auto skip = [&] { return program.registersOf(op->getOperand(1)); };
  mlir::Value guard = program.plan.guards.lookup(op);
  llvm::FailureOr<Values> result =
      guard ? emitIf(program.builder, program.registersOf(guard).front(), skip, compute) : compute();
  if (llvm::succeeded(result))
    program.bind(op->getResult(0), *result);
  return result;
}

void lowerDenseConstant(Program &program, mlir::arith::ConstantOp op) {
  auto *table =
      llvm::ConstantVector::get(program.scalars.constants(mlir::cast<mlir::DenseElementsAttr>(op.getValue())));
  program.bind(op, llvm::map_to_vector(program.indices(program.layoutOf(op)), [&](Value *index) {
                 return program.builder.CreateExtractElement(table, index);
               }));
}

/// The assembly gets elements narrower than a word packed into words, and any other element as it is.
static unsigned elementsPerOperand(llvm::Type *element, unsigned pack) {
  return std::clamp(4 / bytesOf(element), 1U, pack);
}

static llvm::Type *operandType(llvm::Type *element, unsigned pack) {
  unsigned together = elementsPerOperand(element, pack);
  return together > 1 ? wordsType(element, together) : element;
}

/// The name of the first instruction, or nothing. Comments, directives, labels and a predicate may come before it.
static llvm::StringRef firstInstruction(llvm::StringRef assembly) {
  static const llvm::Regex pattern(
      R"(^([[:space:]{]|(//|;|#)[^)"
      "\n]*\n"
      R"(|\.[^;]*;|@[^[:space:]]+[[:space:]]|[[:alnum:]_$]+:)*([[:alpha:]][[:alnum:]_.]*)([[:space:];]|$))");
  llvm::SmallVector<llvm::StringRef> groups;
  return pattern.match(assembly, &groups) ? groups[3] : "";
}

llvm::LogicalResult lowerInlineAssembly(Program &program, tt::ElementwiseInlineAsmOp op) {
  llvm::IRBuilderBase &builder = program.builder;
  unsigned pack = op.getPackedElement();
  auto typesOf = [&](mlir::TypeRange values) {
    llvm::SmallVector<llvm::Type *> types;
    for (mlir::Type type : values) {
      llvm::Type *element = program.scalars.elementType(type);
      types.append(pack / elementsPerOperand(element, pack), operandType(element, pack));
    }
    return types;
  };
  llvm::SmallVector<llvm::Type *> outputs = typesOf(op.getResultTypes());
  llvm::Type *returned = outputs.empty()      ? builder.getVoidTy()
                         : outputs.size() > 1 ? llvm::StructType::get(builder.getContext(), outputs)
                                              : outputs.front();
  auto *signature = llvm::FunctionType::get(returned, typesOf(op.getArgs().getTypes()), false);
  if (llvm::StringRef word = firstInstruction(op.getAsmString()); !program.machine.mayBeInstruction(word))
    return op.emitError() << "this inline assembly is for another kind of GPU: the target has no instruction '" << word
                          << "'";
  if (!llvm::isPowerOf2_32(pack))
    return emitBadInput(op.getLoc()) << "inline assembly packs " << pack << " elements, which is no power of two";
  if (llvm::Error error = llvm::InlineAsm::verify(signature, op.getConstraints()))
    return emitBadInput(op.getLoc()) << "the constraints of this inline assembly do not fit its operands: "
                                     << llvm::toString(std::move(error));
  auto *assembly = llvm::InlineAsm::get(signature, op.getAsmString(), op.getConstraints(), !op.getPure());

  unsigned count = op->getNumResults() > 0    ? program.layoutOf(op->getResult(0)).numRegisters()
                   : op->getNumOperands() > 0 ? program.layoutOf(op->getOperand(0)).numRegisters()
                                              : 1;
  llvm::SmallVector<Values> results(op->getNumResults());
  for (unsigned first = 0; first < count; first += pack) {
    Values operands;
    for (mlir::Value argument : op.getArgs()) {
      const Values &registers = program.registersOf(argument);
      Values group = llvm::map_to_vector(llvm::seq(first, first + pack),
                                         [&](unsigned reg) { return registers[reg % registers.size()]; });
      operands.append(elementsPerOperand(group.front()->getType(), pack) > 1 ? toWords(builder, group) : group);
    }
    llvm::CallInst *call = builder.CreateCall(assembly, operands);
    call->setConvergent();
    unsigned output = 0;
    for (auto [result, type] : llvm::zip_equal(results, op.getResultTypes())) {
      llvm::Type *element = program.scalars.elementType(type);
      while (result.size() < first + pack) {
        Value *value = outputs.size() > 1 ? builder.CreateExtractValue(call, output++) : call;
        result.append(elementsPerOperand(element, pack) > 1 ? fromWords(builder, value, element) : Values{value});
      }
    }
  }
  for (auto [result, registers] : llvm::zip_equal(op.getResults(), results))
    program.bind(result, Values(llvm::ArrayRef(registers).take_front(count)));
  return llvm::success();
}

} // namespace prong
