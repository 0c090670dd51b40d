//===- Upstream.h - MLIR's own passes ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TOOLS_KILN_OPT_UPSTREAM_H
#define KILN_TOOLS_KILN_OPT_UPSTREAM_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace kiln {

/// Registers MLIR's passes on the dialects that Kiln reads, and its conversions
/// from them to each other and to LLVM's.
void registerUpstreamPasses();

/// Adds the interfaces that those passes ask for.
void registerUpstreamExtensions(mlir::DialectRegistry &registry);

} // namespace kiln

#endif // KILN_TOOLS_KILN_OPT_UPSTREAM_H
