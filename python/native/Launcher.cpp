#include "python/native/Launcher.h"

#include "prong/sdk/GridLimits.h"

#include <bit>
#include <cmath>

namespace prong::python {
namespace {

/// Throws "LABEL must be EXPECTED, and is VALUE", in place of any exception that is pending.
[[noreturn]] void refuse(PyObject *kind, nb::handle label, const char *expected, nb::handle value) {
  PyErr_Clear();
  if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()))
    PyErr_Format(kind, "%U must be %s, and is %R", label.ptr(), expected, value.ptr());
  else
    PyErr_Format(kind, "%U must be %s, and is of type %s", label.ptr(), expected, Py_TYPE(value.ptr())->tp_name);
  throw nb::python_error();
}

/// The IR's integers have no sign, so the value may fit `width` bits either way.
uint64_t integerBits(nb::handle value, unsigned width, nb::handle label) {
  int overflow = 0;
  int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (number == -1 && PyErr_Occurred())
    refuse(PyExc_TypeError, label, "an integer", value);
  bool fits = !overflow && (width == 64 || number >> width == 0 || number >> (width - 1) == -1);
  if (overflow > 0 && width == 64) {
    number = static_cast<int64_t>(PyLong_AsUnsignedLongLong(own(PyNumber_Index(value.ptr())).ptr()));
    fits = !PyErr_Occurred();
  }
  if (!fits)
    refuse(PyExc_OverflowError, label, ("an integer of " + std::to_string(width) + " bits").c_str(), value);
  return number;
}

/// Rounds to the nearest value, ties to even, that has `precision` bits and no bit worth less than 2^leastExponent.
double roundTo(double number, int precision, int leastExponent) {
  int exponent = 0;
  std::frexp(number, &exponent);
  int lastBit = std::max(exponent - precision, leastExponent);
  return std::ldexp(std::nearbyint(std::ldexp(number, -lastBit)), lastBit);
}

uint64_t floatBits(nb::handle value, uint32_t type, nb::handle label) {
  double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred())
    refuse(PyExc_TypeError, label, "a number", value);
  switch (type) {
  case PRONG_ARGUMENT_F64: return std::bit_cast<uint64_t>(number);
  case PRONG_ARGUMENT_F32: return std::bit_cast<uint32_t>(static_cast<float>(number));
  case PRONG_ARGUMENT_BF16: return std::bit_cast<uint32_t>(static_cast<float>(roundTo(number, 8, -133))) >> 16;
  default: return std::bit_cast<uint16_t>(static_cast<_Float16>(number));
  }
}

uint64_t scalarBits(nb::handle value, uint32_t type, nb::handle label) {
  switch (type) {
  case PRONG_ARGUMENT_I1: return floatBits(value, PRONG_ARGUMENT_F64, label) << 1 != 0;
  case PRONG_ARGUMENT_I8: return integerBits(value, 8, label);
  case PRONG_ARGUMENT_I16: return integerBits(value, 16, label);
  case PRONG_ARGUMENT_I32: return integerBits(value, 32, label);
  case PRONG_ARGUMENT_I64: return integerBits(value, 64, label);
  case PRONG_ARGUMENT_F8: refuse(PyExc_TypeError, label, "passed as a wider type than fp8", value);
  default: return floatBits(value, type, label);
  }
}

uint32_t gridSize(nb::handle value) {
  Py_ssize_t size = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (size < 0 || size > PRONG_MAX_GRID)
    refuse(PyErr_Occurred() ? PyExc_TypeError : PyExc_ValueError, nb::str("each size of a grid"),
           "an integer from 0 to 2**31 - 1", value);
  return static_cast<uint32_t>(size);
}

Kernel load(const Device &device, const Artifact &artifact) {
  prong_kernel *kernel = nullptr;
  checkUnlocked([&] { return prong_kernel_load(device.get(), artifact.get(), &kernel); });
  return Kernel(kernel);
}

/// One launch's scratch memory from the adapter, held until the launch is queued.
struct Scratch {
  nb::handle allocator;
  nb::object tensor;
  std::exception_ptr failure;

  static uint64_t allocate(void *context, uint64_t bytes, uint64_t alignment, void *stream) {
    auto &self = *static_cast<Scratch *>(context);
    nb::gil_scoped_acquire locked;
    try {
      self.tensor = self.allocator(bytes, alignment, reinterpret_cast<uintptr_t>(stream));
      return nb::cast<uint64_t>(self.tensor.attr("data_ptr")());
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }
};

void callAsTritonDoes(const Launcher &launcher, nb::handle x, nb::handle y, nb::handle z, nb::handle stream,
                      nb::handle function, nb::handle packedMetadata, nb::handle launchMetadata, nb::handle enterHook,
                      nb::handle exitHook, const nb::args &values) {
  Arguments arguments;
  for (nb::handle value : values)
    arguments.push_back({value});
  if (isHookSet(enterHook))
    enterHook(launchMetadata);
  launcher.launch(std::array{x.ptr(), y.ptr(), z.ptr()}, stream, {arguments.data(), arguments.size()});
  if (isHookSet(exitHook))
    exitHook(launchMetadata);
}

} // namespace

bool isHookSet(nb::handle hook) {
  static nb::handle calls = intern("calls").release();
  return !hook.is_none() && PyObject_IsTrue(nb::getattr(hook, calls, Py_True).ptr()) != 0;
}

Launcher::Launcher(const Device &device, const Artifact &artifact, Memory memory, const nb::list &triples,
                   nb::object allocateScratch, nb::object unbounded)
    : device(device.get()), hasOwnMemory(!prong_device_get_info(device.get())->uses_host_memory),
      kernel(load(device, artifact)), memory(std::move(memory)), allocateScratch(std::move(allocateScratch)),
      unbounded(std::move(unbounded)) {
  const prong_artifact_info &info = *prong_artifact_get_info(artifact.get());
  name = info.name;
  mostPrograms = sdk::mostPrograms(sdk::fromAbi(info.metadata));
  std::span signature(info.signature, info.argument_count);
  for (nb::handle triple : triples)
    parameters.push_back(parse(triple, signature));
}

Launcher::Parameter Launcher::parse(nb::handle triple, std::span<const prong_argument_spec> &signature) const {
  Parameter parameter{.label = triple[0], .expand = triple[2]};
  nb::object parts = triple[1];
  if (parts.is(Py_True)) {
    if (signature.empty())
      nb::raise("the compiled kernel '%s' has fewer parameters than its Python signature", name.c_str());
    parameter.kind = Parameter::Leaf;
    parameter.type = signature.front().type;
    parameter.isWritten = !signature.front().read_only;
    signature = signature.subspan(1);
  } else if (!parts.is_none()) {
    parameter.kind = Parameter::Tuple;
    for (nb::handle part : parts)
      parameter.parts.push_back(parse(part, signature));
  }
  return parameter;
}

void Launcher::pack(const Parameter &parameter, const Argument &argument, Packed &packed) const {
  nb::handle value = argument.value;
  if (parameter.kind == Parameter::Constant)
    return;
  if (parameter.kind == Parameter::Tuple) {
    nb::object tuple = parameter.expand.is_none() ? nb::borrow(value) : parameter.expand(value);
    size_t size = parameter.parts.size();
    if (!PyTuple_Check(tuple.ptr()) || nb::len(tuple) != size)
      refuse(PyExc_TypeError, parameter.label, ("a tuple of " + std::to_string(size)).c_str(), value);
    for (size_t index = 0; index < size; ++index)
      pack(parameter.parts[index], {PyTuple_GET_ITEM(tuple.ptr(), index)}, packed);
  } else if (parameter.type == PRONG_ARGUMENT_POINTER) {
    Array array = memory.read(value, argument.peeked, parameter.label);
    if (array.readOnly && parameter.isWritten) {
      PyErr_Format(PyExc_ValueError, "%U is a read-only array, and the kernel may write to it", parameter.label.ptr());
      throw nb::python_error();
    }
    if (hasOwnMemory && array.isOnHost && array.address) {
      if (!array.storage) {
        PyErr_Format(PyExc_ValueError,
                     "%U cannot be copied to the device, because the allocation that it views is unknown",
                     parameter.label.ptr());
        throw nb::python_error();
      }
      packed.toCopy.push_back({packed.size(), parameter.isWritten});
    }
    packed.push_back({array.address, array.storage, array.storageBytes, parameter.type});
  } else {
    packed.push_back({.bits = scalarBits(value, parameter.type, parameter.label), .type = parameter.type});
  }
}

void Launcher::launch(std::span<PyObject *const> grid, nb::handle stream, std::span<const Argument> arguments) const {
  if (arguments.size() != parameters.size())
    nb::raise_type_error("kernel '%s' takes %zu arguments, constants included, and was given %zu", name.c_str(),
                         parameters.size(), arguments.size());
  Packed packed;
  for (size_t index = 0; index < parameters.size(); ++index)
    pack(parameters[index], arguments[index], packed);

  prong_launch request{
      .size = sizeof request, .grid = {1, 1, 1}, .arguments = packed.data(), .argument_count = packed.size()};
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    request.grid[axis] = gridSize(grid[axis]);
    if (request.grid[axis] > mostPrograms[axis] && !unbounded.is_none())
      return nb::cast<const Launcher &>(unbounded()).launch(grid, stream, arguments);
  }
  if (!stream.is_none() && !(request.stream = PyLong_AsVoidPtr(stream.ptr())) && PyErr_Occurred())
    refuse(PyExc_TypeError, nb::str("a stream"), "the driver's handle, as an integer", stream);
  Scratch scratch{allocateScratch};
  if (!allocateScratch.is_none()) {
    request.allocate_scratch = Scratch::allocate;
    request.scratch_context = &scratch;
  }
  try {
    checkUnlocked([&] {
      return packed.toCopy.empty() ? prong_kernel_launch(kernel.get(), &request)
                                   : launchOnCopies(device, kernel.get(), request, {packed.data(), packed.size()},
                                                    std::move(packed.toCopy));
    });
  } catch (const nb::python_error &) {
    std::rethrow_exception(scratch.failure ? scratch.failure : std::current_exception());
  }
}

void bindLauncher(nb::module_ &module) {
  auto any = [](const char *name) { return nb::arg(name).none(); };
  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<const Device &, const Artifact &, Memory, const nb::list &, nb::object, nb::object>(),
           nb::arg("device"), nb::arg("artifact"), nb::arg("memory"), nb::arg("parameters"), any("allocate_scratch"),
           any("unbounded") = nb::none(), nb::keep_alive<1, 2>())
      .def_prop_ro("properties", &Launcher::properties)
      .def("__call__", callAsTritonDoes, any("x"), any("y"), any("z"), any("stream"), any("function"),
           any("packed_metadata"), any("launch_metadata"), any("enter_hook"), any("exit_hook"), nb::arg("args"));
  module.def("is_hook_set", isHookSet, any("hook"));
}

} // namespace prong::python
