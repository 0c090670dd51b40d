//===- StandInHIP.cpp - A libamdhip64.so for tests ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It takes a real hsaco, and checks each launch against the metadata there
// (LLVM's AMDGPUUsage, "Code Object V3 Metadata"). STAND_IN_CHIP is the
// processor, or "none" for no device. STAND_IN_TARGET is the target whose code
// it takes, if that has another name.
//
//===----------------------------------------------------------------------===//

#include "StandIn.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Support/MathExtras.h"

#include <hip/hip_runtime_api.h>

using llvm::StringRef;
using standin::require;

// HIP's handles point to these.
// NOLINTBEGIN(readability-identifier-naming)
struct ihipModuleSymbol_t : standin::Function {
  std::vector<size_t> paramOffsets;
  size_t maxBlockThreads = 0;
  hipModule_t module = nullptr;
};

struct ihipModule_t {
  std::vector<ihipModuleSymbol_t> functions;
  /// Copies in device memory.
  std::map<std::string, llvm::MutableArrayRef<char>> variables;
};

struct ihipEvent_t {
  float time = 0;
};
// NOLINTEND(readability-identifier-naming)

static standin::GPU gpu;

static StringRef getProcessor() {
  return standin::getSetting("STAND_IN_CHIP", "gfx942");
}

static hipError_t getStatus() {
  return gpu.hasFaulted ? hipErrorAssert : hipSuccess;
}

/// The contents of the first note, which is the metadata.
static StringRef findMetadata(const char *image) {
  using namespace llvm::ELF;
  require(StringRef(image).starts_with(ElfMagic), "not an ELF file");
  const auto *header = reinterpret_cast<const Elf64_Ehdr *>(image);
  llvm::ArrayRef segments(
      reinterpret_cast<const Elf64_Phdr *>(image + header->e_phoff),
      header->e_phnum);
  const auto *segment = llvm::find_if(
      segments, [](const Elf64_Phdr &s) { return s.p_type == PT_NOTE; });
  require(segment != segments.end(), "the code object is not linked");
  const auto *note =
      reinterpret_cast<const Elf64_Nhdr *>(image + segment->p_offset);
  require(note->n_type == NT_AMDGPU_METADATA, "no metadata");
  return {reinterpret_cast<const char *>(note + 1) +
              llvm::alignTo(note->n_namesz, 4),
          note->n_descsz};
}

/// Finds the variables that are not kernels' descriptors.
static void loadVariables(hipModule_t module, const char *image) {
  using namespace llvm::ELF;
  const auto *header = reinterpret_cast<const Elf64_Ehdr *>(image);
  llvm::ArrayRef sections(
      reinterpret_cast<const Elf64_Shdr *>(image + header->e_shoff),
      header->e_shnum);
  const auto *table = llvm::find_if(
      sections, [](const Elf64_Shdr &s) { return s.sh_type == SHT_DYNSYM; });
  for (const Elf64_Sym &symbol : llvm::ArrayRef(
           reinterpret_cast<const Elf64_Sym *>(image + table->sh_offset),
           table->sh_size / sizeof(Elf64_Sym))) {
    StringRef name =
        image + sections[table->sh_link].sh_offset + symbol.st_name;
    if (symbol.getType() != STT_OBJECT || name.ends_with(".kd"))
      continue;
    auto *copy = static_cast<char *>(gpu.allocate(symbol.st_size));
    const Elf64_Shdr &home = sections[symbol.st_shndx];
    if (home.sh_type == SHT_NOBITS)
      std::memset(copy, 0, symbol.st_size);
    else
      std::memcpy(copy, image + home.sh_offset + symbol.st_value - home.sh_addr,
                  symbol.st_size);
    module->variables[name.str()] = {copy, symbol.st_size};
  }
}

/// Does what the last assertion of `module` would, if it has any.
static void reportAssertion(hipModule_t module) {
  if (module->variables.empty())
    return;
  llvm::ArrayRef<char> table = module->variables.at("__kiln_assertions");
  StringRef messages(table.data(), table.size() - 1);
  const char **place = *reinterpret_cast<const char ***>(
      module->variables.at("__kiln_report").data());
  *place = messages.data() + (messages.rfind('\0') + 1);
}

static hipError_t launch(hipFunction_t function, std::array<unsigned, 3> grid,
                         std::array<unsigned, 3> block, unsigned sharedBytes,
                         const char *flags, void **params) {
  if (size_t(block[0]) * block[1] * block[2] > function->maxBlockThreads)
    return hipErrorInvalidValue;
  for (auto [index, offset] : llvm::enumerate(function->paramOffsets))
    require(params[index] == static_cast<char *>(params[0]) + offset,
            "the packing differs from the metadata");
  gpu.launch(*function, grid, block, sharedBytes, flags, params);
  if (gpu.hasFaulted)
    reportAssertion(function->module);
  return hipSuccess;
}

const char *hipGetErrorString(hipError_t) { return "refused"; }

hipError_t hipGetDeviceCount(int *count) {
  *count = getProcessor() != "none";
  return *count ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipGetDevice(int *ordinal) {
  *ordinal = 0;
  return hipSuccess;
}

hipError_t hipSetDevice(int) { return hipSuccess; }
hipError_t hipDeviceSynchronize() { return getStatus(); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int) {
  std::snprintf(properties->name, sizeof(properties->name), "Stand-in");
  properties->multiProcessorCount = 304;
  std::snprintf(properties->gcnArchName, sizeof(properties->gcnArchName),
                "%s:xnack-", getProcessor().str().c_str());
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  llvm::msgpack::Document document;
  require(document.readFromBlob(findMetadata(static_cast<const char *>(image)),
                                /*Multi=*/false),
          "bad metadata");
  auto metadata = document.getRoot().getMap();
  require(metadata["amdhsa.target"].getString().ends_with(
              standin::getSetting("STAND_IN_TARGET", getProcessor().data())),
          "a binary for another chip");

  *module = new ihipModule_t;
  ++gpu.numHandles;
  loadVariables(*module, static_cast<const char *>(image));
  for (auto &kernel : metadata["amdhsa.kernels"].getArray()) {
    ihipModuleSymbol_t &function = (*module)->functions.emplace_back();
    function.module = *module;
    function.name = kernel.getMap()[".name"].getString();
    function.maxBlockThreads =
        kernel.getMap()[".max_flat_workgroup_size"].getUInt();
    for (auto &param : kernel.getMap()[".args"].getArray(/*Convert=*/true)) {
      if (param.getMap()[".value_kind"].getString().starts_with("hidden_"))
        continue;
      function.paramOffsets.push_back(param.getMap()[".offset"].getUInt());
      function.paramSizes.push_back(param.getMap()[".size"].getUInt());
    }
  }
  return getStatus();
}

hipError_t hipModuleUnload(hipModule_t module) {
  --gpu.numHandles;
  for (const auto &[name, bytes] : module->variables)
    gpu.free(bytes.data());
  delete module;
  return getStatus();
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *size,
                              hipModule_t module, const char *name) {
  require(module->variables.contains(name), "no such variable");
  *address = module->variables[name].data();
  *size = module->variables[name].size();
  return getStatus();
}

hipError_t hipModuleGetFunction(hipFunction_t *handle, hipModule_t module,
                                const char *name) {
  for (ihipModuleSymbol_t &function : module->functions) {
    *handle = &function;
    if (function.name == name)
      return getStatus();
  }
  return hipErrorNotFound;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX,
                                 unsigned gridY, unsigned gridZ,
                                 unsigned blockX, unsigned blockY,
                                 unsigned blockZ, unsigned sharedBytes,
                                 hipStream_t stream, void **params,
                                 void **extra) {
  require(!extra, "parameters are given twice");
  return launch(function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ},
                sharedBytes, standin::describeStream(stream).c_str(), params);
}

extern "C" hipError_t hipModuleLaunchCooperativeKernel(
    hipFunction_t function, unsigned gridX, unsigned gridY, unsigned gridZ,
    unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
    hipStream_t, void **params) {
  return launch(function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ},
                sharedBytes, " cooperative", params);
}

hipError_t hipMalloc(void **address, size_t size) {
  *address = gpu.allocate(size);
  return getStatus();
}

hipError_t hipFree(void *address) {
  gpu.free(address);
  return getStatus();
}

hipError_t hipHostMalloc(void **address, size_t size, unsigned flags) {
  require(flags & hipHostMallocCoherent, "the host would not see the report");
  return hipMalloc(address, size);
}

hipError_t hipHostFree(void *address) { return hipFree(address); }

hipError_t hipMemcpy(void *to, const void *from, size_t size,
                     hipMemcpyKind kind) {
  gpu.checkRange(kind == hipMemcpyHostToDevice ? to : from, size);
  std::memcpy(to, from, size);
  return getStatus();
}

hipError_t hipMemsetAsync(void *address, int, size_t size, hipStream_t) {
  gpu.flushCache(address, size);
  return getStatus();
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned) {
  ++gpu.numHandles;
  *event = new ihipEvent_t;
  return getStatus();
}

hipError_t hipEventDestroy(hipEvent_t event) {
  --gpu.numHandles;
  delete event;
  return getStatus();
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  event->time = gpu.clock;
  return getStatus();
}

hipError_t hipEventElapsedTime(float *time, hipEvent_t start, hipEvent_t end) {
  *time = end->time - start->time;
  return getStatus();
}
