// Reads tensors through PyTorch's stable C functions, which takes a fifth of the time of their attributes or of DLPack.
#pragma once

#include "python/native/Handles.h"

#include <optional>

namespace prong::python {

/// The tensors of one class on one kind of device.
class TorchTensors {
public:
  struct Tensor {
    uint64_t address;
    int32_t dtype;
  };

  /// Those like `sample`, whose `data_ptr()` is `address`. Gives nothing unless it is PyTorch's and reads the same.
  static std::optional<TorchTensors> like(nb::handle sample, uint64_t address);

  /// `value` is of the class. Gives nothing if it is on another kind of device, or has no plain address.
  std::optional<Tensor> read(nb::handle value) const;

private:
  /// Each takes the address of an `at::Tensor`, and gives 0 on success.
  template <typename Result>
  using Getter = int32_t (*)(void *tensor, Result *result);

  Getter<void *> getAddress = nullptr;
  Getter<int32_t> getDtype = nullptr, getDeviceType = nullptr, getLayout = nullptr;
  /// Of the `at::Tensor` in the Python object.
  size_t offset = 0;
  int32_t deviceType = 0, layout = 0;
};

} // namespace prong::python
