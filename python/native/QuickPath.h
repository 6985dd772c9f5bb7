// What makes `kernel[grid](...)` reach C++ with no Python frame on the way, for a @triton.jit function or an autotuner.
#pragma once

#include "python/native/Attributes.h"

namespace prong::python {

/// A call in the vectorcall convention: the positional values, then those of `keywords`.
struct Call {
  PyObject *const *values;
  size_t positionalCount;
  PyObject *keywords;

  size_t keywordCount() const { return keywords ? PyTuple_GET_SIZE(keywords) : 0; }
  nb::object passTo(nb::handle callable) const {
    return own(PyObject_Vectorcall(callable.ptr(), values, positionalCount, keywords));
  }
};

/// Each kernel has one, in its attribute `_prong_quick_path`.
class QuickPath {
public:
  /// The path stands for the method `run`. A kernel that has another gets `getItem(kernel, grid)` instead.
  QuickPath(nb::object run, nb::object getItem) : run(std::move(run)), getItem(std::move(getItem)) {}
  virtual ~QuickPath() = default;

  virtual nb::object launch(const Attributes &kernel, nb::handle grid, const Call &call) = 0;

  /// `kernel[grid]`
  static nb::object bindOrPassOn(nb::handle kernel, nb::handle grid);

private:
  const nb::object run, getItem;
  const Attribute runAttribute{"run"};
};

/// Adds QuickPath to `module`, with `make_getitem`; `_native.pyi` describes them.
void bindQuickPath(nb::module_ &module);

} // namespace prong::python
