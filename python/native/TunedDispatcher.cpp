#include "python/native/TunedDispatcher.h"

#include "python/native/CallKey.h"
#include "python/native/QuickPath.h"

#include <vector>

namespace prong::python {
namespace {

/// Each dispatcher has its own, as they remember where they were found.
struct Names {
  Attribute bestConfig{"best_config"};
  Attribute cache{"_prong_cache"};
  Attribute configs{"configs"};
  Attribute dtype{"dtype"};
  Attribute function{"fn"};
  Attribute kwargs{"kwargs"};
  Attribute preHook{"pre_hook"};
};

/// The very objects that a dictionary held.
class Snapshot {
public:
  explicit Snapshot(nb::handle watched) : dictionary(nb::cast<nb::dict>(watched)) {
    for (auto [name, value] : dictionary)
      items.emplace_back(nb::borrow(name), nb::borrow(value));
  }

  bool isCurrent() const {
    if (dictionary.size() != items.size())
      return false;
    Py_ssize_t position = 0;
    PyObject *name = nullptr, *value = nullptr;
    for (const auto &item : items)
      if (!PyDict_Next(dictionary.ptr(), &position, &name, &value) || !item.first.is(name) || !item.second.is(value))
        return false;
    return true;
  }

private:
  nb::dict dictionary;
  std::vector<std::pair<nb::object, nb::object>> items;
};

/// What one configuration adds to calls that have the keywords of `call`.
struct Additions {
  Additions(const Names &names, const Attributes &source, const Call &call)
      : config(nb::borrow(source.object)), attributes(source.dictionary), constants(names.kwargs.of(source)),
        isPlain(names.preHook.of(source).is_none()) {
    nb::list allNames = call.keywords ? nb::list(nb::handle(call.keywords)) : nb::list();
    for (auto [name, value] : nb::cast<nb::dict>(config.attr("all_kwargs")())) {
      isPlain &= PySequence_Contains(allNames.ptr(), name.ptr()) == 0;
      allNames.append(name);
      values.push_back(nb::borrow(value));
    }
    keywords = nb::tuple(allNames);
  }

  nb::object config;
  Snapshot attributes, constants;
  /// Whether it has no hook, and no keyword of the call's own.
  bool isPlain;
  nb::object keywords;
  std::vector<nb::object> values;
};

class TunedDispatcher : public QuickPath {
public:
  TunedDispatcher(nb::object run, nb::object getItem, nb::object runInTriton, const nb::list &parameters,
                  const nb::frozenset &keys)
      : QuickPath(std::move(run), std::move(getItem)), runInTriton(std::move(runInTriton)), keys(keys) {
    for (nb::handle name : parameters)
      isInKey.push_back(keys.contains(name));
  }

  nb::object launch(const Attributes &tuner, nb::handle grid, const Call &call) override {
    CallKey key(numbers);
    bool hasKey = describe(call, key);
    if (Decision *decision = hasKey ? decisions.find(key) : nullptr)
      if (std::shared_ptr<const Additions> additions = recall(tuner, *decision, call); additions && additions->isPlain)
        return launchWith(*additions, tuner, grid, call);
    nb::object outcome = call.passTo(runInTriton(tuner.object, grid));
    if (hasKey)
      decisions[key].filedUnder = outcome[1];
    return outcome[0];
  }

private:
  struct Decision {
    nb::object filedUnder;
    /// Shared, since another thread may replace it during a launch.
    std::shared_ptr<const Additions> additions;
  };

  bool describe(const Call &call, CallKey &key) const {
    auto add = [&](nb::handle value, bool isWhole) {
      if (isWhole && !key.addConstant(value))
        return false;
      if (PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr()))
        return key.addConstant(nb::none());
      return key.addObject(nb::getattr(value, names.dtype.name, nb::none()));
    };
    key.add(CallKey::Tuple, call.positionalCount);
    for (size_t index = 0; index < call.positionalCount; ++index)
      if (index >= isInKey.size() || !add(call.values[index], isInKey[index]))
        return false;
    for (size_t index = 0; index < call.keywordCount(); ++index) {
      nb::handle name = PyTuple_GET_ITEM(call.keywords, index);
      if (!key.addObject(name) || !add(call.values[call.positionalCount + index], keys.contains(name)))
        return false;
    }
    return true;
  }

  std::shared_ptr<const Additions> recall(const Attributes &tuner, Decision &decision, const Call &call) const {
    nb::object configs = names.configs.of(tuner), config;
    if (nb::len(configs) == 1)
      config = configs[0];
    else if (nb::object cache = names.cache.of(tuner); PyDict_Check(cache.ptr()))
      config = nb::borrow(find(cache, decision.filedUnder));
    if (!config.is_valid())
      return nullptr;
    const Additions *known = decision.additions.get();
    if (!known || !known->config.is(config) || !known->attributes.isCurrent() || !known->constants.isCurrent())
      decision.additions = std::make_shared<Additions>(names, Attributes(config), call);
    return decision.additions;
  }

  nb::object launchWith(const Additions &additions, const Attributes &tuner, nb::handle grid, const Call &call) const {
    if (!names.bestConfig.ownOf(tuner).is(additions.config))
      nb::setattr(tuner.object, names.bestConfig.name, additions.config);
    boost::container::small_vector<PyObject *, 48> values(call.values,
                                                          call.values + call.positionalCount + call.keywordCount());
    for (const nb::object &value : additions.values)
      values.push_back(value.ptr());
    return Call{values.data(), call.positionalCount, additions.keywords.ptr()}.passTo(
        own(PyObject_GetItem(names.function.of(tuner).ptr(), grid.ptr())));
  }

  Names names;
  nb::object runInTriton;
  nb::frozenset keys;
  std::vector<bool> isInKey; ///< For each parameter.
  nb::dict numbers;
  Decisions<Decision> decisions;
};

} // namespace

void bindTunedDispatcher(nb::module_ &module) {
  nb::class_<TunedDispatcher, QuickPath>(module, "TunedDispatcher")
      .def(nb::init<nb::object, nb::object, nb::object, const nb::list &, const nb::frozenset &>());
}

} // namespace prong::python
