//===- LineInfo.cpp - Source lines in compiled code -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LineInfo.h"

#include "kiln/Support/SourceLines.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/BinaryFormat/Dwarf.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace kiln;

/// The line of `function` itself, or else of its first op that has one.
static FileLineColLoc findFirstLine(LLVMFuncOp function) {
  FileLineColLoc line;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    line = findKernelLine(op->getLoc());
    return line ? WalkResult::interrupt() : WalkResult::advance();
  });
  return line;
}

/// PTX has no escape for a quotation mark, and SPIR-V none for a zero, nor room
/// for a string of any length.
static DIFileAttr getFile(FileLineColLoc line) {
  constexpr size_t longestPath = 4096;
  std::string name = line.getFilename().getValue().take_back(longestPath).str();
  std::ranges::replace_if(name, [](char c) { return c == '"' || c == 0; }, '_');
  return DIFileAttr::get(line.getContext(), name, /*directory=*/"");
}

static DistinctAttr createId(MLIRContext *context) {
  return DistinctAttr::create(UnitAttr::get(context));
}

static void addLines(LLVMFuncOp function, FileLineColLoc first,
                     DICompileUnitAttr unit) {
  MLIRContext *context = function.getContext();
  DIFileAttr file = getFile(first);
  auto scope = DISubprogramAttr::get(
      context, createId(context), unit, file, function.getNameAttr(),
      /*linkageName=*/{}, file, first.getLine(), first.getLine(),
      DISubprogramFlags::Definition | DISubprogramFlags::Optimized,
      DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}),
      /*retainedNodes=*/{}, /*annotations=*/{});
  function->setLoc(FusedLoc::get(context, {first}, scope));

  // A tile's op has become many, all with its location.
  DenseMap<Location, LocationAttr> lines;
  Location last = first;
  function.getBody().walk([&](Operation *op) {
    auto [known, isNew] = lines.try_emplace(op->getLoc());
    if (isNew)
      if (FileLineColLoc line = findKernelLine(op->getLoc()))
        known->second =
            line.getFilename() == first.getFilename()
                ? LocationAttr(line)
                : FusedLoc::get(context, {line},
                                DILexicalBlockFileAttr::get(
                                    scope, getFile(line), /*discriminator=*/0));
    // A call needs a line, or the code that is inlined there is in no scope.
    if (known->second)
      last = known->second;
    op->setLoc(last);
  });
}

void kiln::addLineInfo(Operation *module, DIEmissionKind kind) {
  MLIRContext *context = module->getContext();
  SmallVector<std::pair<LLVMFuncOp, FileLineColLoc>> functions;
  for (auto function : module->getRegion(0).getOps<LLVMFuncOp>())
    if (FileLineColLoc first = findFirstLine(function);
        first && function.getCConv() != CConv::C)
      functions.emplace_back(function, first);
  if (functions.empty())
    return;
  auto unit = DICompileUnitAttr::get(createId(context), llvm::dwarf::DW_LANG_C,
                                     getFile(functions.front().second),
                                     StringAttr::get(context, "kiln"),
                                     /*isOptimized=*/true, kind);
  for (auto [function, first] : functions)
    addLines(function, first, unit);
}
