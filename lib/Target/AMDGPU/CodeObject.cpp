//===- CodeObject.cpp - Linking an hsaco ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ROCm.h"

#include "kiln/Target/LLVM/ExternalTool.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace kiln;

static Expected<std::string> findLinker(const TargetOptions &options) {
  SmallVector<std::string> places{KILN_LLVM_TOOLS_FOLDER "/ld.lld"};
  if (ErrorOr<std::string> onPath = sys::findProgramByName("ld.lld"))
    places.push_back(*onPath);
  return findFile("ld.lld", options.lldPath, places,
                  "put it on the PATH, or name it with --lld");
}

/// The note that describes the kernels to the runtime, in MessagePack.
static Expected<StringRef> findMetadata(StringRef object) {
  auto file = object::ELF64LEFile::create(object);
  if (!file)
    return file.takeError();
  auto sections = file->sections();
  if (!sections)
    return sections.takeError();
  StringRef metadata;
  for (const auto &section : *sections) {
    if (section.sh_type != ELF::SHT_NOTE)
      continue;
    Error error = Error::success();
    for (const auto &note : file->notes(section, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        metadata = note.getDescAsStringRef(section.sh_addralign);
    if (error)
      return error;
  }
  return metadata;
}

static Expected<std::vector<EntryResources>> readResources(StringRef object) {
  Expected<StringRef> metadata = findMetadata(object);
  if (!metadata)
    return metadata.takeError();
  msgpack::Document document;
  if (!document.readFromBlob(*metadata, /*Multi=*/false))
    return createStringError("cannot read the code object's metadata");

  std::vector<EntryResources> entries;
  for (auto &node : document.getRoot().getMap()["amdhsa.kernels"].getArray()) {
    msgpack::MapDocNode &kernel = node.getMap();
    auto get = [&](StringRef key) {
      return static_cast<unsigned>(kernel[key].getUInt());
    };
    // Scalar registers belong to a whole subgroup, and spill to vector ones.
    entries.push_back({.entry = kernel[".name"].getString().str(),
                       .registers = get(".vgpr_count"),
                       .spillBytes = 4 * get(".vgpr_spill_count"),
                       .staticSharedBytes = get(".group_segment_fixed_size")});
  }
  return entries;
}

Expected<TargetOutput> amdgpu::linkCodeObject(StringRef object,
                                              const TargetOptions &options) {
  Expected<std::vector<EntryResources>> resources = readResources(object);
  if (!resources)
    return resources.takeError();
  Expected<std::string> linker = findLinker(options);
  if (!linker)
    return linker.takeError();
  // As a library, lld resets the host's options and is not thread-safe. It
  // would read a '%' in an output's path as a wildcard.
  Expected<ToolOutput> linked = runExternalTool(
      *linker, {"--shared", "--no-undefined", "--threads=1", "-o", "-"}, object,
      "o", /*outputFlag=*/"");
  if (!linked)
    return linked.takeError();
  return TargetOutput{OutputKind::HSACO, std::move(linked->bytes),
                      std::move(*resources)};
}
