// Finds the address behind a Python array.
#pragma once

#include "python/native/TorchTensors.h"

#include <optional>
#include <vector>

namespace prong::python {

struct Array {
  uint64_t address = 0;
  bool readOnly = false;
  uint64_t storage = 0; ///< The allocation around `address`; with its size, 0 where it is unknown.
  uint64_t storageBytes = 0;
  bool isOnHost = false;    ///< Whether it must be copied to a device that cannot reach the host's memory.
  uint32_t elementCode = 0; ///< If not 0, it tells the array's dtype from every other.
};

/// The memory that a runtime's kernels can reach. The common arrays are read here, and `prong.arrays` does the rest.
class Memory {
public:
  /// `device` is PyTorch's name for the memory. `locate(value, label)` gives the first five members of an Array, or
  /// raises.
  Memory(const std::string &device, bool needsExtents, nb::callable locate);

  /// Reads a tensor that is on the device, or a buffer if the device is the host, without its storage. Gives nothing
  /// for any other value.
  std::optional<Array> peek(nb::handle value) const;

  /// Reads any array, given what `peek` said if it has been asked. Errors begin with `label`.
  Array read(nb::handle value, const std::optional<Array> &peeked, nb::handle label) const;

private:
  /// A class of which a tensor has been found on the device.
  struct TensorClass {
    nb::object type;
    std::optional<TorchTensors> reader;
  };

  std::optional<Array> peekBuffer(nb::handle value) const;
  std::optional<Array> peekTensor(nb::handle value) const;

  mutable std::vector<TensorClass> tensorClasses; ///< Guarded by the GIL.
  bool isHost;
  bool needsExtents;
  nb::object isOnDevice; ///< The name of the tensor's attribute, such as "is_cuda".
  nb::object dataPtr = intern("data_ptr");
  nb::callable locate;
};

/// Adds Memory to `module`, and `import_dlpack`.
void bindMemory(nb::module_ &module);

} // namespace prong::python
