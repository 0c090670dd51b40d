//===- Reproducer.cpp - What an internal error leaves behind --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Support/Reproducer.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/Threading.h"

#include <mutex>

using namespace kiln;
using namespace mlir;

namespace {

/// A pipeline that is running, with the IR that it was given.
class Run {
public:
  Run(PassManager &pm, ModuleOp module);
  Run(const Run &) = delete;
  Run &operator=(const Run &) = delete;
  ~Run();

  void writeReproducer() const;
  bool isOnThisThread() const { return thread == llvm::get_threadid(); }

private:
  PassManager &pm;
  OwningOpRef<ModuleOp> input;
  uint64_t thread = llvm::get_threadid();
};

struct Registry {
  bool isEnabled = false;
  std::mutex mutex;
  SmallVector<const Run *> runs;
};

} // namespace

static Registry &getRegistry() {
  static Registry registry;
  return registry;
}

Run::Run(PassManager &pm, ModuleOp module) : pm(pm), input(module.clone()) {
  std::scoped_lock lock(getRegistry().mutex);
  getRegistry().runs.push_back(this);
}

Run::~Run() {
  std::scoped_lock lock(getRegistry().mutex);
  llvm::erase(getRegistry().runs, this);
}

void Run::writeReproducer() const {
  SmallString<128> path;
  if (llvm::sys::fs::createTemporaryFile("kiln-reproducer", "mlir", path))
    return;
  makeReproducer(pm.getOpAnchorName(), pm.getPasses(), *input, path,
                 /*disableThreads=*/true, /*verifyPasses=*/true);
  llvm::errs() << "kiln: internal error; to see it again, run: kiln-opt "
                  "--run-reproducer "
               << path << "\n";
}

static void onCrash(void *) {
  std::scoped_lock lock(getRegistry().mutex);
  ArrayRef<const Run *> runs = getRegistry().runs;
  // A thread without a run of its own may be helping with any other.
  bool hasOwn = llvm::any_of(runs, std::mem_fn(&Run::isOnThisThread));
  for (const Run *run : runs)
    if (!hasOwn || run->isOnThisThread())
      run->writeReproducer();
}

void kiln::enableReproducers() {
  if (!std::exchange(getRegistry().isEnabled, true))
    llvm::sys::AddSignalHandler(onCrash, nullptr);
}

LogicalResult kiln::runPasses(PassManager &pm, ModuleOp module,
                              bool verifyEach) {
  std::optional<Run> run;
  if (getRegistry().isEnabled)
    run.emplace(pm, module);
  pm.enableVerifier(verifyEach);
  LogicalResult result = pm.run(module);
  // A pass that refuses its input leaves valid IR.
  if (succeeded(verify(module)))
    return result;
  if (run)
    run->writeReproducer();
  return failure();
}
