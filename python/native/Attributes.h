// Reading the attributes that a launch must look at each time, in a fraction of the time of `getattr`.
#pragma once

#include "python/native/Handles.h"

namespace prong::python {

/// An object with its dictionary. It has no property that hides an entry of that.
struct Attributes {
  explicit Attributes(nb::handle object)
      : object(object), dictionary(own(PyObject_GenericGetDict(object.ptr(), nullptr))) {}

  const nb::handle object;
  const nb::object dictionary;
};

/// One attribute, which is looked for first where it was last time. Guarded by the GIL.
class Attribute {
public:
  explicit Attribute(const char *name) : name(intern(name)) {}

  /// The object's own value, or null.
  nb::handle ownOf(const Attributes &holder) const {
    PyObject *key = nullptr, *value = nullptr;
    if (Py_ssize_t next = position;
        next >= 0 && PyDict_Next(holder.dictionary.ptr(), &next, &key, &value) && name.is(key))
      return value;
    return PyDict_GET_SIZE(holder.dictionary.ptr()) == 0 ? nb::handle() : search(holder.dictionary);
  }

  /// What the object's class has, or null if it has nothing.
  nb::handle ofClass(nb::handle object) const {
    PyTypeObject *type = Py_TYPE(object.ptr());
    return classVersion != 0 && classVersion == type->tp_version_tag ? classValue : searchClass(type);
  }

  nb::object of(const Attributes &holder) const {
    if (nb::handle value = ownOf(holder); value.is_valid())
      return nb::borrow(value);
    nb::handle shared = ofClass(holder.object);
    return shared.is_valid() && !Py_TYPE(shared.ptr())->tp_descr_get ? nb::borrow(shared)
                                                                     : nb::getattr(holder.object, name);
  }

  const nb::object name;

private:
  nb::handle search(nb::handle dictionary) const;
  nb::handle searchClass(PyTypeObject *type) const;

  mutable Py_ssize_t position = -1;
  /// Python gives a class a new version whenever it or a base changes, so until then the class keeps the value alive.
  mutable unsigned classVersion = 0;
  mutable nb::handle classValue;
};

} // namespace prong::python
