//===- Reproducer.cpp - What an internal error leaves behind --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Support/Reproducer.h"

#include "kiln/Process/Tool.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/Threading.h"

#include <cstdlib>
#include <mutex>
#include <unistd.h>

using namespace kiln;
using namespace mlir;

namespace {

struct Watcher {
  const CrashWatch *watch;
  uint64_t thread;
  std::function<void()> onCrash;
};

struct Registry {
  bool isEnabled = false;
  std::mutex mutex;
  std::vector<Watcher> watchers;
};

} // namespace

static Registry &getRegistry() {
  static Registry registry;
  return registry;
}

CrashWatch::CrashWatch(std::function<void()> onCrash) {
  if (!getRegistry().isEnabled)
    return;
  std::scoped_lock lock(getRegistry().mutex);
  getRegistry().watchers.push_back(
      {this, llvm::get_threadid(), std::move(onCrash)});
}

CrashWatch::~CrashWatch() {
  std::scoped_lock lock(getRegistry().mutex);
  std::erase_if(getRegistry().watchers,
                [&](const Watcher &watcher) { return watcher.watch == this; });
}

void kiln::writeReproducer(PassManager &pm, ModuleOp input) {
  // LLVM's createTemporaryFile would read a '%' in TMPDIR as a wildcard.
  constexpr StringLiteral extension = ".mlir";
  SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  std::string path = (folder + "/kiln-reproducer-XXXXXX" + extension).str();
  int file = mkstemps(path.data(), extension.size());
  if (file < 0)
    return;
  close(file);
  makeReproducer(pm.getOpAnchorName(), pm.getPasses(), input, path,
                 /*disableThreads=*/true, /*verifyPasses=*/true);
  llvm::errs() << "kiln: internal error; to see it again, run: kiln-opt "
                  "--run-reproducer ";
  llvm::sys::printArg(llvm::errs(), path, /*Quote=*/false);
  llvm::errs() << "\n";
}

static void notifyWatchers(void *) {
  // A reproducer that meets a full disk is a fatal error in turn.
  static thread_local bool hasBegun = false;
  if (std::exchange(hasBegun, true))
    return;
  awaitOtherGuards();
  std::scoped_lock lock(getRegistry().mutex);
  ArrayRef<Watcher> watchers = getRegistry().watchers;
  for (const Watcher &watcher : llvm::reverse(watchers))
    if (watcher.thread == llvm::get_threadid())
      return watcher.onCrash();
  // A thread without a watch of its own may be helping with any other.
  for (const Watcher &watcher : watchers)
    watcher.onCrash();
}

/// LLVM ends the process without a signal if it blames its caller.
static void onFatalError(void *, const char *reason, bool willAbort) {
  llvm::errs() << "LLVM ERROR: " << reason << "\n";
  if (!willAbort)
    notifyWatchers(nullptr);
}

void kiln::enableReproducers() {
  if (std::exchange(getRegistry().isEnabled, true))
    return;
  llvm::sys::AddSignalHandler(notifyWatchers, nullptr);
  llvm::install_fatal_error_handler(onFatalError);
}

static LogicalResult runWatched(PassManager &pm, ModuleOp module,
                                bool verifyEach,
                                function_ref<void()> reproduce) {
  CrashWatch watch(reproduce);
  pm.enableVerifier(verifyEach);
  LogicalResult result = pm.run(module);
  // A pass that refuses its input leaves valid IR.
  if (succeeded(verify(module)))
    return result;
  if (getRegistry().isEnabled)
    reproduce();
  return failure();
}

LogicalResult kiln::runPasses(PassManager &pm, ModuleOp module,
                              bool verifyEach) {
  OwningOpRef<ModuleOp> input =
      getRegistry().isEnabled ? module.clone() : nullptr;
  return runWatched(pm, module, verifyEach,
                    [&] { writeReproducer(pm, *input); });
}

OwningOpRef<ModuleOp>
kiln::runPasses(PassManager &pm,
                function_ref<OwningOpRef<ModuleOp>()> makeInput) {
  OwningOpRef<ModuleOp> module = makeInput();
  if (failed(runWatched(pm, *module, /*verifyEach=*/false,
                        [&] { writeReproducer(pm, *makeInput()); })))
    return nullptr;
  return module;
}
