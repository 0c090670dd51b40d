//===- Replay.cpp - Reproducers for crashes in code generation ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Replay.h"

#include "Lowering.h"

#include "kiln/Chip/Chip.h"
#include "kiln/Target/Backend.h"

using namespace mlir;
using namespace kiln;
namespace cl = llvm::cl;

namespace {
struct ReplayEmissionPass
    : PassWrapper<ReplayEmissionPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReplayEmissionPass)

  ReplayEmissionPass() = default;
  ReplayEmissionPass(const ReplayEmissionPass &other) : PassWrapper(other) {}
  ReplayEmissionPass(std::optional<OutputKind> kind, TargetOptions options) {
    if (kind)
      kindName = stringifyOutputKind(*kind).str();
    pairWith(options, [](auto &own, auto &given) { own = given; });
  }

  StringRef getArgument() const override { return "replay-emission"; }
  StringRef getDescription() const override {
    return "Generate the code of each gpu.module, and drop it";
  }

  /// No dialect can be loaded while a pass runs.
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm;
    for (const Chip &chip : getChips())
      buildBackendPipeline(pm, chip);
    pm.getDependentDialects(registry);
    registerBackendDialects(registry);
  }

  void runOnOperation() override {
    TargetOptions options;
    pairWith(options, [](auto &own, auto &given) { given = own; });
    for (gpu::GPUModuleOp module : getOperation().getOps<gpu::GPUModuleOp>())
      if (failed(replay(module, options)))
        return signalPassFailure();
  }

private:
  LogicalResult replay(gpu::GPUModuleOp module, const TargetOptions &options) {
    if (kindName == "bundle")
      return emitBinaries(module, options);
    for (OutputKind kind :
         llvm::enum_seq_inclusive(OutputKind::LLVM, OutputKind::Zebin,
                                  llvm::force_iteration_on_noniterable_enum))
      if (stringifyOutputKind(kind) == kindName)
        return emit(module, kind, options);
    return emitError(module.getLoc(), "unknown kind of code '")
           << kindName.getValue() << "'";
  }

  /// Visits each of the pass's options with its field of `options`.
  void pairWith(TargetOptions &options, auto visit) {
    visit(ptxas, options.ptxasPath);
    visit(libdevice, options.libdevicePath);
    visit(lld, options.lldPath);
    visit(deviceLibs, options.deviceLibsPath);
    visit(ocloc, options.oclocPath);
    visit(libclc, options.libclcPath);
    visit(viaVISA, options.viaVISA);
    visit(lineInfo, options.lineInfo);
  }

  // These are as the flags of `kiln compile`.
  Option<std::string> kindName{*this, "emit", cl::init("bundle")};
  Option<std::string> ptxas{*this, "ptxas"};
  Option<std::string> libdevice{*this, "libdevice"};
  Option<std::string> lld{*this, "lld"};
  Option<std::string> deviceLibs{*this, "device-libs"};
  Option<std::string> ocloc{*this, "ocloc"};
  Option<std::string> libclc{*this, "libclc"};
  Option<bool> viaVISA{*this, "via-visa"};
  Option<bool> lineInfo{*this, "line-info", cl::init(true)};
};
} // namespace

CrashWatch kiln::watchEmission(gpu::GPUModuleOp module,
                               std::optional<OutputKind> kind,
                               const TargetOptions &options) {
  return CrashWatch([module, kind, &options] {
    auto pm = PassManager::on<ModuleOp>(module->getContext());
    pm.addPass(std::make_unique<ReplayEmissionPass>(kind, options));
    writeReproducer(pm, *copyModule(module));
  });
}

void kiln::registerReplayEmissionPass() {
  PassRegistration<ReplayEmissionPass>();
}
