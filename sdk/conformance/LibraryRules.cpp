#include "sdk/conformance/Rules.h"

#include "core/cli/Streams.h"
#include "prong/sdk/Backend.h"
#include "prong/sdk/CustomOp.h"
#include "prong/sdk/Runtime.h"
#include "sdk/conformance/BarePlugin.h"

#include <filesystem>
#include <future>
#include <link.h>
#include <list>
#include <set>

namespace prong::conformance {
namespace {

// ---- The file ----

/// Calls `visit(item, strings)` for each item of the library's sections of `type`.
template <typename Item, typename Visit>
void forEachItem(const std::string &library, uint32_t type, Visit visit) {
  std::string image = cli::readFile(library);
  auto at = [&]<typename Struct>(uint64_t offset, Struct value) {
    require(image.copy(reinterpret_cast<char *>(&value), sizeof value, offset) == sizeof value, "it is truncated");
    return value;
  };
  auto header = at(0, ElfW(Ehdr){});
  if (header.e_shnum == 0)
    throw Unsupported("the library has no section headers");
  auto sectionAt = [&](size_t index) { return at(header.e_shoff + index * sizeof(ElfW(Shdr)), ElfW(Shdr){}); };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    ElfW(Shdr) section = sectionAt(index);
    for (size_t offset = 0; section.sh_type == type && offset < section.sh_size; offset += sizeof(Item))
      visit(at(section.sh_offset + offset, Item{}), &image.at(sectionAt(section.sh_link).sh_offset));
  }
}

void exportsNothingElse(const Subject &subject) {
  const std::set<std::string> allowed = {"prong_plugin_entry", "_init", "_fini", "_edata", "_end", "__bss_start"};
  sdk::Names others;
  forEachItem<ElfW(Sym)>(subject.entry.library, SHT_DYNSYM, [&](ElfW(Sym) symbol, const char *strings) {
    bool isExported = symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
    // A version's own name is an absolute symbol.
    if (isExported && symbol.st_shndx != SHN_ABS && !allowed.contains(strings + symbol.st_name))
      others.emplace_back(strings + symbol.st_name);
  });
  if (!others.empty())
    throw Broken("it exports '" + others.front() + "' and " + std::to_string(others.size() - 1) +
                 " more; hide them with a version script, as prong_add_plugin does");
}

void linksNothingShared(const Subject &subject) {
  forEachItem<ElfW(Dyn)>(subject.entry.library, SHT_DYNAMIC, [](ElfW(Dyn) item, const char *strings) {
    if (item.d_tag != DT_NEEDED)
      return;
    std::string needed = std::filesystem::path(strings + item.d_un.d_val).filename();
    for (const char *forbidden : {"libprong.", "libLLVM", "libMLIR"})
      require(!needed.starts_with(forbidden), "it needs " + needed + "; link LLVM statically, and nothing of the host");
  });
}

// ---- The entry and the tables ----

/// Offers the plugin a range of versions, and requires it to accept exactly if it speaks one of them.
prong_handshake offer(const Subject &subject, uint32_t oldest, uint32_t newest) {
  prong_handshake handshake{oldest, newest};
  bool accepts = openEntry(subject.entry.library)(&handshake) != nullptr;
  std::string offered = "offered versions " + std::to_string(oldest) + " to " + std::to_string(newest) + ", it ";
  require(handshake.plugin_oldest > 0 && handshake.plugin_oldest <= handshake.plugin_newest,
          offered + "did not say which it speaks");
  require(accepts == (oldest <= handshake.plugin_newest && handshake.plugin_oldest <= newest),
          offered + (accepts ? "accepted" : "refused") + ", and says that it speaks " +
              std::to_string(handshake.plugin_oldest) + " to " + std::to_string(handshake.plugin_newest));
  return handshake;
}

void acceptsNewerHost(const Subject &subject) {
  for (uint32_t newest : {PRONG_ABI_VERSION, PRONG_ABI_VERSION + 1, PRONG_ABI_VERSION + 1000})
    offer(subject, PRONG_ABI_VERSION, newest);
}

void refusesOtherVersions(const Subject &subject) {
  prong_handshake own = offer(subject, PRONG_ABI_VERSION, PRONG_ABI_VERSION);
  offer(subject, 0, own.plugin_oldest - 1);
  offer(subject, own.plugin_newest + 1, own.plugin_newest + 9);
}

void tablesGiveSizes(const Subject &subject) {
  BarePlugin bare(subject.entry.library);
  auto checkSize = [](const auto *table, const std::string &name, uint32_t inVersion1) {
    constexpr uint32_t absurd = 4096;
    if (table)
      require(table->size >= inVersion1 && table->size < absurd && table->size % alignof(void *) == 0,
              "a " + name + " has the size " + std::to_string(table->size) + "; set it to the struct's sizeof");
  };
  checkSize(bare.plugin, "prong_plugin", 56);
  checkSize(bare.backend, "prong_backend", 40);
  checkSize(bare.runtime, "prong_runtime", 120);
  for (const auto *op : bare.ops)
    checkSize(op, "prong_custom_op", 80);
  for (const auto *hint : bare.hints)
    checkSize(hint, "prong_hint_handler", 56);
  for (const auto *pass : bare.passes)
    checkSize(pass, "prong_pass", 56);
}

void unknownIdsGiveNull(const Subject &subject) {
  sdk::Names ids = {"", "prong.", "nobody.nothing/1"};
  for (std::string id : {PRONG_BACKEND_ID, PRONG_RUNTIME_ID, PRONG_CUSTOM_OP_ID, PRONG_HINT_HANDLER_ID, PRONG_PASS_ID})
    ids.insert(ids.end(), {id + "000", id.substr(0, id.find('/')), id.substr(0, id.find('/')) + "/0"});
  BarePlugin bare(subject.entry.library);
  for (const std::string &id : ids)
    require(!bare.plugin->get_interface(id.c_str()), "it gave a table for '" + id + "'");
}

/// The host checks that the library offers what is listed. Several entries may share what one library offers.
void agreesWithEntry(const Subject &subject) {
  const char *version = nullptr;
  cli::check(prong_host_load_plugin(subject.host, subject.entry.name, &version));
  std::vector<Claim> claims = BarePlugin(subject.entry.library).claims();
  for (const auto *at = prong_host_get_registry(subject.host)->entries; *at; ++at) {
    const prong_entry &entry = **at;
    std::array lists = {entry.targets, entry.runs, entry.ops, entry.hints, entry.passes};
    for (size_t i = 0; i < lists.size() && std::string_view(entry.library) == subject.entry.library; ++i)
      for (const std::string &listed : sdk::fromAbi(lists[i]))
        std::erase(claims[i].names, lists[i] == entry.hints ? listed.substr(listed.rfind('.') + 1) : listed);
  }
  for (const Claim &claim : claims)
    if (!claim.names.empty())
      throw Broken("the library offers '" + claim.names.front() + "', which is not in the entry's '" + claim.key + "'");
}

// ---- Calls ----

/// A struct as a later host would pass it.
template <typename Struct>
struct Longer {
  Longer(const Struct &given, bool isLonger) : known(given) {
    known.size = isLonger ? sizeof(Longer) : sizeof(Struct);
    unknown.fill(UINT64_MAX / 3);
  }
  Struct known;
  std::array<uint64_t, 8> unknown;
};

/// One instance of the plugin, with this class as its host.
class Instance : Longer<prong_services> {
public:
  explicit Instance(const Subject &subject, bool isLonger = false)
      : Longer({0, makeError, [](const prong_services *, const char *) {},
                [](const prong_services *, const char *) -> const void * { return nullptr; }},
               isLonger),
        bare(subject.entry.library), isLonger(isLonger) {
    sdk::Properties options = chooseOptions(subject.entry);
    sdk::AbiStorage storage;
    if (std::optional<sdk::Error> error = take(bare.plugin->create(&known, sdk::toAbi(options, storage), &instance)))
      throw Broken("create failed: " + error->message);
    for (const std::string &backend : sdk::fromAbi(subject.entry.targets))
      targets.push_back({.backend = backend, .arch = "no-such-arch"});
    for (const Rig &rig : subject.rigs) {
      try {
        if (subject.hasBackend())
          targets.push_back(sdk::fromAbi(rig.describe().target));
      } catch (const Unsupported &) { // A bare target, and no device.
      }
    }
  }
  ~Instance() { bare.plugin->destroy(instance); }

  /// Makes every call that needs no IR, right and wrong, and returns what they gave.
  std::string exercise() {
    std::string transcript;
    for (const sdk::Target &target : targets) {
      sdk::AbiStorage storage;
      Longer<prong_target> lent(*sdk::toAbi(target, storage), isLonger);
      transcript += ask<prong_description>("describe", bare.backend->describe, &lent.known);
    }
    if (bare.runtime) {
      transcript += ask<prong_device_info>("describe_device", bare.runtime->describe_device, PRONG_CURRENT_DEVICE);
      std::string missing = ask<prong_device_info>("describe_device", bare.runtime->describe_device, INT32_MAX);
      note(errorFlaws, missing == outcomeOf(sdk::Error::unavailable("")),
           "describe_device must fail with PRONG_ERROR_UNAVAILABLE for a device that does not exist");
    }
    for (const prong_custom_op *op : bare.ops)
      for (std::vector<Type> &types : listSampleInputs(sdk::fromAbi(op->inputs).size()))
        transcript += infer(*op, {std::move(types), defaultsOf(op->attributes)});
    return transcript;
  }

  std::set<std::string> errorFlaws, receiverFlaws;

private:
  sdk::Properties chooseOptions(const prong_entry &entry) const {
    sdk::Properties options = defaultsOf(bare.plugin->options);
    for (const auto &[name, value] : sdk::fromAbi(entry.options)) {
      auto option = options.find(name);
      if (option == options.end())
        continue;
      const auto *text = std::get_if<std::string>(&value);
      if (option->second.index() == value.index())
        option->second = value;
      else if (text && std::holds_alternative<sdk::Path>(option->second))
        option->second = sdk::Path{std::filesystem::path(entry.file).parent_path() / *text};
      else if (std::holds_alternative<int64_t>(value) && std::holds_alternative<double>(option->second))
        option->second = static_cast<double>(std::get<int64_t>(value));
    }
    return options;
  }

  void note(std::set<std::string> &flaws, bool holds, const std::string &otherwise) {
    if (std::lock_guard lock(mutex); !holds)
      flaws.insert(otherwise);
  }

  static prong_error *makeError(const prong_services *services, const prong_error_info *info) {
    auto &self = *static_cast<Instance *>(reinterpret_cast<Longer *>(const_cast<prong_services *>(services)));
    sdk::Error error = sdk::fromAbi(info);
    self.note(self.errorFlaws, error.kind == sdk::readSized(info).kind && !error.message.empty(),
              "it made an error without a known kind or without a message");
    std::lock_guard lock(self.mutex);
    return reinterpret_cast<prong_error *>(&self.errors.emplace_back(std::move(error)));
  }

  std::optional<sdk::Error> take(prong_error *returned) {
    if (!returned)
      return std::nullopt;
    std::lock_guard lock(mutex);
    auto made =
        std::ranges::find(errors, static_cast<void *>(returned), [](sdk::Error &error) -> void * { return &error; });
    require(made != errors.end(), "it returned an error that make_error did not make");
    sdk::Error error = std::move(*made);
    errors.erase(made);
    return error;
  }

  static std::string outcomeOf(const sdk::Error &error) { return "error " + std::to_string(error.kind) + "\n"; }
  static std::string outcomeOf(const prong_description *given) { return sdk::fromAbi(given).target.arch + "\n"; }
  static std::string outcomeOf(const prong_device_info *given) { return sdk::fromAbi(given).name + "\n"; }

  template <typename Given, typename Function, typename Argument>
  std::string ask(const std::string &name, Function function, Argument argument) {
    sdk::Names answers;
    auto receive = [](void *context, const Given *given) noexcept {
      static_cast<sdk::Names *>(context)->push_back(outcomeOf(given));
    };
    if (std::optional<sdk::Error> error = take(function(instance, argument, +receive, &answers))) {
      note(errorFlaws, error->kind != PRONG_ERROR_PLUGIN_FAULT, name + " reported a fault: " + error->message);
      return outcomeOf(*error);
    }
    note(receiverFlaws, answers.size() == 1,
         name + " succeeded after " + std::to_string(answers.size()) + " calls of receive");
    return answers.empty() ? "" : answers.front();
  }

  std::string infer(const prong_custom_op &op, const sdk::OpCall &call) {
    sdk::AbiStorage storage;
    Longer<prong_op_call> lent(*sdk::toAbi(call, storage), isLonger);
    std::array<prong_ir_type, PRONG_MAX_RESULTS> results{};
    std::optional<sdk::Error> error = take(op.infer(instance, &lent.known, results.data()));
    if (!error)
      return sdk::fromAbi(results[0]).text() + "\n";
    note(errorFlaws, error->kind == PRONG_ERROR_BAD_INPUT,
         std::string("op '") + op.name +
             "' must refuse a call with PRONG_ERROR_BAD_INPUT, and said: " + error->message);
    return outcomeOf(*error);
  }

  BarePlugin bare;
  bool isLonger;
  void *instance = nullptr;
  std::vector<sdk::Target> targets;
  std::mutex mutex;
  std::list<sdk::Error> errors;
};

void requireNone(const std::set<std::string> &flaws) {
  if (!flaws.empty())
    throw Broken(*flaws.begin());
}

void acceptsLongerStructs(const Subject &subject) {
  std::string usual = Instance(subject).exercise();
  require(Instance(subject, /*isLonger=*/true).exercise() == usual,
          "its answers change when the host's structs have grown; accept any size from today's on");
}

void instancesAreApart(const Subject &subject) {
  std::string alone = Instance(subject).exercise();
  auto first = std::make_unique<Instance>(subject);
  Instance second(subject);
  bool firstAgrees = first->exercise() == alone;
  first.reset();
  require(firstAgrees && second.exercise() == alone,
          "an instance answers differently once another is made or destroyed");
}

void errorsAreWellMade(const Subject &subject) {
  Instance instance(subject);
  instance.exercise();
  requireNone(instance.errorFlaws);
}

void receivesOnce(const Subject &subject) {
  Instance instance(subject);
  instance.exercise();
  requireNone(instance.receiverFlaws);
}

void worksOnThreads(const Subject &subject) {
  Instance shared(subject);
  auto exerciseBoth = [&] { return shared.exercise() + Instance(subject).exercise(); };
  std::vector<std::future<std::string>> threads(8);
  for (std::future<std::string> &thread : threads)
    thread = std::async(std::launch::async, exerciseBoth);
  for (std::future<std::string> &thread : threads)
    thread.wait();
  std::string alone = exerciseBoth();
  for (std::future<std::string> &thread : threads)
    require(thread.get() == alone, "its answers change when several threads call it at once");
}

} // namespace

std::vector<Test> listLibraryRules(const Subject &subject) {
  return {makeRule(1, "it loads, and exports prong_plugin_entry", subject,
                   [](const Subject &tested) { openEntry(tested.entry.library); }),
          makeRule(2, "it exports nothing else", subject, exportsNothingElse),
          makeRule(3, "it links neither the host nor a shared LLVM", subject, linksNothingShared),
          makeRule(4, "it accepts a newer host that still offers its version", subject, acceptsNewerHost),
          makeRule(5, "it refuses a host that is too old or too new", subject, refusesOtherVersions),
          makeRule(6, "each table gives its size", subject, tablesGiveSizes),
          makeRule(7, "it accepts structs that have grown", subject, acceptsLongerStructs),
          makeRule(8, "an unknown id gives null", subject, unknownIdsGiveNull),
          makeRule(9, "it agrees with its registry entry", subject, agreesWithEntry),
          makeRule(10, "its instances are independent", subject, instancesAreApart),
          makeRule(11, "a wrong call gives a proper error", subject, errorsAreWellMade),
          makeRule(12, "a call that succeeds gives one answer", subject, receivesOnce),
          makeRule(13, "it answers on several threads at once", subject, worksOnThreads)};
}

} // namespace prong::conformance
