//===- Registration.h - Kiln's dialects and passes --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_REGISTRATION_H
#define KILN_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace kiln {

/// Adds Kiln's dialects, the upstream ones that it uses, and their extensions.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes Kiln's passes and pipelines available by name, for an opt tool.
void registerPasses();

} // namespace kiln

#endif // KILN_COMPILER_REGISTRATION_H
