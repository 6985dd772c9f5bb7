#include "core/ir/PortableMath.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace prong {
namespace {

// clang-format off
constexpr MathFunction kFunctions[] = {
    {"acos", "ff"}, {"acosh", "ff"}, {"asin", "ff"}, {"asinh", "ff"}, {"atan", "ff"}, {"atan2", "fff"}, {"atanh", "ff"},
    {"cos", "ff"}, {"cosh", "ff"}, {"cospi", "ff"}, {"sin", "ff"}, {"sinh", "ff"}, {"sinpi", "ff"}, {"tan", "ff"},
    {"tanh", "ff"},
    {"exp", "ff"}, {"exp10", "ff"}, {"exp2", "ff"}, {"expm1", "ff"}, {"log", "ff"}, {"log10", "ff"}, {"log1p", "ff"},
    {"log2", "ff"}, {"logb", "ff"}, {"ilogb", "if"}, {"ldexp", "ffi"},
    {"cbrt", "ff"}, {"hypot", "fff"}, {"pow", "fff"}, {"powi", "ffi"}, {"rcbrt", "ff"}, {"rhypot", "fff"},
    {"rsqrt", "ff"}, {"sqrt", "ff"},
    {"erf", "ff"}, {"erfc", "ff"}, {"erfcinv", "ff"}, {"erfcx", "ff"}, {"erfinv", "ff"}, {"lgamma", "ff"},
    {"normcdf", "ff"}, {"normcdfinv", "ff"}, {"tgamma", "ff"},
    {"j0", "ff"}, {"j1", "ff"}, {"y0", "ff"}, {"y1", "ff"}, {"cyl_bessel_i0", "ff"}, {"cyl_bessel_i1", "ff"},
    {"ceil", "ff"}, {"floor", "ff"}, {"llrint", "lf"}, {"llround", "lf"}, {"nearbyint", "ff"}, {"rint", "ff"},
    {"round", "ff"}, {"trunc", "ff"},
    {"copysign", "fff"}, {"fabs", "ff"}, {"fdim", "fff"}, {"fma", "ffff"}, {"fmax", "fff"}, {"fmin", "fff"},
    {"fmod", "fff"}, {"nextafter", "fff"}, {"remainder", "fff"},
    {"isfinite", "if"}, {"isinf", "if"}, {"isnan", "if"}, {"signbit", "if"},
    {"abs", "nn"}, {"brev", "nn"}, {"clz", "in"}, {"ffs", "in"}, {"popc", "in"},
    {"fast_cos", "ff"}, {"fast_divide", "fff"}, {"fast_exp", "ff"}, {"fast_exp10", "ff"}, {"fast_log", "ff"},
    {"fast_log10", "ff"}, {"fast_log2", "ff"}, {"fast_pow", "fff"}, {"fast_sin", "ff"}, {"fast_tan", "ff"},
    {"fast_tanh", "ff"},
};
// clang-format on

const MathFunction *findByVendorStem(StringRef stem) {
  return findMathFunction(llvm::StringSwitch<StringRef>(stem)
                              .Cases({"finite", "isfinited"}, "isfinite")
                              .Case("isinfd", "isinf")
                              .Case("isnand", "isnan")
                              .Case("signbitd", "signbit")
                              .Case("scalbn", "ldexp")
                              .Case("pown", "powi")
                              .Cases({"llabs", "iabs"}, "abs")
                              .Case("fast_fdivide", "fast_divide")
                              .Case("brevll", "brev")
                              .Case("clzll", "clz")
                              .Case("ffsll", "ffs")
                              .Case("popcll", "popc")
                              .Case("i0", "cyl_bessel_i0")
                              .Case("i1", "cyl_bessel_i1")
                              .Case("ncdf", "normcdf")
                              .Case("ncdfinv", "normcdfinv")
                              .Default(stem));
}

} // namespace

bool MathFunction::accepts(TypeRange operands, Type result) const {
  if (operands.size() + 1 != signature.size())
    return false;
  Type generic;
  for (auto [index, letter] : llvm::enumerate(signature)) {
    const Type type = getElementTypeOrSelf(index == 0 ? result : operands[index - 1]);
    if (letter == 'i' || letter == 'l') {
      if (!type.isInteger(letter == 'i' ? 32 : 64))
        return false;
      continue;
    }
    const bool fits = letter == 'f' ? type.isF32() || type.isF64() : type.isInteger(32) || type.isInteger(64);
    if (!fits || (generic && generic != type))
      return false;
    generic = type;
  }
  return true;
}

const MathFunction *findMathFunction(StringRef name) {
  const auto *found = llvm::find_if(kFunctions, [&](const MathFunction &function) { return function.name == name; });
  return found == std::end(kFunctions) ? nullptr : found;
}

const MathFunction *findVendorMathFunction(StringRef symbol) {
  if (symbol.consume_front("__ocml_"))
    return findByVendorStem(symbol.rsplit('_').first);
  if (!symbol.consume_front("__nv_") && !symbol.consume_front("__triton_hip_"))
    return nullptr;
  // The f32 version has an added `f`, and some names end in one anyway: erf, erff.
  if (const MathFunction *function = findByVendorStem(symbol))
    return function;
  return symbol.consume_back("f") ? findByVendorStem(symbol) : nullptr;
}

std::string getLibdeviceSymbol(StringRef name, unsigned width) {
  const bool isWide = width == 64;
  const StringRef prefix = "__nv_";
  if (name == "abs")
    return (prefix + (isWide ? "llabs" : name)).str();
  if (findMathFunction(name)->signature.ends_with('n'))
    return (prefix + name + (isWide ? "ll" : "")).str();
  if (isWide)
    return (prefix + name + (name.starts_with("is") || name == "signbit" ? "d" : "")).str();
  const StringRef stem =
      llvm::StringSwitch<StringRef>(name).Case("isfinite", "finite").Case("fast_divide", "fast_fdivide").Default(name);
  return (prefix + stem + "f").str();
}

} // namespace prong
