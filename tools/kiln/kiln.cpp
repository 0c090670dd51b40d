//===- kiln.cpp - The compiler driver -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Command.h"

int main(int argc, const char **argv) {
  return kiln::driver::runCommand(argc, argv);
}
