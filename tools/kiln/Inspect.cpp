//===- Inspect.cpp - kiln inspect -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Inspect.h"
#include "Driver.h"

using namespace kiln;
using namespace kiln::driver;
namespace cl = llvm::cl;

static cl::opt<std::string> path(cl::Positional, cl::Required,
                                 cl::desc("BUNDLE"), cl::cat(getCategory()),
                                 cl::sub(getInspectCommand()));
static cl::opt<bool> json("json", cl::desc("Print JSON in place of a table"),
                          cl::cat(getCategory()), cl::sub(getInspectCommand()));

mlir::LogicalResult driver::inspectMain() {
  llvm::Expected<Bundle> bundle = readBundle(path);
  if (!bundle)
    return report(bundle.takeError());
  printBundle(*bundle, json ? InspectFormat::JSON : InspectFormat::Table,
              llvm::outs());
  return mlir::success();
}
