//===- BinaryGenerator.h - Drives LLVM's SPIR-V back end --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_SPIRV_BINARYGENERATOR_H
#define KILN_LIB_TARGET_SPIRV_BINARYGENERATOR_H

#include "kiln/Target/LLVM/CodeGenerator.h"

namespace kiln::spirv {

/// A code generator whose output does not depend on the modules that the
/// process has compiled before, or compiles at the same time.
class BinaryGenerator : public CodeGenerator {
public:
  BinaryGenerator();

  /// In place of generate().
  llvm::Expected<std::string> generateBinary();
};

} // namespace kiln::spirv

#endif // KILN_LIB_TARGET_SPIRV_BINARYGENERATOR_H
