#include "python/native/QuickPath.h"

#include <structmember.h>

#include <array>

namespace prong::python {
namespace {

template <typename Body>
PyObject *guarded(Body body) noexcept {
  try {
    return body().release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  }
  return nullptr;
}

/// A kernel with its grid. A plain vectorcall spares each launch a tuple and a dictionary.
struct Bound {
  PyObject head;
  vectorcallfunc call;
  PyObject *path, *kernel, *grid;

  static Bound &of(PyObject *self) { return *reinterpret_cast<Bound *>(self); }

  static PyObject *launch(PyObject *self, PyObject *const *values, size_t count, PyObject *keywords) noexcept {
    return guarded([&] {
      return nb::inst_ptr<QuickPath>(of(self).path)
          ->launch(Attributes(of(self).kernel), of(self).grid, {values, size_t(PyVectorcall_NARGS(count)), keywords});
    });
  }

  static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(of(self).kernel);
    Py_VISIT(of(self).grid);
    return 0;
  }

  static void destroy(PyObject *self) {
    PyObject_GC_UnTrack(self);
    std::array held{of(self).path, of(self).kernel, of(self).grid, reinterpret_cast<PyObject *>(Py_TYPE(self))};
    PyObject_GC_Del(self);
    for (PyObject *each : held)
      Py_DECREF(each);
  }

  static PyTypeObject *makeClass() {
    static std::array<PyMemberDef, 2> members{{{"__vectorcalloffset__", T_PYSSIZET, offsetof(Bound, call), READONLY}}};
    std::array<PyType_Slot, 5> slots{{{Py_tp_members, members.data()},
                                      {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)},
                                      {Py_tp_traverse, reinterpret_cast<void *>(traverse)},
                                      {Py_tp_dealloc, reinterpret_cast<void *>(destroy)}}};
    PyType_Spec spec{"prong._native.BoundKernel", sizeof(Bound), 0,
                     Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
    return reinterpret_cast<PyTypeObject *>(own(PyType_FromSpec(&spec)).release().ptr());
  }
};

nb::object bind(nb::handle path, nb::handle kernel, nb::handle grid) {
  static PyTypeObject *const type = Bound::makeClass();
  nb::object self = own(reinterpret_cast<PyObject *>(PyObject_GC_New(Bound, type)));
  Bound &bound = Bound::of(self.ptr());
  bound = {bound.head, Bound::launch, path.inc_ref().ptr(), kernel.inc_ref().ptr(), grid.inc_ref().ptr()};
  PyObject_GC_Track(self.ptr());
  return self;
}

PyObject *getItem(PyObject *self, PyObject *grid) noexcept {
  return guarded([&] { return QuickPath::bindOrPassOn(self, grid); });
}

PyMethodDef getItemDefinition{"__getitem__", getItem, METH_O, nullptr};

} // namespace

nb::object QuickPath::bindOrPassOn(nb::handle kernel, nb::handle grid) {
  static const nb::handle pathName = intern("_prong_quick_path").release();
  static auto *pathType = reinterpret_cast<PyTypeObject *>(nb::type<QuickPath>().ptr());
  Attributes attributes(kernel);
  nb::handle known = find(attributes.dictionary, pathName);
  nb::object path = known.is_valid() ? nb::borrow(known) : nb::getattr(kernel, pathName);
  if (!PyObject_TypeCheck(path.ptr(), pathType))
    throw nb::type_error("the attribute _prong_quick_path is Prong's");
  const QuickPath &quick = *nb::inst_ptr<QuickPath>(path);
  bool isUsual = quick.runAttribute.ofClass(kernel).is(quick.run) && !quick.runAttribute.ownOf(attributes).is_valid();
  return isUsual ? bind(path, kernel, grid) : quick.getItem(kernel, grid);
}

void bindQuickPath(nb::module_ &module) {
  nb::class_<QuickPath>(module, "QuickPath")
      .def(
          "bind",
          [](nb::handle_t<QuickPath> self, nb::handle kernel, nb::handle grid) { return bind(self, kernel, grid); },
          nb::arg("kernel"), nb::arg("grid").none());
  module.def("make_getitem", [](const nb::type_object &owner) {
    return own(PyDescr_NewMethod(reinterpret_cast<PyTypeObject *>(owner.ptr()), &getItemDefinition));
  });
}

} // namespace prong::python
