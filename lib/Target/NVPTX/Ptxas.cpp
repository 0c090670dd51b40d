//===- Ptxas.cpp - Runs NVIDIA's assembler --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Toolkit.h"

#include "kiln/Target/LLVM/ExternalTool.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace kiln;

/// Sets `count` to the number before `unit` in `line`, if there is one.
static void readCount(StringRef line, StringRef unit, unsigned &count) {
  if (size_t end = line.find(unit); end != StringRef::npos)
    to_integer(line.take_front(end).rsplit(' ').second, count, 10);
}

/// Reads the lines of `ptxas --verbose`:
///   Compiling entry function 'f' for 'sm_90a'
///   Function properties for f
///     8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
///   Used 24 registers, used 1 barriers, 256 bytes smem
static std::vector<EntryResources> parseResources(StringRef log) {
  std::vector<EntryResources> entries;
  // The functions that a kernel calls are reported after its registers.
  bool inEntry = false;
  for (StringRef line : split(log, '\n')) {
    StringRef name = line.split("Compiling entry function '").second;
    if (!name.empty()) {
      entries.push_back({.entry = name.split('\'').first.str()});
      inEntry = true;
    } else if (inEntry) {
      readCount(line, " bytes spill stores", entries.back().spillBytes);
      readCount(line, " registers", entries.back().registers);
      readCount(line, " bytes smem", entries.back().staticSharedBytes);
      inEntry = entries.back().registers == 0;
    }
  }
  return entries;
}

static Expected<std::optional<TargetOutput>>
runPtxas(StringRef ptxas, StringRef ptx, const Chip &chip, bool isParallel) {
  SmallVector<StringRef> arguments = {"--gpu-name", chip.name, "--verbose",
                                      "--fmad", "false"};
  if (ptx.contains("\t.loc\t"))
    arguments.push_back("--generate-line-info");
  // Variants then assemble side by side, to the same code.
  if (isParallel && ptx.count(".entry ") > 1)
    arguments.append({"--split-compile", "0"});
  Expected<ToolOutput> output = runExternalTool(ptxas, arguments, ptx, "ptx");
  if (output)
    return TargetOutput{OutputKind::Cubin, std::move(output->bytes),
                        parseResources(output->log)};
  std::string message = toString(output.takeError());
  if (StringRef(message).contains("is not defined for option 'gpu-name'"))
    return std::nullopt;
  // CUDA 12.0 and earlier lack that option.
  if (isParallel && StringRef(message).contains("Unknown option"))
    return runPtxas(ptxas, ptx, chip, /*isParallel=*/false);
  return createStringError(message);
}

Expected<std::optional<TargetOutput>>
nvptx::assemble(StringRef ptx, const Chip &chip, const TargetOptions &options) {
  Expected<std::string> ptxas = findPtxas(options);
  if (!ptxas)
    return ptxas.takeError();
  return runPtxas(*ptxas, ptx, chip, /*isParallel=*/true);
}
