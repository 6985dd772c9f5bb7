// A loaded kernel that takes Python values.
#pragma once

#include "python/native/Memory.h"
#include "python/native/Staging.h"

#include <boost/container/small_vector.hpp>

#include <span>
#include <vector>

namespace prong::python {

/// The value given for one parameter of a @triton.jit function.
struct Argument {
  nb::handle value;
  std::optional<Array> peeked; ///< What Memory::peek said of it, if it has been asked.
};
using Arguments = boost::container::small_vector<Argument, 32>;

/// Whether a launch hook of Triton's would call anything. It may be None, a function or a HookChain.
bool isHookSet(nb::handle hook);

class Launcher {
public:
  /// Loads `artifact` on `device`. `parameters` says how the function's parameters, constants included, become the
  /// artifact's signature. Each is a triple (label for errors, parts, expand), and is one of:
  ///   a constant, which is not passed       (label, None, None)
  ///   a scalar or a pointer                 (label, True, None)
  ///   a tuple                               (label, [parameter, ...], None)
  ///   a value that stands for a tuple       (label, [parameter, ...], function that gives the tuple)
  /// `allocateScratch` is None, or what `Adapter.scratch_allocator` gives. `device` must outlive the launcher.
  /// `unbounded` is None, or gives the launcher for a grid that is larger than the artifact allows.
  Launcher(const Device &device, const Artifact &artifact, Memory memory, const nb::list &parameters,
           nb::object allocateScratch, nb::object unbounded);

  /// Queues the kernel. `grid` holds one to three integers, and `stream` is an integer or None.
  void launch(std::span<PyObject *const> grid, nb::handle stream, std::span<const Argument> arguments) const;

  nb::dict properties() const { return toPython(prong_kernel_get_properties(kernel.get())); }

private:
  struct Parameter {
    enum Kind { Constant, Leaf, Tuple } kind = Constant;
    nb::object label;
    uint32_t type = 0;      ///< Of a leaf: its prong_argument_type.
    bool isWritten = false; ///< Of a pointer.
    std::vector<Parameter> parts;
    nb::object expand;
  };
  struct Packed : boost::container::small_vector<prong_argument, 32> {
    std::vector<HostArgument> toCopy;
  };

  Parameter parse(nb::handle triple, std::span<const prong_argument_spec> &signature) const;
  void pack(const Parameter &parameter, const Argument &argument, Packed &packed) const;

  prong_device *device;
  bool hasOwnMemory;
  Kernel kernel;
  Memory memory;
  nb::object allocateScratch, unbounded;
  std::array<uint32_t, 3> mostPrograms;
  std::string name;
  std::vector<Parameter> parameters;
};

/// Adds Launcher to `module`. Calling one follows Triton's convention for `CompiledKernel.run`.
void bindLauncher(nb::module_ &module);

} // namespace prong::python
