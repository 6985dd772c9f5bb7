// The two files that the backend takes from NVIDIA's toolkit, or from Triton's wheel: ptxas and libdevice.
#pragma once

#include "plugins/nvidia/Architecture.h"
#include "prong/sdk/Options.h"

namespace prong::nvidia {

class Toolkit {
public:
  static sdk::Schema schema();
  /// A file that is not there is an error only for a compile that needs it.
  explicit Toolkit(const sdk::Properties &pluginOptions);

  const std::string &libdevice() const { return libdevicePath; }
  bool canAssemble() const { return !ptxasPath.empty(); }
  /// Changes when either file does.
  std::string fingerprint() const;

  /// Runs ptxas and gives the cubin. Throws sdk::Error with its complaint. With `mustFit`, gives nothing if ptxas has
  /// too few registers.
  std::string assemble(std::string_view ptx, const Architecture &architecture, bool lineInfo, bool mustFit) const;

private:
  std::string runPtxas(std::string_view ptx, const Architecture &architecture, bool lineInfo, bool mustFit) const;

  std::string ptxasPath, libdevicePath;
};

} // namespace prong::nvidia
