//===- Ocloc.cpp - Intel's offline compiler -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/SPIRV/Ocloc.h"

#include "kiln/Bundle/SPIRV.h"
#include "kiln/Target/LLVM/ExternalTool.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/YAMLTraits.h"

using namespace llvm;
using namespace kiln;

namespace {
// What Kiln reads of the YAML in a zebin's `.ze_info` section.
struct Environment {
  unsigned registerCount = 0;
  unsigned sharedBytes = 0;
};
struct ThreadBuffer {
  std::string type;
  unsigned bytes = 0;
};
struct KernelInfo {
  std::string name;
  Environment environment;
  std::vector<ThreadBuffer> buffers;
};
struct ModuleInfo {
  std::vector<KernelInfo> kernels;
};
} // namespace

LLVM_YAML_IS_SEQUENCE_VECTOR(ThreadBuffer)
LLVM_YAML_IS_SEQUENCE_VECTOR(KernelInfo)

template <>
struct yaml::MappingTraits<Environment> {
  static void mapping(IO &io, Environment &environment) {
    io.mapOptional("grf_count", environment.registerCount);
    io.mapOptional("slm_size", environment.sharedBytes);
  }
};
template <>
struct yaml::MappingTraits<ThreadBuffer> {
  static void mapping(IO &io, ThreadBuffer &buffer) {
    io.mapRequired("type", buffer.type);
    io.mapRequired("size", buffer.bytes);
  }
};
template <>
struct yaml::MappingTraits<KernelInfo> {
  static void mapping(IO &io, KernelInfo &kernel) {
    io.mapRequired("name", kernel.name);
    io.mapRequired("execution_env", kernel.environment);
    io.mapOptional("per_thread_memory_buffers", kernel.buffers);
  }
};
template <>
struct yaml::MappingTraits<ModuleInfo> {
  static void mapping(IO &io, ModuleInfo &module) {
    io.mapOptional("kernels", module.kernels);
  }
};

/// Intel counts per hardware thread, which is a whole subgroup.
static std::vector<EntryResources> parseResources(StringRef text,
                                                  const Chip &chip) {
  constexpr unsigned usualRegisterCount = 128;
  yaml::Input input(text, nullptr, [](const SMDiagnostic &, void *) {});
  input.setAllowUnknownKeys(true);
  ModuleInfo module;
  input >> module;
  if (input.error())
    return {};

  std::vector<EntryResources> entries;
  for (const KernelInfo &kernel : module.kernels) {
    // The compiler adds this kernel to hold the addresses of constants.
    if (kernel.name == "Intel_Symbol_Table_Void_Program")
      continue;
    EntryResources &entry = entries.emplace_back(kernel.name);
    entry.registers = chip.maxRegistersPerThread *
                      kernel.environment.registerCount / usualRegisterCount;
    entry.staticSharedBytes = kernel.environment.sharedBytes;
    for (const ThreadBuffer &buffer : kernel.buffers)
      if (buffer.type == "scratch")
        entry.spillBytes += buffer.bytes / chip.subgroupSize;
  }
  return entries;
}

static Expected<std::vector<EntryResources>> inspectZebin(StringRef zebin,
                                                          const Chip &chip) {
  auto file = object::ELF64LEObjectFile::create({zebin, "zebin"});
  if (!file)
    return file.takeError();
  // The driver defines the symbols that start with `__INTEL_`. Any other is a
  // builtin that ocloc lacks.
  for (object::ELFSymbolRef symbol : file->symbols()) {
    StringRef name = expectedToOptional(symbol.getName()).value_or("");
    if (expectedToOptional(symbol.getSection()) == file->section_end() &&
        !name.starts_with("__INTEL_"))
      return createStringError("this ocloc lacks the function '" + name + "'");
  }

  for (object::SectionRef section : file->sections())
    if (expectedToOptional(section.getName()) == ".ze_info")
      return parseResources(
          expectedToOptional(section.getContents()).value_or(""), chip);
  return createStringError("ocloc wrote no zebin");
}

Expected<std::string> spirv::findOcloc(const TargetOptions &options) {
  if (options.oclocPath.empty()) {
    ErrorOr<std::string> path = sys::findProgramByName("ocloc");
    return path ? *path : "";
  }
  return findFile("ocloc", options.oclocPath, /*places=*/{}, /*advice=*/"");
}

/// To ocloc, `xe3p` is a family, for which it writes an archive of zebins.
static StringRef getDeviceName(const Chip &chip) {
  return chip.name == "xe3p" ? StringRef("cri") : chip.name;
}

Expected<TargetOutput> spirv::compileToZebin(StringRef ocloc, StringRef source,
                                             const Chip &chip,
                                             Language language,
                                             bool hasLargeRegisters) {
  if (ocloc.empty())
    return createStringError(
        "cannot find ocloc on the PATH; name it with --ocloc");
  std::string buildOptions = getIntelBuildOptions();
  if (hasLargeRegisters)
    buildOptions += " -ze-opt-large-register-file";
  // Intel's compiler starts again if a kernel spills. On huge code that takes
  // many seconds, and seldom ends the spills.
  constexpr size_t hugeSourceBytes = size_t{512} * 1024;
  if (source.size() > hugeSourceBytes)
    buildOptions += " -igc_opts 'DisableRecompilation=1'";
  SmallVector<StringRef> arguments = {
      "compile",  "-device",    getDeviceName(chip),
      "--format", "zebin",      "-exclude_ir",
      "-options", buildOptions, "-output_no_suffix"};
  if (language == Language::SPIRV)
    arguments.push_back("-spirv_input");
  arguments.push_back("-file");
  Expected<ToolOutput> output =
      runExternalTool(ocloc, arguments, source,
                      language == Language::SPIRV ? "spv" : "cl", "-output");
  if (!output) {
    std::string message = toString(output.takeError());
    if (StringRef(message).contains("Cannot get HW Info for device"))
      message = "this ocloc does not know " + chip.name.str();
    return createStringError(message);
  }
  auto resources = inspectZebin(output->bytes, chip);
  if (!resources)
    return resources.takeError();
  return TargetOutput{OutputKind::Zebin, std::move(output->bytes),
                      std::move(*resources)};
}
