//===- Options.h - What back ends take and give -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_OPTIONS_H
#define KILN_TARGET_OPTIONS_H

#include "kiln/Bundle/Bundle.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <string>

namespace kiln {

enum class OutputKind : uint8_t {
  /// Optimised LLVM IR, as text.
  LLVM,
  PTX,
  Cubin,
  /// AMD's assembly.
  AMDGCN,
  HSACO,
  SPIRV,
  /// Intel's virtual instruction set, as text.
  VISA,
  Zebin,
};

/// The name that `--emit` takes.
llvm::StringRef stringifyOutputKind(OutputKind kind);

struct TargetOptions {
  /// Where empty, these are searched for as docs/targets.md describes.
  std::string ptxasPath;
  std::string libdevicePath;
  std::string lldPath;
  /// The folder of ocml.bc and ockl.bc.
  std::string deviceLibsPath;
  std::string oclocPath;
  std::string libclcPath;

  /// A zebin is made from Kiln's own vISA, not from SPIR-V.
  bool viaVISA = false;
  /// The code says which line of the source each instruction is for.
  bool lineInfo = true;
};

struct TargetOutput {
  OutputKind kind;
  std::string bytes;
  /// Empty unless an assembler has reported them.
  std::vector<EntryResources> resources = {};
  /// Why no better kind stands before this one; empty if one does.
  std::string warning = {};
};

} // namespace kiln

#endif // KILN_TARGET_OPTIONS_H
