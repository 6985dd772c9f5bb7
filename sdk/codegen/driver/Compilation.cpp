#include "sdk/codegen/driver/Compilation.h"

#include "core/ir/ProngIr.h"
#include "sdk/codegen/driver/Diagnostics.h"

using namespace mlir;

namespace prong {

sdk::Schema Compilation::commonOptions(bool lineInfo) {
  return {{"num_warps", 4, "Warps in one program, on hardware that has them"},
          {"num_stages", 3, "Iterations of a loop whose loads may be in flight at once"},
          {"enable_fp_fusion", true, "Let a multiply and an add be rounded once"},
          {"line_info", lineInfo, "Record the source line of each instruction"}};
}

sdk::Names Compilation::allTypes() {
  return {"i1",  "i8",  "i16",      "i32",    "i64",        "f16",       "bf16",
          "f32", "f64", "f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"};
}

sdk::Names Compilation::allAtomics() {
  sdk::Names names;
  for (std::string operation : {"and", "or", "xor", "add", "max", "min", "umax", "umin", "exch", "cas"})
    for (const char *type : {".i8", ".i16", ".i32", ".i64"})
      names.push_back(operation + type);
  for (std::string operation : {"fadd", "exch", "cas"})
    for (const char *type : {".f16", ".bf16", ".f32", ".f64"})
      names.push_back(operation + type);
  return names;
}

Compilation::Compilation(const sdk::CompileRequest &request) : options(request.options), context(createContext()) {
  context->getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && !firstError)
      firstError = toError(diagnostic);
  });
  llvmContext.setDiscardValueNames(true);

  module = readProngIr(request.ir, *context);
  if (firstError)
    firstError->kind = PRONG_ERROR_BAD_INPUT;
  check(success(static_cast<bool>(module)));
  auto functions = module->getOps<tt::FuncOp>();
  if (!llvm::hasSingleElement(functions) || (*functions.begin()).isExternal())
    throw sdk::Error::badInput("a backend takes a module with exactly one kernel");
  kernel = *functions.begin();
}

void Compilation::check(LogicalResult result) const {
  if (firstError)
    throw sdk::Error(*firstError);
  if (failed(result))
    throw sdk::Error::pluginFault("a step of the compile failed without saying why");
}

} // namespace prong
