#include "python/native/Attributes.h"

namespace prong::python {

nb::handle Attribute::search(nb::handle dictionary) const {
  nb::handle value = find(dictionary, name);
  PyObject *key = nullptr;
  position = -1;
  if (value.is_valid())
    for (Py_ssize_t here = 0, next = 0; position < 0 && PyDict_Next(dictionary.ptr(), &next, &key, nullptr);
         here = next)
      if (name.is(key))
        position = here;
  return value;
}

nb::handle Attribute::searchClass(PyTypeObject *type) const {
  classValue = _PyType_Lookup(type, name.ptr());
  classVersion = type->tp_version_tag;
  return classValue;
}

} // namespace prong::python
