#include "python/native/Dispatcher.h"

#include "python/native/CallKey.h"
#include "python/native/Launcher.h"
#include "python/native/QuickPath.h"

namespace prong::python {
namespace {

/// Each dispatcher has its own, as they remember where they were found.
struct Names {
  Attribute base{"base"};
  Attribute blockShape{"block_shape"};
  Attribute caches{"_prong_device_caches"};
  Attribute currentDevice{"current_device"};
  Attribute currentStream{"current_stream"};
  Attribute debug{"debug"};
  Attribute debugKnob{"debug"};
  Attribute dtype{"dtype"};
  Attribute enterHook{"launch_enter_hook"};
  Attribute exitHook{"launch_exit_hook"};
  Attribute hasOneDevice{"has_one_device"};
  Attribute launcher{"_run"};
  Attribute preRunHooks{"pre_run_hooks"};
  Attribute usedGlobals{"used_global_vals"};
};

bool isTrue(nb::handle value) { return value.is(Py_True) || (!value.is(Py_False) && bool(nb::bool_(value))); }

/// `grid` as a list or tuple of one to three sizes.
nb::object checkGrid(nb::handle grid) {
  nb::object sizes = own(PySequence_Fast(grid.ptr(), "a grid must be a tuple of sizes, or a function that gives one"));
  if (Py_ssize_t rank = PySequence_Fast_GET_SIZE(sizes.ptr()); rank < 1 || rank > 3)
    nb::raise_type_error("a grid has one to three sizes, and this one has %zd", rank);
  return sizes;
}

class Dispatcher : public QuickPath {
public:
  Dispatcher(nb::object run, nb::object getItem, nb::object runInTriton, Memory memory, nb::object placement,
             nb::object knobs, nb::handle described)
      : QuickPath(std::move(run), std::move(getItem)), memory(std::move(memory)), placement(std::move(placement)),
        knobs(std::move(knobs)), runInTriton(std::move(runInTriton)), isVariadic(described.is_none()) {
    if (isVariadic)
      return;
    for (nb::handle parameter : described) {
      positions[parameter[0]] = parameters.size();
      nb::object fallback = nb::len(parameter) > 2 ? parameter[2] : nb::object();
      parameters.push_back({parameter[0], nb::cast<bool>(parameter[1]), fallback});
    }
  }

  nb::object launch(const Attributes &function, nb::handle grid, const Call &call) override {
    Arguments arguments(parameters.size());
    CallKey key(numbers);
    if (isVariadic || hasHooks(function) || !bind(call, arguments, key) || !describe(function, arguments, key))
      return fallBack(function, grid, call);

    nb::object device = zero, stream = zero;
    if (place) {
      if (!isTrue(names.hasOneDevice.of(*place)))
        device = own(PyObject_CallNoArgs(names.currentDevice.of(*place).ptr()));
      stream = own(PyObject_CallOneArg(names.currentStream.of(*place).ptr(), device.ptr()));
    }
    if (nb::object kernel = recall(function, device, key); kernel.is_valid() && globalsAreUnchanged(function)) {
      nb::object run = nb::borrow(names.launcher.ownOf(Attributes(kernel)));
      if (run.is_valid() && run.type().is(launcherClass)) {
        nb::object sizes = evaluate(grid, arguments);
        nb::inst_ptr<Launcher>(run)->launch(
            {PySequence_Fast_ITEMS(sizes.ptr()), size_t(PySequence_Fast_GET_SIZE(sizes.ptr()))}, stream,
            {arguments.data(), arguments.size()});
        return kernel;
      }
    }
    nb::object kernel = fallBack(function, grid, call);
    remember(function, device, key, kernel);
    return kernel;
  }

private:
  struct Parameter {
    nb::object name;
    bool isConstexpr;
    nb::object defaultValue; ///< Null if there is none.
  };

  nb::object fallBack(const Attributes &function, nb::handle grid, const Call &call) const {
    return call.passTo(runInTriton(function.object, grid));
  }

  bool hasHooks(const Attributes &function) const {
    nb::object before = names.preRunHooks.of(function);
    return (PyList_CheckExact(before.ptr()) ? PyList_GET_SIZE(before.ptr()) != 0 : isTrue(before)) ||
           isHookSet(names.enterHook.of(settings)) || isHookSet(names.exitHook.of(settings));
  }

  /// Options are numbered after the parameters, as they turn up.
  size_t positionOf(nb::handle keyword) {
    if (nb::handle position = find(positions, keyword); position.is_valid())
      return PyLong_AsSize_t(position.ptr());
    size_t next = positions.size();
    positions[keyword] = next;
    return next;
  }

  /// Gives each parameter its value, and puts the other keywords, which are options, in the key.
  bool bind(const Call &call, Arguments &arguments, CallKey &key) {
    if (call.positionalCount > parameters.size())
      return false;
    for (size_t index = 0; index < call.positionalCount; ++index)
      arguments[index].value = call.values[index];
    for (size_t index = 0; index < call.keywordCount(); ++index) {
      nb::handle value = call.values[call.positionalCount + index];
      size_t position = positionOf(PyTuple_GET_ITEM(call.keywords, index));
      if (position >= parameters.size()) {
        key.add(CallKey::Keyword, position);
        if (!key.addConstant(value))
          return false;
      } else if (std::exchange(arguments[position].value, value).is_valid()) {
        return false;
      }
    }
    for (size_t index = call.positionalCount; index < parameters.size(); ++index)
      if (!arguments[index].value.is_valid() && !(arguments[index].value = parameters[index].defaultValue).is_valid())
        return false;
    return true;
  }

  bool describe(const Attributes &function, Arguments &arguments, CallKey &key) {
    for (size_t index = 0; index < parameters.size(); ++index)
      if (parameters[index].isConstexpr ? !key.addConstant(arguments[index].value) : !addValue(arguments[index], key))
        return false;
    return key.addConstant(names.debug.of(function)) && key.addConstant(names.debugKnob.of(settings));
  }

  /// Adds all that a kernel may be specialised on, of a value that it gets at run time.
  bool addValue(Argument &argument, CallKey &key) {
    PyObject *value = argument.value.ptr();
    if (PyLong_CheckExact(value)) {
      int overflow = 0;
      int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
      key.add(CallKey::Integer, (number == 1) | (number % 16 == 0) << 1 | (number == int32_t(number)) << 2);
      return !overflow;
    }
    if (PyFloat_CheckExact(value) || PyBool_Check(value) || value == Py_None) {
      key.add(value == Py_None ? CallKey::None : PyBool_Check(value) ? CallKey::Bool : CallKey::Float);
      return true;
    }
    if (PyTuple_Check(value))
      return key.addTuple(value, [&](nb::handle item) {
        Argument part{item};
        return addValue(part, key);
      });
    if (argument.value.type().is(descriptorClass)) {
      key.add(CallKey::Descriptor);
      return key.addObject(nb::getattr(nb::getattr(value, names.base.name), names.dtype.name)) &&
             key.addConstant(nb::tuple(nb::getattr(value, names.blockShape.name)));
    }
    if (!(argument.peeked = memory.peek(value)))
      return false;
    const Array &array = *argument.peeked;
    key.add(CallKey::Pointer, (array.address % 16 == 0) | uint64_t{array.elementCode} << 1);
    return array.elementCode || key.addObject(nb::getattr(value, names.dtype.name, nb::none()));
  }

  /// Triton's dictionary of the function's kernels for `device`, or null.
  nb::object kernelsOf(const Attributes &function, nb::handle device) const {
    nb::handle caches = find(names.caches.of(function), device);
    return caches.is_valid() ? nb::borrow<nb::tuple>(caches)[0] : nb::object();
  }

  nb::object recall(const Attributes &function, nb::handle device, const CallKey &key) {
    nb::object kernels = kernelsOf(function, device);
    const nb::object *name = decisions.find(key);
    return kernels.is_valid() && name ? nb::borrow(find(kernels, *name)) : nb::object();
  }

  void remember(const Attributes &function, nb::handle device, const CallKey &key, nb::handle kernel) {
    if (nb::object kernels = kernelsOf(function, device); kernels.is_valid())
      for (auto [name, filed] : nb::borrow<nb::dict>(kernels))
        if (filed.is(kernel))
          decisions[key] = nb::borrow(name);
  }

  /// Triton keeps {(name, _): (value when compiled, globals)}. An immutable object is compared only once.
  bool globalsAreUnchanged(const Attributes &function) {
    size_t index = 0;
    for (auto [label, use] : nb::borrow<nb::dict>(names.usedGlobals.of(function))) {
      nb::object then = use[0], now = nb::borrow(find(nb::object(use[1]), nb::object(label[0])));
      if (!now.is_valid())
        return false;
      if (index == equalGlobals.size())
        equalGlobals.emplace_back();
      if (!now.is(equalGlobals[index].first) || !then.is(equalGlobals[index].second)) {
        if (now.not_equal(then))
          return false;
        if (Py_TYPE(now.ptr())->tp_hash != PyObject_HashNotImplemented)
          equalGlobals[index] = {now, then};
      }
      ++index;
    }
    return true;
  }

  /// The sizes of a grid, which may be a function of the arguments by name.
  nb::object evaluate(nb::handle grid, const Arguments &arguments) const {
    nb::object sizes = nb::borrow(grid);
    if (!PyTuple_CheckExact(grid.ptr()) && PyCallable_Check(grid.ptr())) {
      nb::dict named;
      for (size_t index = 0; index < parameters.size(); ++index)
        named[parameters[index].name] = arguments[index].value;
      sizes = grid(named);
    }
    return checkGrid(sizes);
  }

  Names names;
  Memory memory;
  nb::object placement, knobs, runInTriton;
  Attributes settings{knobs};
  std::optional<Attributes> place = placement.is_none() ? std::nullopt : std::optional(Attributes(placement));
  bool isVariadic;
  nb::handle launcherClass = nb::type<Launcher>();
  nb::object zero = nb::int_(0);
  nb::object descriptorClass = nb::module_::import_("triton.tools.tensor_descriptor").attr("TensorDescriptor");
  std::vector<Parameter> parameters;
  nb::dict positions; ///< Of the parameters and options, by name.
  nb::dict numbers;   ///< Of the objects in keys.
  Decisions<nb::object> decisions;
  std::vector<std::pair<nb::object, nb::object>> equalGlobals;
};

} // namespace

void bindDispatcher(nb::module_ &module) {
  nb::class_<Dispatcher, QuickPath>(module, "Dispatcher")
      .def(nb::init<nb::object, nb::object, nb::object, Memory, nb::object, nb::object, nb::handle>(), nb::arg("run"),
           nb::arg("getitem"), nb::arg("run_in_triton"), nb::arg("memory"), nb::arg("placement").none(),
           nb::arg("knobs"), nb::arg("parameters").none());
  module.def("check_grid", checkGrid, nb::arg("grid").none());
}

} // namespace prong::python
