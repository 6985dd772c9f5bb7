#include "python/native/TorchTensors.h"

#include <algorithm>
#include <span>

#include <dlfcn.h>

namespace prong::python {

std::optional<TorchTensors> TorchTensors::like(nb::handle sample, uint64_t address) {
  void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  auto load = [&]<typename Function>(Function &function, const char *name) {
    return (function = reinterpret_cast<Function>(dlsym(library, name))) != nullptr;
  };
  TorchTensors all;
  if (!library || !load(all.getAddress, "aoti_torch_get_data_ptr") || !load(all.getDtype, "aoti_torch_get_dtype") ||
      !load(all.getDeviceType, "aoti_torch_get_device_type") || !load(all.getLayout, "aoti_torch_get_layout"))
    return std::nullopt;

  // An `at::Tensor` is one pointer, which Python knows as `_cdata`.
  nb::object base = nb::module_::import_("torch").attr("_C").attr("TensorBase");
  auto *type = reinterpret_cast<PyTypeObject *>(base.ptr());
  if (!PyObject_TypeCheck(sample.ptr(), type))
    return std::nullopt;
  std::span words(reinterpret_cast<uintptr_t *>(sample.ptr()), type->tp_basicsize / sizeof(uintptr_t));
  auto tensor = std::ranges::find(words, nb::cast<uintptr_t>(sample.attr("_cdata")));
  if (tensor == words.end() || all.getDeviceType(&*tensor, &all.deviceType) != 0 ||
      all.getLayout(&*tensor, &all.layout) != 0)
    return std::nullopt;
  all.offset = (tensor - words.begin()) * sizeof(uintptr_t);
  std::optional<Tensor> seen = all.read(sample);
  return seen && seen->address == address ? std::optional(all) : std::nullopt;
}

std::optional<TorchTensors::Tensor> TorchTensors::read(nb::handle value) const {
  void *tensor = reinterpret_cast<char *>(value.ptr()) + offset, *address = nullptr;
  int32_t ownDeviceType = 0, ownLayout = 0, dtype = 0;
  if (getDeviceType(tensor, &ownDeviceType) != 0 || ownDeviceType != deviceType || getLayout(tensor, &ownLayout) != 0 ||
      ownLayout != layout || getDtype(tensor, &dtype) != 0 || getAddress(tensor, &address) != 0)
    return std::nullopt;
  return Tensor{reinterpret_cast<uintptr_t>(address), dtype};
}

} // namespace prong::python
