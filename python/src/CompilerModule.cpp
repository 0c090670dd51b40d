//===- CompilerModule.cpp - The module kiln._compiler ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// kiln/_compiler.pyi describes it. It also holds the `kiln` command, so that
// the package has one copy of LLVM.
//
//===----------------------------------------------------------------------===//

#include "../../tools/kiln/Command.h"
#include "Support.h"
#include "kiln-c/Compiler.h"

#include <memory>
#include <string>
#include <vector>

using namespace kiln::python;
using namespace nb::literals;

namespace {
/// A copy that is made without the interpreter's lock.
struct Diagnostic {
  kiln_severity severity;
  std::string message, file;
  uint32_t line, column;
};
} // namespace

static void keep(const kiln_diagnostic *diagnostic, void *all) {
  static_cast<std::vector<Diagnostic> *>(all)->push_back(
      {diagnostic->severity, diagnostic->message, diagnostic->file,
       diagnostic->line, diagnostic->column});
}

static nb::list describe(const std::vector<Diagnostic> &diagnostics) {
  static constexpr const char *severities[] = {"error", "warning", "remark",
                                               "note"};
  nb::list all;
  for (const Diagnostic &each : diagnostics)
    all.append(getType("Diagnostic")(severities[each.severity],
                                     decode(each.message), decode(each.file),
                                     each.line, each.column));
  return all;
}

static std::vector<kiln::driver::Setting> readSettings(const nb::list &flags) {
  std::vector<kiln::driver::Setting> settings;
  for (nb::handle flag : flags)
    settings.push_back({getCString(flag[0]), getCString(flag[1])});
  return settings;
}

static nb::tuple compile(const nb::tuple &sources, const nb::bytes &filename,
                         const nb::list &flags) {
  std::vector<Diagnostic> diagnostics;
  std::unique_ptr<kiln_compiler, decltype(&kiln_compiler_destroy)> compiler(
      kiln_compiler_create(keep, &diagnostics), kiln_compiler_destroy);
  for (const auto &[name, value] : readSettings(flags))
    if (!kiln_compiler_set_option(compiler.get(), name.c_str(), value.c_str()))
      return nb::make_tuple(nb::none(), describe(diagnostics));

  std::vector<kiln_source> inputs;
  for (nb::handle source : sources) {
    auto bytes = nb::cast<nb::bytes>(source);
    inputs.push_back({getCString(filename), bytes.data(), bytes.size()});
  }
  std::unique_ptr<kiln_output, decltype(&kiln_output_destroy)> output(
      nullptr, kiln_output_destroy);
  {
    nb::gil_scoped_release release;
    output.reset(kiln_compile(compiler.get(), inputs.data(), inputs.size()));
  }
  nb::object result = nb::none();
  if (output)
    result = nb::bytes(kiln_output_data(output.get()),
                       kiln_output_size(output.get()));
  return nb::make_tuple(result, describe(diagnostics));
}

static int runCommand(const nb::list &arguments, const nb::list &defaults) {
  std::vector<const char *> argv;
  for (nb::handle argument : arguments)
    argv.push_back(getCString(argument));
  argv.push_back(nullptr);
  return kiln::driver::runCommand(arguments.size(), argv.data(),
                                  readSettings(defaults));
}

NB_MODULE(_compiler, module) {
  nb::set_leak_warnings(false);
  module.def("compile", compile, "sources"_a, "filename"_a, "flags"_a);
  module.def("run_command", runCommand, "arguments"_a, "defaults"_a);
}
