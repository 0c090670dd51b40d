//===- SPIRV.cpp - Intel's code, by way of SPIR-V -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/SPIRV/SPIRV.h"

#include "BinaryGenerator.h"
#include "Legalize.h"

#include "kiln/Target/SPIRV/LargeRegisters.h"
#include "kiln/Target/SPIRV/Ocloc.h"
#include "kiln/Target/SPIRV/Operands.h"
#include "kiln/Target/SPIRV/Traps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace kiln;

/// The driver's compiler optimises in earnest. These passes only shrink its
/// input; `instcombine` would invent types and intrinsics that SPIR-V lacks.
/// Lanes are the only vectors that the chips compute on, and not every runtime
/// has the others' conversions.
static constexpr StringLiteral cleanUpPipeline =
    "always-inline,globaldce,"
    "function(sroa,scalarizer,instsimplify,simplifycfg,early-cse<memssa>,"
    "loop-mssa(licm<allowspeculation>),adce,simplifycfg,lower-switch)";

static StringRef getUsingKernel(const GlobalVariable &global) {
  return cast<Instruction>(global.user_back())->getFunction()->getName();
}

/// The bytes of each kernel's `simt.shared_bytes`, which its plan already has.
static StringMap<unsigned> getPlannedSharedBytes(const llvm::Module &module) {
  StringMap<unsigned> sizes;
  for (const GlobalVariable &global : module.globals())
    if (global.getName().starts_with("__kiln_shared") && !global.use_empty())
      sizes[getUsingKernel(global)] =
          global.getValueType()->getArrayNumElements();
  return sizes;
}

/// Names each shared array `KERNEL.NAME`, as Clang does. PoCL gives a block its
/// own copy of only those.
static void nameSharedArrays(llvm::Module &module) {
  constexpr unsigned sharedSpace = 3;
  for (GlobalVariable &global : module.globals())
    if (global.getAddressSpace() == sharedSpace && !global.use_empty())
      global.setName(getUsingKernel(global) + "." + global.getName());
}

/// Gives `kernels` the large register file. Intel's compiler reads that from an
/// annotation, as the number of threads that are left to an execution unit.
static void requestLargeRegisters(llvm::Module &module,
                                  const StringSet<> &kernels) {
  if (kernels.empty())
    return;
  auto addGlobal = [&](llvm::Constant *value, GlobalValue::LinkageTypes linkage,
                       StringRef name) {
    auto *global = new GlobalVariable(
        module, value->getType(), /*isConstant=*/true, linkage, value, name);
    global->setSection("llvm.metadata");
    return global;
  };
  llvm::Constant *text = addGlobal(
      ConstantDataArray::getString(module.getContext(), "num-thread-per-eu 4"),
      GlobalValue::PrivateLinkage, "__kiln_annotation");
  SmallVector<llvm::Constant *> annotations;
  for (Function &function : module)
    if (kernels.contains(function.getName()))
      annotations.push_back(ConstantStruct::getAnon({&function, text}));
  auto *type =
      ArrayType::get(annotations.front()->getType(), annotations.size());
  addGlobal(ConstantArray::get(type, annotations),
            GlobalValue::AppendingLinkage, "llvm.global.annotations");
}

namespace {
struct Translation {
  std::string code;
  StringMap<unsigned> plannedSharedBytes = {};
  /// The kernels that may have the large register file.
  StringSet<> mayUseLargeGRF = {};
};
} // namespace

/// Gives text if `kind` is LLVM, and else SPIR-V.
static Expected<Translation> translate(const Source &source, OutputKind kind,
                                       const StringSet<> &large = {}) {
  spirv::BinaryGenerator generator;
  if (Error error = generator.translate(source.module))
    return error;
  if (Error error = spirv::lowerTraps(generator))
    return error;
  spirv::forwardOperands(generator.getModule());
  if (Error error = generator.runPasses({cleanUpPipeline}))
    return error;
  llvm::Module &module = generator.getModule();
  spirv::legalize(module);
  if (Error error = spirv::checkTranslatable(module))
    return error;
  StringMap<unsigned> sizes = getPlannedSharedBytes(module);
  nameSharedArrays(module);
  if (kind == OutputKind::LLVM)
    return Translation{generator.printModule()};

  StringSet<> mayUseLargeGRF;
  for (const Function &function : module)
    if (function.hasFnAttribute(spirv::largeRegistersName))
      mayUseLargeGRF.insert(function.getName());
  requestLargeRegisters(module, large);
  Expected<std::string> code = generator.generateBinary();
  if (!code)
    return code.takeError();
  return Translation{std::move(*code), std::move(sizes),
                     std::move(mayUseLargeGRF)};
}

/// Compiles `module`, and then again if kernels spill that could have the large
/// register file. That halves the threads of an Xe core, so no others get it.
static Expected<TargetOutput> makeZebin(StringRef ocloc, const Source &source,
                                        const Translation &module) {
  Expected<TargetOutput> zebin =
      spirv::compileToZebin(ocloc, module.code, source.chip);
  if (!zebin)
    return zebin;
  StringSet<> large;
  for (const EntryResources &entry : zebin->resources)
    if (entry.spillBytes && module.mayUseLargeGRF.contains(entry.entry) &&
        entry.registers < source.chip.largeRegistersPerThread)
      large.insert(entry.entry);
  if (large.empty())
    return zebin;
  Expected<Translation> annotated = translate(source, OutputKind::SPIRV, large);
  if (!annotated)
    return annotated.takeError();
  // Old releases may pass over an annotation, but not an option for all
  // kernels.
  return spirv::compileToZebin(
      ocloc, annotated->code, source.chip, spirv::Language::SPIRV,
      /*hasLargeRegisters=*/large.size() == zebin->resources.size());
}

Expected<SmallVector<TargetOutput>>
spirv::emitBinaries(const Source &source, const TargetOptions &options) {
  Expected<std::string> ocloc = findOcloc(options);
  if (!ocloc)
    return ocloc.takeError();
  Expected<Translation> module = translate(source, OutputKind::SPIRV);
  if (!module)
    return module.takeError();

  Expected<TargetOutput> zebin = makeZebin(*ocloc, source, *module);
  TargetOutput portable{OutputKind::SPIRV, std::move(module->code)};
  if (!zebin) {
    portable.warning = formatv(
        "the bundle has only SPIR-V for {0}, which the driver compiles: {1}",
        source.chip.name, toString(zebin.takeError()));
    return SmallVector<TargetOutput>{std::move(portable)};
  }
  for (EntryResources &entry : zebin->resources)
    entry.staticSharedBytes -=
        std::min(entry.staticSharedBytes,
                 module->plannedSharedBytes.lookup(entry.entry));
  return SmallVector<TargetOutput>{std::move(*zebin), std::move(portable)};
}

Expected<std::string> spirv::emit(const Source &source, OutputKind kind,
                                  const TargetOptions &options) {
  Expected<Translation> module = translate(source, kind);
  if (!module)
    return module.takeError();
  if (kind != OutputKind::Zebin)
    return std::move(module->code);
  Expected<std::string> ocloc = findOcloc(options);
  if (!ocloc)
    return ocloc.takeError();
  Expected<TargetOutput> zebin = makeZebin(*ocloc, source, *module);
  if (!zebin)
    return zebin.takeError();
  return std::move(zebin->bytes);
}
