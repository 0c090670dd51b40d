//===- Compiler.cpp - Kiln's compiler, for C ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln-c/Compiler.h"
#include "kiln/Kiln.h"
#include "kiln/Support/SourceLines.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

struct kiln_compiler {
  void report(kiln_severity severity, const std::string &message,
              FileLineColLoc place = {}) const;
  void report(const Diagnostic &diagnostic) const;

  kiln_diagnostic_handler handler;
  void *userData;
  kiln::Options options = {};
};

struct kiln_output : kiln::Output {};

static kiln_severity getSeverity(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return KILN_SEVERITY_ERROR;
  case DiagnosticSeverity::Warning:
    return KILN_SEVERITY_WARNING;
  case DiagnosticSeverity::Remark:
    return KILN_SEVERITY_REMARK;
  case DiagnosticSeverity::Note:
    return KILN_SEVERITY_NOTE;
  }
  llvm_unreachable("unknown severity");
}

void kiln_compiler::report(kiln_severity severity, const std::string &message,
                           FileLineColLoc place) const {
  std::string file = place ? place.getFilename().str() : "";
  kiln_diagnostic diagnostic = {severity, message.c_str(), file.c_str(),
                                place ? place.getLine() : 0,
                                place ? place.getColumn() : 0};
  if (handler)
    handler(&diagnostic, userData);
}

void kiln_compiler::report(const Diagnostic &diagnostic) const {
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  report(getSeverity(diagnostic.getSeverity()), diagnostic.str(), place);
  // A host that made the IR itself has no file in which to look up that place.
  if (FileLineColLoc line = kiln::findSourceLine(diagnostic.getLocation());
      line && line != place &&
      diagnostic.getSeverity() == DiagnosticSeverity::Error)
    report(KILN_SEVERITY_NOTE, "the op was made from this line", line);
  for (const Diagnostic &note : diagnostic.getNotes())
    report(note);
}

uint32_t kiln_compiler_api_version() { return KILN_COMPILER_API_VERSION; }
const char *kiln_compiler_version() { return KILN_VERSION; }

kiln_compiler *kiln_compiler_create(kiln_diagnostic_handler handler,
                                    void *user_data) {
  return new kiln_compiler{handler, user_data};
}

void kiln_compiler_destroy(kiln_compiler *compiler) { delete compiler; }

bool kiln_compiler_set_option(kiln_compiler *compiler, const char *name,
                              const char *value) {
  llvm::Error error = compiler->options.set(name, value);
  if (!error)
    return true;
  compiler->report(KILN_SEVERITY_ERROR, llvm::toString(std::move(error)));
  return false;
}

kiln_output *kiln_compile(const kiln_compiler *compiler,
                          const kiln_source *sources, size_t count) {
  // A context keeps every type and attribute that it has seen, so each
  // compilation has its own. The host decides which threads run.
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  ScopedDiagnosticHandler forward(
      &context, [&](Diagnostic &diagnostic) { compiler->report(diagnostic); });

  SmallVector<llvm::MemoryBufferRef> files;
  for (const kiln_source &source : ArrayRef(sources, count))
    files.emplace_back(
        StringRef(static_cast<const char *>(source.data), source.size),
        source.name ? source.name : "<source>");
  FailureOr<kiln::Output> output =
      kiln::compile(files, &context, compiler->options);
  return succeeded(output) ? new kiln_output{std::move(*output)} : nullptr;
}

void kiln_output_destroy(kiln_output *output) { delete output; }

const void *kiln_output_data(const kiln_output *output) {
  return output->bytes.c_str();
}

size_t kiln_output_size(const kiln_output *output) {
  return output->bytes.size();
}

const char *kiln_output_plan(const kiln_output *output) {
  return output->plan.c_str();
}
