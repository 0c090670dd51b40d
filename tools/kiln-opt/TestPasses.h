//===- TestPasses.h - Passes that only tests use ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TOOLS_KILN_OPT_TESTPASSES_H
#define KILN_TOOLS_KILN_OPT_TESTPASSES_H

namespace kiln {

/// Registers passes that expose upstream's reduction patterns, under the names
/// that upstream's tests use, and passes that provoke a reproducer.
void registerTestPasses();

/// Registers a pass that turns the address analysis into assertions.
void registerTestAddressFactsPass();

} // namespace kiln

#endif // KILN_TOOLS_KILN_OPT_TESTPASSES_H
