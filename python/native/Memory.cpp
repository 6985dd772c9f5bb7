#include "python/native/Memory.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <algorithm>

namespace prong::python {

Memory::Memory(const std::string &device, bool needsExtents, nb::callable locate)
    : isHost(device == "cpu"), needsExtents(needsExtents), isOnDevice(intern(("is_" + device).c_str())),
      locate(std::move(locate)) {}

std::optional<Array> Memory::peek(nb::handle value) const {
  return isHost && PyObject_CheckBuffer(value.ptr()) ? peekBuffer(value) : peekTensor(value);
}

std::optional<Array> Memory::peekBuffer(nb::handle value) const {
  Py_buffer view;
  if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_STRIDES) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  std::optional<Array> array;
  if (view.ndim > 0) // NumPy's scalars are buffers too.
    array = Array{reinterpret_cast<uintptr_t>(view.buf), view.readonly != 0};
  PyBuffer_Release(&view);
  return array;
}

std::optional<Array> Memory::peekTensor(nb::handle value) const {
  auto known = std::ranges::find_if(tensorClasses, [&](const TensorClass &each) { return each.type.is(value.type()); });
  bool isNew = known == tensorClasses.end();
  if (!isNew && known->reader)
    if (std::optional<TorchTensors::Tensor> tensor = known->reader->read(value))
      return Array{.address = tensor->address, .elementCode = static_cast<uint32_t>(tensor->dtype) + 1};
  if (!nb::getattr(value, isOnDevice, nb::none()).is(Py_True))
    return std::nullopt;
  Array array{nb::cast<uint64_t>(own(PyObject_CallMethodNoArgs(value.ptr(), dataPtr.ptr())))};
  if (isNew && array.address)
    tensorClasses.push_back({nb::borrow(value.type()), TorchTensors::like(value, array.address)});
  return array;
}

Array Memory::read(nb::handle value, const std::optional<Array> &peeked, nb::handle label) const {
  auto placed = [&](const Array &array) {
    return Array{.address = array.address, .readOnly = array.readOnly, .isOnHost = isHost};
  };
  if (!needsExtents && peeked)
    return placed(*peeked);
  if (std::optional<Array> array = needsExtents ? std::nullopt : peek(value))
    return placed(*array);
  nb::object found = locate(value, label);
  return {nb::cast<uint64_t>(found[0]), nb::cast<bool>(found[1]), nb::cast<uint64_t>(found[2]),
          nb::cast<uint64_t>(found[3]), nb::cast<bool>(found[4])};
}

void bindMemory(nb::module_ &module) {
  nb::class_<Memory>(module, "Memory").def(nb::init<const std::string &, bool, nb::callable>());
  module.def("import_dlpack", [](nb::handle value) {
    nb::ndarray<> writable;
    bool readOnly = !nb::try_cast(value, writable, /*convert=*/false);
    auto array = nb::cast<nb::ndarray<nb::ro>>(value, /*convert=*/false);
    return nb::make_tuple(reinterpret_cast<uintptr_t>(array.data()), readOnly, array.device_type());
  });
}

} // namespace prong::python
