// What the simulator must be told about one vendor's hardware.
#pragma once

#include "plugins/sim/rewrite/Rewriter.h"

namespace prong::sim {

/// One object serves one module.
class Model {
public:
  virtual ~Model() = default;

  virtual unsigned warpSize() const = 0;
  /// The most blocks on the second and the third axis of a grid.
  virtual uint32_t maxLaterGridSize() const { return UINT32_MAX; }
  virtual Space spaceOf(unsigned addressSpace) const = 0;

  /// Emits host code for an intrinsic of the vendor's, inline assembly or a function of its run-time library, and
  /// replaces the uses of `call`. Returns false, having done nothing, for any other call.
  virtual bool rewriteCall(Rewriter &rewriter, llvm::CallInst &call) = 0;
};

} // namespace prong::sim
