//===- Command.h - The kiln command, as a function --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TOOLS_KILN_COMMAND_H
#define KILN_TOOLS_KILN_COMMAND_H

#include <string>
#include <vector>

namespace kiln::driver {

/// A flag of both `compile` and `run`, without its dashes, and its value.
struct Setting {
  std::string name, value;
};

/// Gives the exit status. It takes over the process's signals, and runs once.
/// A flag in `argv` replaces its value in `defaults`.
int runCommand(int argc, const char **argv, std::vector<Setting> defaults = {});

} // namespace kiln::driver

#endif // KILN_TOOLS_KILN_COMMAND_H
