#include "core/host/Device.h"

#include "prong/sdk/GridLimits.h"

namespace prong::host {
namespace {

std::string typeName(uint32_t type) {
  constexpr std::array names = {"a pointer", "i1", "i8", "i16", "i32", "i64", "f8", "f16", "bf16", "f32", "f64"};
  return type - PRONG_ARGUMENT_POINTER < names.size() ? names[type - PRONG_ARGUMENT_POINTER] : "of no known type";
}

bool isDivisible(const prong_argument &argument, const sdk::ArgumentSpec &spec) {
  return spec.divisibility == 1 || (sdk::signedValue(argument) & (spec.divisibility - 1)) == 0;
}

bool isInRange(const prong_argument &argument, const sdk::ArgumentSpec &spec) {
  return !spec.rangeBits || argument.storage_bytes <= uint64_t{1} << (spec.rangeBits - 1);
}

} // namespace

Device::Device(std::shared_ptr<const Plugin> runtime, std::string kind, int32_t index)
    : plugin(std::move(runtime)), kind(std::move(kind)),
      info(plugin->ask<prong_device_info>(plugin->getRuntime().describe_device, index)) {
  if (index != PRONG_CURRENT_DEVICE && (index != info.index || index >= info.count || index < 0))
    throw Error::unavailable("there is no device " + std::to_string(index) + ": plugin " + quote(plugin->getName()) +
                             " has " + std::to_string(info.count) + ", numbered from 0");
}

Kernel::Kernel(const Device &device, const sdk::Artifact &artifact)
    : RuntimeObject(device.plugin, device.plugin->getRuntime().unload), name(artifact.name),
      signature(artifact.signature), mostPrograms(sdk::mostPrograms(artifact.metadata)) {
  if (!artifact.sections.contains(device.kind))
    throw Error::badInput("plugin " + quote(plugin->getName()) + " runs " + quote(device.kind) +
                          " code, and the artifact of " + quote(name) + " has no such section")
        .withNote("compile it for this device, with that stage among the outputs");
  sdk::AbiStorage storage;
  device.call(&prong_runtime::load, sdk::toAbi(artifact, storage), &handle);
  properties = plugin->ask<prong_properties>(plugin->getRuntime().describe_kernel, handle);
}

void Kernel::launch(const prong_launch &launch) const {
  if (launch.argument_count != signature.size())
    throw Error::badInput("kernel " + quote(name) + " takes " + std::to_string(signature.size()) +
                          " arguments, and got " + std::to_string(launch.argument_count));
  for (size_t i = 0; i < launch.argument_count; ++i) {
    const prong_argument &argument = launch.arguments[i];
    if (argument.type != signature[i].type || !isDivisible(argument, signature[i]) ||
        !isInRange(argument, signature[i]))
      refuseArgument(i, argument);
  }
  for (size_t axis = 0; axis < 3; ++axis)
    if (launch.grid[axis] > mostPrograms[axis])
      throw Error::badInput("the grid has " + std::to_string(launch.grid[axis]) +
                            " programs on one axis, and the limit is " + std::to_string(mostPrograms[axis]));
  auto [x, y, z] = launch.grid;
  if (x && y && z)
    plugin->call(plugin->getRuntime().launch, handle, &launch);
}

void Kernel::refuseArgument(size_t index, const prong_argument &argument) const {
  const sdk::ArgumentSpec &spec = signature[index];
  std::string subject = "argument " + std::to_string(index) + (spec.name.empty() ? "" : " (" + spec.name + ")") +
                        " of kernel " + quote(name);
  if (argument.type != spec.type)
    throw Error::badInput(subject + " must be " + typeName(spec.type) + ", and is " + typeName(argument.type));
  if (!isDivisible(argument, spec))
    throw Error::badInput(subject + " must be a multiple of " + std::to_string(spec.divisibility) + ", and is " +
                          std::to_string(sdk::signedValue(argument)))
        .withNote("the kernel was compiled with that tt.divisibility; compile it without");
  throw Error::badInput(subject + " points into " + std::to_string(argument.storage_bytes) +
                        " bytes, too many for offsets of " + std::to_string(spec.rangeBits) + " bits")
      .withNote("the kernel was compiled with that tt.pointer_range; compile it without");
}

Event::Event(const Device &device, void *stream)
    : RuntimeObject(device.plugin, device.plugin->getRuntime().destroy_event), deviceIndex(device.info.index) {
  device.call(&prong_runtime::record_event, stream, &handle);
}

double Event::secondsSince(const Event &start) const {
  if (start.plugin != plugin || start.deviceIndex != deviceIndex)
    throw Error::badInput("the two events belong to different devices");
  double seconds = 0;
  plugin->call(plugin->getRuntime().elapsed_seconds, start.handle, handle, &seconds);
  return seconds;
}

} // namespace prong::host
