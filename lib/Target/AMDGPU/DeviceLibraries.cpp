//===- DeviceLibraries.cpp - Linking ocml and ockl ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ROCm.h"

#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"
#include "kiln/Target/LLVM/ExternalTool.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;
using namespace kiln;

static Expected<std::string> findLibrary(StringRef name,
                                         const TargetOptions &options) {
  auto getPath = [&](const Twine &folder) {
    return (folder + "/" + name + ".bc").str();
  };
  SmallVector<std::string> places;
  if (auto root = sys::Process::GetEnv("ROCM_PATH"); root && !root->empty())
    places.push_back(getPath(*root + "/amdgcn/bitcode"));
  places.push_back(getPath("/opt/rocm/amdgcn/bitcode"));
  places.push_back(getPath(KILN_SYSTEM_LIBRARY_FOLDER "/amdgcn/bitcode"));
  return findFile(
      name,
      options.deviceLibsPath.empty() ? "" : getPath(options.deviceLibsPath),
      places,
      "install rocm-device-libs, or name its folder with --device-libs");
}

/// The value of a constant that the libraries read. ROCm defines each in a file
/// of its own, but a release has none for chips that came after it.
static std::optional<uint64_t> getSetting(StringRef name, const Chip &chip) {
  AMDGPU::IsaVersion isa = AMDGPU::getIsaVersion(chip.name);
  return StringSwitch<std::optional<uint64_t>>(name)
      .Case("ABI_version", amdgpu::getCodeObjectVersion(chip))
      .Case("ISA_version", isa.Major * 1000 + isa.Minor * 100 + isa.Stepping)
      .Case("wavefrontsize64", chip.subgroupSize == 64)
      .Case("wavefrontsize_log2", Log2_32(chip.subgroupSize))
      .Case("correctly_rounded_sqrt32", 1)
      .Cases({"daz_opt", "finite_only_opt", "unsafe_math_opt"}, 0)
      .Default(std::nullopt);
}

static Error defineSettings(Module &module, const Chip &chip) {
  for (GlobalVariable &global : module.globals()) {
    StringRef name = global.getName();
    if (!global.isDeclaration() || !name.consume_front(oclcPrefix))
      continue;
    std::optional<uint64_t> value = getSetting(name, chip);
    if (!value || !global.getValueType()->isIntegerTy())
      return createStringError("the device libraries ask for '" +
                               global.getName() +
                               "', which Kiln does not know");
    global.setInitializer(ConstantInt::get(global.getValueType(), *value));
    global.setConstant(true);
    global.setLinkage(GlobalValue::InternalLinkage);
  }
  return Error::success();
}

Error amdgpu::linkDeviceLibraries(CodeGenerator &generator, const Chip &chip,
                                  const TargetOptions &options) {
  for (StringRef prefix : {ocmlPrefix, ocklPrefix})
    if (Error error = generator.resolveCalls(
            prefix, [&] { return findLibrary(prefix.trim('_'), options); }))
      return error;

  // The libraries' tables are no part of the hsaco's interface, and their
  // language would be given as the kernels'.
  Module &module = generator.getModule();
  for (StringRef name : {"llvm.ident", "opencl.ocl.version"})
    if (NamedMDNode *node = module.getNamedMetadata(name))
      module.eraseNamedMetadata(node);
  for (GlobalVariable &global : module.globals())
    if (global.hasLinkOnceLinkage())
      global.setLinkage(GlobalValue::InternalLinkage);
  return defineSettings(module, chip);
}
