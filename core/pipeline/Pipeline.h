// The steps between a kernel's IR text and a backend. No type of LLVM or MLIR appears here. Every function may be
// called from any thread, and reports a problem in the IR by its result. Only one with a plugin's op, hint or pass is
// thrown, as sdk::Error.
#pragma once

#include "core/pipeline/Extensions.h"

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace prong::pipeline {

/// The version of Prong IR that `prepare` writes.
inline constexpr unsigned kIrVersion = 1;
/// The releases of Triton whose spelling `prepare` can write.
inline constexpr std::array<std::string_view, 4> kTritonReleases = {"3.6", "3.7", "3.8", "3.9"};

struct Error {
  enum class Kind { BadInput, Unsupported };
  Kind kind = Kind::BadInput;
  /// The cause, without the position. Further lines, if any, each start with "  note: ".
  std::string message;
  /// The place in the user's kernel if the IR records one, else in the IR text. Unknown parts are empty or zero.
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

template <typename T>
using Result = std::variant<T, Error>;

/// The IR of Triton 3.6 to 3.9, raw from the front end or dumped as .ttir, or Prong IR.
struct Source {
  std::string_view text;
  /// What errors call the text.
  std::string_view name = "<input>";
};

/// What a backend declares. Where a list is absent, everything is accepted.
struct Capabilities {
  /// The optional ops that it lowers itself, by their name without a prefix: "dot_scaled"; and the custom ops that it
  /// does. Others are expanded.
  std::vector<std::string> ops;
  /// Element types as the IR spells them: "i8", "bf16", "f8E4M3FN". i1 and pointers are always accepted.
  std::optional<std::vector<std::string>> types;
  /// Atomics as operation and type: "fadd.f16", "cas.i64". The operations are and, or, xor, add, fadd, max, min, umax,
  /// umin, exch and cas.
  std::optional<std::vector<std::string>> atomics;
  /// One of `kTritonReleases`, if it reads that spelling.
  std::string tritonRelease;
};

struct Parameter {
  /// The author's name for it, or empty.
  std::string name;
  /// A scalar's type, or the type that a pointer points to: "i1", "i32", "f16". A pointer to pointers has "i64".
  std::string type;
  bool isPointer = false;
  /// What the kernel takes the value or address to be a multiple of.
  unsigned divisibility = 1;
  /// The bits that the kernel takes to suffice for a byte offset into a pointer's storage; 0 for no such promise.
  unsigned pointerRange = 0;
  /// Whether a pointer is provably never written through.
  bool readOnly = false;
};

/// What became of one hint.
struct HintOutcome {
  sdk::SourceLocation position;
  std::string spelling;
  std::string message;
  bool isWarning = false;
};

struct Kernel {
  std::string name;
  /// A tensor descriptor of rank R is flattened to: its base, R i64 sizes, R i64 strides, an i1 for padding with NaN,
  /// and an i1 for rounding loaded f32 to tf32.
  std::vector<Parameter> signature;
  /// What the backend reads.
  std::string prongIr;
  /// The same kernel in the familiar spelling (`tt.load`, `scf.for`), if it was asked for; or in that of the backend's
  /// release of Triton.
  std::string familiarIr;
  /// The module after each step, under a comment that names the step, if that was asked for.
  std::string steps;
  std::vector<HintOutcome> hints;
};

struct PrepareOptions {
  bool wantFamiliarIr = false;
  bool wantSteps = false;
  /// Plugins' passes and those of `listPasses`, to run in this order once the hints are applied.
  std::vector<std::string> passes;
};

/// Reads and verifies `source`, which must have one public function; inlines, structures and simplifies it; and expands
/// or refuses what the backend lacks.
Result<Kernel> prepare(const Source &source, const Capabilities &backend, const Extensions &extensions,
                       const PrepareOptions &options = {});

/// Calls `use` with a table for reading the Prong IR that `prepare` gave. The text is parsed only if the table is used.
void lendKernel(std::string_view prongIr, const Binding &backend, const std::function<void(const prong_ir *)> &use);

struct PassInfo {
  std::string_view name;
  std::string_view summary;
};

/// The pipeline's own passes, in the order in which `prepare` runs them.
std::span<const PassInfo> listPasses();

struct OptimizeOptions {
  /// Plugins' passes and those of `listPasses`, to run in this order.
  std::vector<std::string> passes;
  /// Print Prong IR, not the familiar spelling.
  bool printProngIr = false;
  bool printLocations = false;
};

struct Optimized {
  std::string text;
  std::vector<HintOutcome> hints;
};

/// Reads and verifies any module, runs passes on it, and prints it.
Result<Optimized> optimize(const Source &source, const Extensions &extensions, const OptimizeOptions &options);

} // namespace prong::pipeline
