//===- HSACO.h - What an hsaco and its loader agree on ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A wave whose assertion fails traps, which tells the host nothing more. So it
// first stores the address of its message, if the loader has given it a place
// in the host's memory. Unlike a host call, that needs no PCIe atomics.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_HSACO_H
#define KILN_BUNDLE_HSACO_H

#include "llvm/ADT/StringRef.h"

namespace kiln {

/// The variable with all the messages, each of which ends in a zero byte.
inline constexpr llvm::StringLiteral hsacoMessagesName = "__kiln_assertions";

/// The variable that points to that place, or is null.
inline constexpr llvm::StringLiteral hsacoReportName = "__kiln_report";

} // namespace kiln

#endif // KILN_BUNDLE_HSACO_H
