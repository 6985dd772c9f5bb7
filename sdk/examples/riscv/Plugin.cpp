// The runtime, over Board.h.
#include "Backend.h"
#include "Board.h"

#include <prong/sdk/Plugin.h>
#include <prong/sdk/SynchronousRuntime.h>
#include <sdk/codegen/objects/Entry.h>

#include <dlfcn.h>
#include <filesystem>
#include <iostream>

namespace {

uint64_t allocateOn(Board &board, uint64_t bytes) {
  if (uint64_t address = board.call(RISCV_ALLOCATE, 0, bytes).value)
    return address;
  throw sdk::Error::outOfResources("device memory", bytes, 0);
}

/// Frees or unloads something on the board, unless the board is gone.
struct Owned {
  Board &board;
  riscv_command release;
  uint64_t address = 0;

  ~Owned() try {
    if (address)
      board.call(release, address);
  } catch (const sdk::Error &) {
    return;
  }
};

class Kernel : public sdk::Kernel {
public:
  Kernel(Board &board, const sdk::Artifact &artifact) : plan(artifact.plan), object{board, RISCV_UNLOAD} {
    object.address = board.call(RISCV_LOAD, 0, 0, std::as_bytes(std::span(artifact.section(kBinary)))).value;
    entry = board.call(RISCV_FIND, object.address, 0, std::as_bytes(std::span(plan.entry))).value;
  }

  /// Streams share the board's one queue, which keeps the order of each.
  void launch(const prong_launch &launch) override {
    Resources resources(object.board);
    sdk::LaunchFrame frame;
    sdk::evaluatePlan(plan, launch, resources, frame);
    Board::Reply reply = object.board.call(RISCV_LAUNCH, entry, loops::countPrograms(std::to_array(launch.grid)),
                                           std::as_bytes(std::span(frame.values).first(plan.parameters.size())));
    std::cout << reply.output << std::flush;
    // An assertion's report begins with its place; anything else is the name of a signal.
    if (reply.failure.find(':') != std::string::npos)
      throw loops::assertionError(reply.failure);
    if (!reply.failure.empty())
      throw sdk::Error::kernelFault("the kernel was stopped: " + reply.failure);
  }

private:
  struct Resources : sdk::LaunchResources {
    explicit Resources(Board &board) : scratch{board, RISCV_FREE} {}
    uint32_t residentBlocks() override { return 1; }
    uint64_t allocateScratch(uint64_t bytes, uint64_t /*alignment*/, void * /*stream*/) override {
      return scratch.address = allocateOn(scratch.board, bytes);
    }
    Owned scratch;
  };

  sdk::LaunchPlan plan;
  Owned object;
  uint64_t entry;
};

struct Runtime : sdk::SynchronousRuntime {
  using SynchronousRuntime::SynchronousRuntime;
  static constexpr std::array runs = {kBinary};
  static sdk::Schema pluginSchema() {
    return {{"qemu", "qemu-riscv64", "The emulator"},
            {"sysroot", sdk::Path{"/usr/riscv64-linux-gnu"}, "The folder of the firmware's C library"},
            {"vlen", 256, "The bits in one of the board's vector registers"}};
  }

  sdk::DeviceInfo describeDevice(int32_t device) override {
    if (device != PRONG_CURRENT_DEVICE && device != 0)
      throw sdk::Error::unavailable("there is no RISC-V board " + std::to_string(device));
    board();
    return {.name = "RISC-V under QEMU", .target = target, .properties = {{"multiprocessor_count", 1}}};
  }

  std::unique_ptr<sdk::Kernel> load(int32_t /*device*/, sdk::Artifact artifact) override {
    if (vlenOf(artifact.target) > vlenOf(target))
      throw sdk::Error::unsupported("the kernel needs vlen=" + artifact.target.features.at("vlen") +
                                    ", and the board has " + target.features.at("vlen"));
    return std::make_unique<Kernel>(board(), artifact);
  }

  uint64_t allocate(int32_t /*device*/, uint64_t bytes) override { return allocateOn(board(), bytes); }
  void deallocate(int32_t /*device*/, uint64_t address) override { board().call(RISCV_FREE, address); }
  void copyToDevice(int32_t /*device*/, uint64_t to, std::span<const std::byte> from) override {
    board().call(RISCV_WRITE, to, 0, from);
  }
  void copyFromDevice(int32_t /*device*/, std::span<std::byte> to, uint64_t from) override {
    board().call(RISCV_READ, from, to.size()).output.copy(reinterpret_cast<char *>(to.data()), to.size());
  }

  Board &board() const {
    Dl_info library;
    dladdr(kBinary, &library);
    return Board::open({pluginOptions().get<std::string>("qemu"), "-L", pluginOptions().get<sdk::Path>("sysroot").text,
                        "-cpu", "rv64,Zfh=true,v=true,vext_spec=v1.0,vlen=" + std::to_string(vlenOf(target)),
                        std::filesystem::path(library.dli_fname).replace_filename("riscv-firmware")});
  }

  const sdk::Target target{"riscv", "rv64gcv", 0, {{"vlen", std::to_string(pluginOptions().get<int64_t>("vlen"))}}};
};

} // namespace

PRONG_PLUGIN("1.0", Backend, Runtime)
