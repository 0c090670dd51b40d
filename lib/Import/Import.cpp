//===- Import.cpp - Reads kernels from a file -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Import/Import.h"

#include "Bytecode.h"
#include "CheckKernels.h"
#include "HostCode.h"
#include "Limits.h"
#include "Respell.h"
#include "ThreadKernels.h"

#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Support/SourceLines.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace kiln;

static llvm::MemoryBufferRef getMainFile(const llvm::SourceMgr &sourceMgr) {
  return *sourceMgr.getMemoryBuffer(sourceMgr.getMainFileID());
}

static Location getFileLoc(llvm::MemoryBufferRef file, MLIRContext *context) {
  return FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
}

std::unique_ptr<llvm::MemoryBuffer>
kiln::convertFromUTF16(llvm::MemoryBufferRef file) {
  ArrayRef<char> bytes(file.getBufferStart(), file.getBufferSize());
  std::string text;
  if (!llvm::hasUTF16ByteOrderMark(bytes) ||
      !llvm::convertUTF16ToUTF8String(bytes, text))
    return nullptr;
  return llvm::MemoryBuffer::getMemBufferCopy(text, file.getBufferIdentifier());
}

static void convertToUTF8(llvm::SourceMgr &sourceMgr) {
  auto converted = convertFromUTF16(getMainFile(sourceMgr));
  if (!converted)
    return;
  sourceMgr = llvm::SourceMgr();
  sourceMgr.AddNewSourceBuffer(std::move(converted), SMLoc());
}

/// Triton's cache also holds each kernel as LLVM IR, assembly, a binary and
/// JSON, about which the parser would have nothing useful to say.
static LogicalResult checkLanguage(llvm::MemoryBufferRef file,
                                   MLIRContext *context) {
  llvm::Regex landmark(
      "(^|[^[:alnum:]_])(tt|gpu|func)\\.(func|module|launch|return)|"
      "module( attributes)? \\{");
  if (landmark.match(file.getBuffer()))
    return success();
  if (file.getBuffer().trim().empty())
    return emitError(getFileLoc(file, context), "the file is empty");
  return emitError(getFileLoc(file, context))
         << "this is not Triton IR, nor MLIR's gpu dialect; of the files in "
            "Triton's cache, Kiln wants the .ttir";
}

/// Parses the edited text, with every location leading back to the file.
static LogicalResult parseEdited(SourceEditor &editor, Block *block,
                                 const ParserConfig &config) {
  llvm::SourceMgr edited;
  unsigned bufferId = edited.AddNewSourceBuffer(editor.apply(), SMLoc());
  llvm::MemoryBufferRef buffer = getMainFile(edited);
  auto locate = [&](SMLoc place) {
    return editor.locateEdited(place.getPointer() - buffer.getBufferStart());
  };
  auto findInEdited = [&](Location loc) {
    auto place = dyn_cast<FileLineColLoc>(loc);
    if (!place || place.getFilename() != buffer.getBufferIdentifier())
      return SMLoc();
    return edited.FindLocForLineAndColumn(bufferId, place.getLine(),
                                          place.getColumn());
  };
  auto relocate = [&](Location loc) {
    SMLoc place = findInEdited(loc);
    return place.isValid() ? locate(place) : loc;
  };

  std::vector<Diagnostic> diagnostics;
  AsmParserState state;
  LogicalResult result = [&] {
    ScopedDiagnosticHandler collect(editor.getContext(), [&](Diagnostic &diag) {
      Diagnostic &moved = diagnostics.emplace_back(relocate(diag.getLocation()),
                                                   diag.getSeverity());
      moved << diag.str();
      for (Diagnostic &note : diag.getNotes())
        moved.attachNote(relocate(note.getLocation())) << note.str();
      if (StringRef(diag.str()).starts_with("Dialect `") &&
          editor.getContext()->allowsUnregisteredDialects())
        moved.attachNote()
            << "in a kernel, lower the op with mlir-opt first; in host code, "
               "which Kiln skips, print it with --mlir-print-op-generic";
    });
    return parseAsmSourceFile(edited, block, config, &state);
  }();
  for (Diagnostic &diag : diagnostics)
    editor.getContext()->getDiagEngine().emit(std::move(diag));
  if (failed(result))
    return failure();

  for (const AsmParserState::OperationDefinition &def : state.getOpDefs()) {
    Location given = def.op->getLoc();
    Location inFile = markAsInput(locate(def.loc.Start));
    def.op->setLoc(findInEdited(given) == def.loc.Start
                       ? inFile
                       : FusedLoc::get(editor.getContext(), {inFile, given}));
  }
  for (const AsmParserState::BlockDefinition &def : state.getBlockDefs())
    for (BlockArgument argument : def.block->getArguments())
      if (SMLoc place = findInEdited(argument.getLoc()); place.isValid())
        argument.setLoc(markAsInput(locate(place)));
  return success();
}

/// The ops keep the locations that they were written with.
static LogicalResult parseBytecode(llvm::MemoryBufferRef file, Block *block,
                                   const ParserConfig &config) {
  std::unique_ptr<llvm::MemoryBuffer> text =
      disassemble(file, config.getContext());
  if (!text)
    return failure();
  llvm::SourceMgr sourceMgr;
  sourceMgr.AddNewSourceBuffer(std::move(text), SMLoc());
  SourceEditor editor(sourceMgr, config.getContext());
  return failure(failed(checkNesting(editor)) || failed(checkShapes(editor)) ||
                 failed(parseAsmSourceFile(sourceMgr, block, config)));
}

std::unique_ptr<llvm::MemoryBuffer>
kiln::upgradeSource(llvm::SourceMgr &sourceMgr, MLIRContext *context,
                    const ImportOptions &options) {
  llvm::MemoryBufferRef file = getMainFile(sourceMgr);
  if (isBytecode(file))
    return disassemble(file, context);
  SourceEditor editor(sourceMgr, context);
  return succeeded(respell(editor, options)) ? editor.apply() : nullptr;
}

OwningOpRef<ModuleOp> kiln::importModule(llvm::SourceMgr &sourceMgr,
                                         MLIRContext *context,
                                         const ImportOptions &options) {
  if (llvm::MemoryBufferRef saved = getMainFile(sourceMgr);
      failed(checkFileSize(saved.getBufferSize(), getFileLoc(saved, context))))
    return nullptr;
  convertToUTF8(sourceMgr);
  llvm::MemoryBufferRef file = getMainFile(sourceMgr);
  // Kernels in the gpu dialect come with other compilers' attributes, and with
  // host code in any dialect. Both must parse before they can be dropped.
  llvm::scope_exit restore([=, old = context->allowsUnregisteredDialects()] {
    context->allowUnregisteredDialects(old);
  });
  if (!file.getBuffer().contains("tt.func"))
    context->allowUnregisteredDialects();
  // Verification waits until the locations are final.
  ParserConfig config(context, /*verifyAfterParse=*/false);
  Block block;
  if (isBytecode(file)) {
    if (failed(parseBytecode(file, &block, config)))
      return nullptr;
  } else {
    SourceEditor editor(sourceMgr, context);
    if (failed(checkLanguage(file, context)) ||
        failed(refuseTTGIRModules(editor)) ||
        failed(respell(editor, options)) || failed(checkShapes(editor)) ||
        failed(checkResultNumbers(editor)) ||
        failed(parseEdited(editor, &block, config)))
      return nullptr;
  }

  OwningOpRef<ModuleOp> module =
      detail::constructContainerOpForParserIfNecessary<ModuleOp>(
          &block, context, getFileLoc(file, context));
  if (!module || failed(importModule(*module)))
    return nullptr;
  return module;
}

/// Release 0.1 took a kernel's warps in an attribute of their own.
static void upgradeWarps(tt::FuncOp kernel) {
  constexpr StringLiteral name = "tile.subgroups";
  auto warps = kernel->getAttrOfType<IntegerAttr>(name);
  if (!warps || !warps.getValue().isPowerOf2() || warps.getValue().ugt(1024))
    return;
  kernel->removeAttr(name);
  kernel.getContext()->loadDialect<tile::TileDialect>();
  tile::setInPlan(kernel, &tile::Plan::warps, warps.getValue().getZExtValue());
}

LogicalResult kiln::importModule(ModuleOp module) {
  MLIRContext *context = module.getContext();
  module.walk(upgradeWarps);
  if (failed(verifyWithoutTargets(module)) || failed(dropHostCode(module)) ||
      failed(checkFunctionSizes(module)) || failed(checkArraySizes(module)) ||
      failed(checkKernels(module)))
    return failure();

  context->loadDialect<scf::SCFDialect>();
  if (failed(normalizeThreadKernels(module)))
    return failure();
  RewritePatternSet patterns(context);
  tt::populateAtomicAccessPatterns(patterns);
  walkAndApplyPatterns(module, std::move(patterns));
  return success();
}
