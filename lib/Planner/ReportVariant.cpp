//===- ReportVariant.cpp - Remarks on a variant's guard and plan ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReportVariant.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Support/SourceLines.h"

#include "llvm/ADT/StringExtras.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// The user's names for the caller's arguments, where the IR has them.
static SmallVector<std::string> getArgumentNames(tt::FuncOp kernel) {
  SmallVector<std::string> names;
  for (BlockArgument parameter : kernel.getArguments()) {
    auto name = parameter.getLoc()->findInstanceOf<NameLoc>();
    SmallVector<Expr::Input> inputs = getParameter(parameter).getInputs();
    if (!name || inputs.size() != 1 || inputs[0].op != Expr::Op::Arg ||
        inputs[0].argument != names.size())
      continue;
    names.push_back(name.getName().str());
  }
  return names;
}

/// Whether `condition` rules out only empty sizes, or ones that overflow.
static bool isSizeLimit(const Expr &condition) {
  constexpr int64_t nearOverflow = 1 << 30, someComputeUnits = 100;
  auto holdsAround = [&](int64_t size) {
    return condition.evaluate([&](Expr::Input input) {
      return input.op == Expr::Op::Units ? someComputeUnits
                                         : size + input.argument;
    }) == 1;
  };
  return condition.getLargestConstant() >= nearOverflow ||
         llvm::all_of(std::array{1, 38, 1 << 20}, holdsAround);
}

void planner::describeVariant(tt::FuncOp kernel, Partition partition) {
  constexpr size_t lineLength = 80;
  Location loc = getRemarkLoc(kernel.getLoc());
  InFlightDiagnostic remark = mlir::emitRemark(loc);
  remark << "'" << simt::getKernelOf(kernel).getValue() << "' runs on "
         << simt::getChip(kernel)->name << " with " << partition.subgroups
         << " warps of " << partition.lanes << " threads";

  SmallVector<std::string> names = getArgumentNames(kernel), lines;
  bool hasLimits = false;
  unsigned tooLong = 0;
  if (Expr guard = simt::getGuard(kernel); guard.getConstant() != 1) {
    for (const Expr &condition : guard.splitConjunction()) {
      std::string text = condition.str(names);
      if (isSizeLimit(condition))
        hasLimits = true;
      else if (text.size() > lineLength)
        ++tooLong;
      else if (!lines.empty() && lines.back().size() + text.size() < lineLength)
        lines.back() += ", " + text;
      else
        lines.push_back(text);
    }
  }
  if (tooLong)
    lines.push_back(
        llvm::formatv("{0} longer condition{1}, which 'kiln inspect' prints",
                      tooLong, tooLong == 1 ? "" : "s"));
  if (hasLimits)
    lines.emplace_back("sizes are positive, and no index overflows");
  for (auto [index, line] : llvm::enumerate(lines))
    remark << "\n  " << (index ? "and " : "if ") << line;
  remark << "\n  plan: " << toString(getPlan(kernel))
         << "\n  estimate: " << estimateRegisters(kernel, partition.subgroups)
         << " registers, " << estimateSharedBytes(kernel)
         << " bytes of shared memory";
}
