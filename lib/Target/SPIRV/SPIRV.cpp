//===- SPIRV.cpp - Intel's code, by way of SPIR-V -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/SPIRV/SPIRV.h"

#include "Legalize.h"
#include "kiln/Target/SPIRV/Ocloc.h"

#include "kiln/Target/LLVM/CodeGenerator.h"
#include "llvm-c/Target.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

#include <mutex>

using namespace llvm;
using namespace kiln;

/// The first version with subgroup shuffles.
static constexpr StringLiteral triple = "spirv64v1.3-unknown-unknown";

/// The driver's compiler optimises in earnest. These passes only shrink its
/// input; `instcombine` would invent types and intrinsics that SPIR-V lacks.
/// Lanes are the only vectors that the chips compute on, and not every runtime
/// has the others' conversions.
static constexpr StringLiteral cleanUpPipeline =
    "always-inline,globaldce,"
    "function(sroa,scalarizer,instsimplify,simplifycfg,early-cse<memssa>,"
    "loop-mssa(licm<allowspeculation>),adce,simplifycfg,lower-switch)";

/// Kiln never needs this, but in a module of several kernels LLVM 22 looks for
/// the type of a format in the wrong one, and aborts unless it may declare it.
static constexpr StringLiteral printfExtension =
    "SPV_EXT_relaxed_printf_string_address_space";

/// Drivers refuse a module that declares an extension which they do not know.
static void erasePrintfExtension(std::string &code) {
  constexpr char opExtension = 10;
  constexpr char words = 2 + printfExtension.size() / 4;
  std::string instruction = {opExtension, 0, words, 0};
  instruction += printfExtension;
  if (size_t start = code.find(instruction); start != std::string::npos)
    code.erase(start, words * sizeof(uint32_t));
}

static void initializeSPIRV() {
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  // LLVM's installed headers have no API for this.
  cl::Option *extensions = cl::getRegisteredOptions().lookup("spirv-ext");
  extensions->addOccurrence(0, extensions->ArgStr,
                            "+SPV_EXT_shader_atomic_float_add,+" +
                                printfExtension.str());
}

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

namespace {
struct Translation {
  std::string code;
  StringMap<unsigned> plannedSharedBytes = {};
};
} // namespace

/// `kind` is LLVM or SPIRV.
static Expected<Translation> translate(const Source &source, OutputKind kind,
                                       const TargetOptions &options) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeSPIRV);

  CodeGenerator generator(triple, "", "", CodeGenOptLevel::None);
  if (Error error = generator.translate(source.module))
    return error;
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

  // LLVM keeps what it knows of the module in a static,
  // SPIRVModuleAnalysis::MAI.
  static std::mutex onlyOne;
  std::scoped_lock lock(onlyOne);
  Expected<std::string> code = generator.generate(CodeGenFileType::ObjectFile);
  if (!code)
    return code.takeError();
  erasePrintfExtension(*code);
  return Translation{std::move(*code), std::move(sizes)};
}

Expected<SmallVector<TargetOutput>>
spirv::emitBinaries(const Source &source, const TargetOptions &options) {
  Expected<std::string> ocloc = findOcloc(options);
  if (!ocloc)
    return ocloc.takeError();
  Expected<Translation> module = translate(source, OutputKind::SPIRV, options);
  if (!module)
    return module.takeError();

  std::optional<TargetOutput> zebin;
  if (!ocloc->empty())
    if (Error error =
            compileToZebin(*ocloc, module->code, source.chip).moveInto(zebin))
      return error;
  SmallVector<TargetOutput> outputs;
  if (zebin) {
    for (EntryResources &entry : zebin->resources)
      entry.staticSharedBytes -=
          std::min(entry.staticSharedBytes,
                   module->plannedSharedBytes.lookup(entry.entry));
    outputs.push_back(std::move(*zebin));
  }
  outputs.push_back({OutputKind::SPIRV, std::move(module->code)});
  return outputs;
}

static Expected<std::string> emitZebin(const Source &source,
                                       const TargetOptions &options) {
  Expected<SmallVector<TargetOutput>> outputs =
      spirv::emitBinaries(source, options);
  if (!outputs)
    return outputs.takeError();
  if (outputs->front().kind == OutputKind::Zebin)
    return std::move(outputs->front().bytes);
  std::string cause =
      expectedToOptional(spirv::findOcloc(options)) == ""
          ? "cannot find ocloc on the PATH; name it with --ocloc, or"
          : "this ocloc makes no zebin for " + source.chip.name.str() + ";";
  return createStringError(
      cause + " emit SPIR-V or a bundle, which the driver compiles");
}

Expected<std::string> spirv::emit(const Source &source, OutputKind kind,
                                  const TargetOptions &options) {
  if (kind == OutputKind::Zebin)
    return emitZebin(source, options);
  Expected<Translation> module = translate(source, kind, options);
  if (!module)
    return module.takeError();
  return std::move(module->code);
}
