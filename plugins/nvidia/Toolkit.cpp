#include "plugins/nvidia/Toolkit.h"

#include "sdk/codegen/driver/MakeOnce.h"
#include "sdk/codegen/simt/SimtCompilation.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

namespace prong::nvidia {
namespace {

namespace fs = llvm::sys::fs;

/// A new file that lasts as long as the object.
class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef extension, llvm::StringRef content = "") {
    int descriptor = -1;
    check(fs::createTemporaryFile("prong", extension, descriptor, name));
    remover.setFile(name);
    llvm::raw_fd_ostream stream(descriptor, true);
    stream << content;
    stream.close();
    std::error_code error = stream.error();
    stream.clear_error();
    check(error);
  }

  llvm::StringRef path() const { return name; }

  std::string read() const {
    auto buffer = llvm::MemoryBuffer::getFile(name);
    check(buffer.getError());
    return (*buffer)->getBuffer().str();
  }

private:
  static void check(std::error_code error) {
    if (error)
      throw sdk::Error::unavailable("cannot use a temporary file for ptxas: " + error.message())
          .withNote("set TMPDIR to a folder with room");
  }

  llvm::SmallString<64> name;
  llvm::FileRemover remover;
};

/// Never looks in the working directory. A process with raised privileges does not look at all.
std::string findOnPath(llvm::StringRef program) {
  for (llvm::StringRef folder : llvm::split(secure_getenv("PATH"), ':'))
    if (std::string path = (folder + "/" + program).str(); folder.starts_with("/") && fs::can_execute(path))
      return path;
  return "";
}

/// On a small kernel ptxas spends a third of its time on page faults, as its heap grows by a few pages at a time. So
/// glibc is asked for one large heap of huge pages, unless the user has tuned it.
std::vector<llvm::StringRef> environmentForPtxas() {
  std::vector<llvm::StringRef> variables;
  for (char **each = environ; each && *each; ++each)
    variables.emplace_back(*each);
  if (!getenv("GLIBC_TUNABLES"))
    variables.emplace_back("GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000");
  return variables;
}

/// Whether ptxas says that it spills more than a few scalars, or waits for each matrix instruction.
bool isShortOfRegisters(llvm::StringRef log) {
  constexpr unsigned kHarmlessBytes = 64;
  unsigned bytes = 0;
  if (log.contains(" bytes spill stores"))
    log.split(" bytes spill stores").first.rsplit(' ').second.getAsInteger(10, bytes);
  return bytes > kHarmlessBytes || log.contains("Potential Performance Loss");
}

} // namespace

sdk::Schema Toolkit::schema() {
  return {
      {"ptxas", sdk::Path{}, "The PTX assembler. The default is the one on PATH"},
      {"libdevice", sdk::Path{}, "NVIDIA's maths library, libdevice.10.bc. The default is the one in ptxas's toolkit"}};
}

Toolkit::Toolkit(const sdk::Properties &pluginOptions)
    : ptxasPath(pluginOptions.get<sdk::Path>("ptxas").text),
      libdevicePath(pluginOptions.get<sdk::Path>("libdevice").text) {
  if (ptxasPath.empty())
    ptxasPath = findOnPath("ptxas");
  if (libdevicePath.empty() && !ptxasPath.empty())
    libdevicePath = (llvm::sys::path::parent_path(ptxasPath) + "/../nvvm/libdevice/libdevice.10.bc").str();
}

std::string Toolkit::fingerprint() const { return fingerprintOfFiles({ptxasPath, libdevicePath}); }

std::string Toolkit::assemble(std::string_view ptx, const Architecture &architecture, bool lineInfo,
                              bool mustFit) const {
  auto describe = [&](llvm::raw_ostream &stream) {
    stream << fingerprint() << architecture.name << lineInfo << mustFit << ptx;
  };
  return *makeOnce(describe, [&] { return runPtxas(ptx, architecture, lineInfo, mustFit); });
}

std::string Toolkit::runPtxas(std::string_view ptx, const Architecture &architecture, bool lineInfo,
                              bool mustFit) const {
  const char *remedy = "put the CUDA toolkit's bin folder on PATH, or set 'ptxas' in [plugins.nvidia.options]";
  if (ptxasPath.empty())
    throw sdk::Error::unavailable("making a cubin needs ptxas, and there is none on PATH").withNote(remedy);
  TemporaryFile source("ptx", ptx), cubin("cubin"), log("log");
  llvm::SmallVector<llvm::StringRef> arguments{ptxasPath,     "--gpu-name", architecture.name,
                                               source.path(), "-o",         cubin.path()};
  if (lineInfo)
    arguments.push_back("--generate-line-info");
  if (mustFit)
    arguments.push_back("--warn-on-spills");

  std::string complaint;
  bool couldNotStart = false;
  int status = llvm::sys::ExecuteAndWait(ptxasPath, arguments, environmentForPtxas(),
                                         {llvm::StringRef(), log.path(), log.path()}, 0, 0, &complaint, &couldNotStart);
  if (couldNotStart)
    throw sdk::Error::unavailable("cannot run " + ptxasPath + ": " + complaint).withNote(remedy);
  if (status != 0)
    throw sdk::Error::unsupported(ptxasPath +
                                  " refused the kernel: " + llvm::StringRef(log.read() + complaint).trim().str());
  return mustFit && isShortOfRegisters(log.read()) ? "" : cubin.read();
}

} // namespace prong::nvidia
