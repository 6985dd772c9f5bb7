// The command line of `prong`: its grammar, its help and its exit status.
#include "core/cli/Commands.h"
#include "core/cli/Installation.h"

#include <CLI/CLI.hpp>

#include <iostream>

using namespace prong;
using namespace prong::cli;

namespace {

enum ExitStatus { Succeeded = 0, JobFailed = 1, WrongCall = 2 };

const CLI::Validator isAssignment(
    [](const std::string &word) {
      size_t equals = word.find('=');
      return equals == 0 || equals == std::string::npos ? "expected NAME=VALUE, found '" + word + "'" : "";
    },
    "");

/// Adds an option that may be repeated and takes one word each time, so that it never swallows a positional.
CLI::Option *addRepeated(CLI::App &app, const std::string &flags, sdk::Names &words, const std::string &help) {
  return app.add_option(flags, words, help)->allow_extra_args(false);
}

CLI::Option *addAssignments(CLI::App &app, const std::string &flags, sdk::Properties &values, const std::string &help) {
  auto assign = [&values](const sdk::Names &words) {
    for (const std::string &word : words)
      values[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  };
  return app.add_option_function<sdk::Names>(flags, assign, help)
      ->allow_extra_args(false)
      ->check(isAssignment)
      ->option_text("NAME=VALUE");
}

CLI::Option *addSource(CLI::App &app, KernelSource &source) {
  app.add_option("FILE", source.file,
                 "Triton IR (a .ttir file, or the front end's raw output) or an artifact; - reads the standard input")
      ->required()
      ->option_text(" ");
  addAssignments(app, "-O,--option", source.options, "An option of the compile; `prong doctor TARGET` lists them");
  return app
      .add_option("-t,--target", source.target,
                  "BACKEND:ARCH, or BACKEND alone for the device present; `prong plugins` lists the backends")
      ->option_text("TARGET");
}

CLI::App *addCommand(CLI::App &parent, CompileCommand &command) {
  CLI::App &app = *parent.add_subcommand("compile", "Compile a kernel for a target. No device is needed.");
  addSource(app, command.source)->required();
  app.add_option("-o,--output", command.output,
                 "Where to write; by default NAME.prong here, or the standard output with --emit")
      ->option_text("OUT");
  app.add_option("--emit", command.stage,
                 "Write one stage and not the artifact: steps (the IR after each), hints (what each did), ttir, "
                 "prong-ir, or one of the backend's, which `prong doctor TARGET` lists")
      ->option_text("STAGE");
  return app.footer("Examples:\n"
                    "  prong compile add.ttir --target TARGET -o add.prong\n"
                    "  prong compile add.ttir --target TARGET -O num_warps=8 --emit llvm-ir");
}

CLI::App *addCommand(CLI::App &parent, RunCommand &command) {
  CLI::App &app = *parent.add_subcommand("run", "Launch a kernel once, with .npy files in and out.");
  addSource(app, command.source);
  app.add_option("ARGUMENT", command.arguments,
                 "One for each parameter, in order: a number; or for a pointer, a .npy file or zeros:SHAPE")
      ->option_text("...");
  app.add_option_function<std::string>(
         "-g,--grid",
         [&command](const std::string &text) {
           sdk::Names sizes = CLI::detail::split(text + ",", ',');
           command.grid.resize(sizes.size());
           for (size_t axis = 0; axis < sizes.size(); ++axis)
             if (axis == 3 || !CLI::detail::lexical_cast(sizes[axis], command.grid[axis]))
               throw CLI::ValidationError("--grid", "expected one to three whole numbers, found '" + text + "'");
         },
         "The number of programs on each axis; 1 by default")
      ->option_text("X[,Y[,Z]]");
  addRepeated(app, "-o,--output", command.outputs, "Save a pointer argument, by name or by index from 0, after the run")
      ->check(isAssignment)
      ->option_text("ARGUMENT=FILE");
  app.add_flag("--simulate", command.simulate, "Run in the simulator, and not on the target's hardware");
  app.add_option("--device", command.device, "Which of the runtime's devices to use")
      ->check(CLI::NonNegativeNumber)
      ->option_text("INDEX");
  return app.footer("Examples:\n"
                    "  prong run add.ttir --target TARGET --grid 8 x.npy y.npy zeros:1000 1000 -o 2=sum.npy\n"
                    "  prong run add.prong --simulate --grid 8 x.npy y.npy zeros:1000 1000 -o out=sum.npy");
}

CLI::App *addCommand(CLI::App &parent, OptCommand &command) {
  CLI::App &app = *parent.add_subcommand("opt", "Verify a module of IR, run passes on it, and print it.");
  CLI::Option *file = app.add_option("FILE", command.file, "The IR; - reads the standard input")->option_text(" ");
  addRepeated(app, "-p,--pass", command.passes,
              "A pass to run, as NAME or NAME(OPTION=VALUE); repeat it for several, in order")
      ->option_text("PASS");
  app.add_option("-t,--target", command.target, "The target that hints, custom ops and plugins' passes are run for")
      ->option_text("TARGET");
  app.add_option("-o,--output", command.output, "Where to write; by default the standard output")->option_text("OUT");
  app.add_flag("--prong-ir", command.printProngIr, "Print Prong IR, and not the familiar spelling");
  app.add_flag("--locations", command.printLocations, "Print the source location of each op");
  app.add_flag("--list-passes", command.listPasses, "List the passes, and read no file");
  app.callback([&command, file] {
    if (!command.listPasses && file->empty())
      throw CLI::RequiredError("FILE");
  });
  return app.footer("Example:\n  prong opt kernel.ttir --pass canonicalize");
}

CLI::App *addCommand(CLI::App &parent, PluginsCommand &command) {
  CLI::App &app = *parent.add_subcommand("plugins", "List the registry's plugins, without loading any.");
  app.add_flag("--json", command.json, "Print JSON");
  return app.footer("Example:\n  PRONG_REGISTRY=acme.toml prong plugins --json");
}

CLI::App *addCommand(CLI::App &parent, DoctorCommand &command) {
  CLI::App &app =
      *parent.add_subcommand("doctor", "Load each plugin in a child process, and report devices and problems.");
  app.add_option("TARGET", command.targets, "Show these targets' stages, types and options, and probe nothing else")
      ->option_text("...");
  app.add_option("--timeout", command.timeoutSeconds, "How long a plugin may take to answer; 30 by default")
      ->check(CLI::PositiveNumber)
      ->option_text("SECONDS");
  return app.footer("Examples:\n  prong doctor\n  prong doctor TARGET");
}

CLI::App *addCommand(CLI::App &parent, NewCommand &command) {
  CLI::App &app = *parent.add_subcommand("new", "Write the CMake project of a new plugin, which builds as it is.");
  app.add_option("KIND", command.kind, "op, hint or pass, which need only a C compiler; or backend")
      ->required()
      ->check(CLI::IsMember({"op", "hint", "pass", "backend"}))
      ->option_text(" ");
  app.add_option("DIR", command.folder, "A new or empty folder")->required()->option_text(" ");
  app.add_option("--name", command.name, "The plugin's name; by default the folder's")->option_text("NAME");
  return app.footer("Example:\n  prong new op acme");
}

CLI::App *addCommand(CLI::App &parent, CheckCommand &command) {
  CLI::App &app =
      *parent.add_subcommand("check", "Test plugins against the ABI's rules, and backends against known answers.");
  app.add_option("REGISTRY_FILE", command.file, "The plugins' registry file, or a folder of them")
      ->required()
      ->option_text(" ");
  addRepeated(app, "-t,--target", command.targets, "A target to test on; by default each backend's device present")
      ->option_text("TARGET");
  addAssignments(app, "-O,--option", command.options, "An option of each compile");
  app.add_flag("--simulate", command.simulate, "Run kernels in the simulator, even if there is a device");
  addRepeated(app, "--only", command.only,
              "Test only a row of the table, or the names that match: atomics, 'rule 7', '*.f16'")
      ->option_text("PATTERN");
  app.add_option("--junit", command.junit, "Also write the outcomes as JUnit XML")->option_text("FILE");
  app.add_option("--keep", command.keep, "Write the IR of each kernel to this folder")->option_text("DIR");
  app.add_option("--timeout", command.timeoutSeconds, "How long one test may take; 60 by default")
      ->check(CLI::PositiveNumber)
      ->option_text("SECONDS");
  app.add_flag("-v,--verbose", command.verbose, "Say why each unsupported kernel is so");
  app.callback([&command] { command.prepare(); });
  return app.footer("Examples:\n"
                    "  prong check build/lib/prong/acme.toml\n"
                    "  prong check acme.toml --target acme:a100 --only dots --junit acme.xml");
}

/// Prints one folder of the installation, or lists them all.
struct ConfigCommand {
  std::vector<std::pair<std::string, std::filesystem::path>> folders = {
      {"include-dir", installedPath("include")},
      {"lib-dir", installedPath("lib")},
      {"cmake-dir", cmakeFolder()},
      {"pkgconfig-dir", installedPath("lib/pkgconfig")}};
  sdk::Names chosen;

  void run(prong_host * /*host*/) const {
    for (const auto &[name, folder] : folders)
      if (chosen.empty() || std::ranges::count(chosen, name))
        std::cout << (chosen.empty() ? name + " " : "") << folder.string() << '\n';
  }
};

CLI::App *addCommand(CLI::App &parent, ConfigCommand &command) {
  CLI::App &app = *parent.add_subcommand("config", "Say where the headers, the library and the build files are.");
  for (const auto &[name, folder] : command.folders)
    app.add_flag_callback("--" + name, [&command, &name] { command.chosen.push_back(name); }, "Print only this folder");
  return app.footer("Examples:\n"
                    "  cc -shared -fPIC -I$(prong config --include-dir) acme.c -o libacme.so\n"
                    "  cmake -B build -DProng_DIR=$(prong config --cmake-dir)");
}

/// A skipped registry file does not stop a job, but it may be why the job did not do what was meant.
void warnOfRegistryProblems(prong_host *host) {
  for (const auto *problem = prong_host_get_registry(host)->problems; *problem; ++problem)
    std::cerr << prong_error_get_text(*problem) << "\n  note: this part of the registry was skipped\n";
}

int runCommandLine(int count, char **words) {
  if (count == 2 && words[1] == std::string_view(PRONG_SERVE_ARGUMENT)) {
    check(prong_serve_compiles());
    return Succeeded;
  }
  CLI::App app("Compiles and runs Triton kernels through vendor plugins.", "prong");
  app.set_version_flag("--version", prong_version());
  app.require_subcommand(1);
  app.failure_message([](const CLI::App *, const CLI::Error &error) {
    return std::string("error: ") + error.what() + "\n  note: run with --help for the usage\n";
  });

  sdk::Names packageRegistries;
  sdk::Properties optionDefaults;
  addRepeated(app, "--package-registry", packageRegistries, "A vendor package's registry file or folder")
      ->option_text("PATH");
  addAssignments(app, "--option-default", optionDefaults, "A default for every plugin that has this option");

  std::function<void(prong_host *)> chosen;
  auto offer = [&](auto &command) {
    addCommand(app, command)->preparse_callback([&](size_t) { chosen = [&](prong_host *host) { command.run(host); }; });
  };
  std::tuple<CompileCommand, RunCommand, OptCommand, PluginsCommand, DoctorCommand, NewCommand, CheckCommand,
             ConfigCommand>
      commands;
  std::apply([&](auto &...command) { (offer(command), ...); }, commands);
  app.footer("`prong COMMAND --help` gives examples. The exit status is 1 for a failed job and 2 for a wrong call.\n\n"
             "Environment:\n"
             "  PRONG_REGISTRY   More registry files or folders, separated by colons\n"
             "  PRONG_CACHE      The folder of the compile cache, or `off`\n"
             "  PRONG_CACHE_MIB  The most that it holds, 1024 by default\n"
             "  PRONG_LOG        Set it to 1 to log what is loaded and compiled");
  try {
    app.parse(count, words);
  } catch (const CLI::RequiredError &error) {
    bool isUnknownCommand = app.get_subcommands().empty() && app.remaining_size() > 0;
    app.exit(isUnknownCommand ? CLI::RequiredError("unknown command or option '" + app.remaining()[0] + "'", WrongCall)
                              : error);
    return WrongCall;
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? Succeeded : WrongCall;
  }

  sdk::AbiStorage storage;
  prong_host_config config{sizeof config, sdk::toAbi(packageRegistries, storage), sdk::toAbi(optionDefaults, storage)};
  auto host = make<prong_host>(prong_host_create, &config);
  chosen(host.get());
  if (!std::cout.flush())
    throw Failure("<stdout>", "cannot write the output");
  warnOfRegistryProblems(host.get());
  return Succeeded;
}

} // namespace

int main(int count, char **words) {
  try {
    return runCommandLine(count, words);
  } catch (const Failure &failure) {
    std::cerr << failure.what() << '\n';
  } catch (...) {
    std::cerr << "error: " << sdk::Error::current().message << '\n';
  }
  return JobFailed;
}
