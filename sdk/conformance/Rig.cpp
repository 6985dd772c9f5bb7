#include "sdk/conformance/Rig.h"

#include "prong/sdk/Artifact.h"
#include "sdk/conformance/Tests.h"

#include <cmath>
#include <iomanip>
#include <list>
#include <sstream>

namespace prong::conformance {
namespace {

using cli::check;
using cli::make;

/// An array on the device, followed by bytes that no kernel may touch.
class DeviceArray {
public:
  DeviceArray(prong_device *device, const Trial::Argument &argument)
      : device(device), argument(argument), element(argument.value.type.element.substr(1)), width(bitsOf(element) / 8),
        bytes(argument.before.size() * width + kGuardBytes, kGuard) {
    for (size_t i = 0; i < argument.before.size(); ++i) {
      uint64_t bits = encode(element, argument.before[i]);
      std::memcpy(&bytes[i * width], &bits, width);
    }
    check(prong_device_allocate(device, bytes.size(), &address));
    check(prong_device_write(device, address, bytes.data(), bytes.size()));
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { prong_device_deallocate(device, address); }

  prong_argument lend() const { return {address, address, bytes.size(), PRONG_ARGUMENT_POINTER}; }

  void judge(const Trial &trial) {
    check(prong_device_read(device, bytes.data(), address, bytes.size()));
    require(bytes.ends_with(std::string(kGuardBytes, kGuard)), "it wrote past the end of " + argument.value.name);
    Numbers answers = argument.after, found = tabulate(answers.size(), [&](size_t i) {
                                        uint64_t bits = 0;
                                        std::memcpy(&bits, &bytes[i * width], width);
                                        return decode(element, bits);
                                      });
    if (argument.leeway.anyOrder) {
      std::ranges::sort(answers);
      std::ranges::sort(found, [](Number x, Number y) { return std::isnan(x) ? false : std::isnan(y) || x < y; });
    }
    for (size_t i = 0; i < answers.size(); ++i)
      if (answers[i] != kAny && !agrees(found[i], roundTo(element, answers[i])))
        throw Broken(describeMistake(trial, i, found[i], roundTo(element, answers[i])));
  }

private:
  static constexpr size_t kGuardBytes = 256;
  static constexpr char kGuard = 0x5A;

  bool agrees(Number found, Number answer) const {
    if (std::isnan(answer) || std::isnan(found))
      return std::isnan(answer) && std::isnan(found);
    if (argument.leeway.error == 0 || std::isinf(answer))
      return found == answer && std::signbit(found) == std::signbit(answer);
    return std::abs(found - answer) <= argument.leeway.error * std::max<Number>(std::abs(answer), 1);
  }

  std::string describeMistake(const Trial &trial, size_t index, Number found, Number answer) const {
    std::ostringstream text;
    text << std::setprecision(20) << argument.value.name << '[' << index << "] is " << found << ", and should be "
         << answer;
    for (const Trial::Argument &other : trial.arguments)
      if (&other < &argument && other.before.size() == argument.before.size() && other.value.type.isPointer() &&
          !other.isWritten)
        text << "; " << other.value.name << '[' << index << "] is " << other.before[index];
    return text.str();
  }

  prong_device *device;
  const Trial::Argument &argument;
  std::string element;
  size_t width;
  std::string bytes;
  uint64_t address = 0;
};

void launch(prong_device *device, const prong_artifact *artifact, const Trial &trial) {
  auto kernel = make<prong_kernel>(prong_kernel_load, device, artifact);
  std::list<DeviceArray> arrays;
  std::vector<prong_argument> values;
  for (const Trial::Argument &argument : trial.arguments) {
    if (argument.value.type.isPointer())
      values.push_back(arrays.emplace_back(device, argument).lend());
    else
      values.push_back({.bits = encode(argument.value.type.element, argument.before[0]),
                        .type = prong_artifact_get_info(artifact)->signature[values.size()].type});
  }
  auto [x, y, z] = trial.grid;
  prong_launch launch{
      .size = sizeof launch, .grid = {x, y, z}, .arguments = values.data(), .argument_count = values.size()};
  try {
    check(prong_kernel_launch(kernel.get(), &launch));
    check(prong_device_synchronize(device, nullptr));
  } catch (const cli::Failure &failure) {
    if (trial.faults && failure.cause.kind == PRONG_ERROR_KERNEL_FAULT)
      return;
    throw;
  }
  require(!trial.faults, "the launch succeeded, and should have ended in a kernel fault");
  for (DeviceArray &array : arrays)
    array.judge(trial);
}

} // namespace

const prong_description &Rig::describe() const {
  const prong_description *description = nullptr;
  excusing([&] { check(prong_describe(host, target.c_str(), &description)); }, !hasDevice);
  return *description;
}

std::string Rig::chooseKind() const {
  const prong_description &description = describe();
  sdk::Names stages = sdk::fromAbi(description.stages);
  if (!kinds.empty()) {
    auto kind = std::ranges::find_first_of(kinds, stages);
    if (kind == kinds.end())
      throw Unsupported("target '" + target + "' has no stage '" + kinds.front() + "'");
    return *kind;
  }
  try {
    openDevice(description.binary);
  } catch (const Unsupported &) {
    if (std::ranges::count(stages, PRONG_SECTION_LLVM_IR))
      return PRONG_SECTION_LLVM_IR;
  }
  return description.binary;
}

cli::Owned<prong_device> Rig::openDevice(const std::string &kind) const {
  return excusing([&] { return make<prong_device>(prong_device_open, host, kind.c_str(), PRONG_CURRENT_DEVICE); },
                  !hasDevice);
}

cli::Owned<prong_artifact> Rig::compile(const std::string &text, const sdk::Names &stages) const {
  sdk::AbiStorage storage;
  prong_compile_job job{sizeof job,     sdk::toAbi(std::string_view(text)), "trial.mlir",
                        target.c_str(), sdk::toAbi(options, storage),       sdk::toAbi(stages, storage)};
  return excusing([&] { return make<prong_artifact>(prong_compile, host, &job); });
}

void Rig::run(const Trial &trial, const std::string &text) const {
  std::string kind = chooseKind();
  cli::Owned<prong_artifact> artifact = compile(text, {kind});
  cli::Owned<prong_device> device = openDevice(kind);
  excusing([&] { launch(device.get(), artifact.get(), trial); }, /*mayBeUnavailable=*/false);
}

} // namespace prong::conformance
