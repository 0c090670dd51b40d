//===- Limits.cpp - How large an input may be -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;

static constexpr size_t kMaxFileMiB = 32;
static constexpr int kMaxNesting = 256;
/// A location nests three levels deeper for each call that it records.
static constexpr int kMaxAliasNesting = 4 * kMaxNesting;
static constexpr size_t kMaxAffineMapBytes = 4096;
/// Triton's own limit.
static constexpr uint64_t kMaxTileElements = 1 << 20;
/// The bytes of the most elements that a thread may hold of a tile.
static constexpr uint64_t kMaxVectorElements = 1 << 15;
static constexpr uint64_t kMaxAlignment = 1 << 16;
static constexpr uint64_t kMaxNumberedResults = 1 << 20;
static constexpr unsigned kMaxArguments = 512;
static constexpr unsigned kMaxOps = 1 << 17;
/// Each may become a level of nesting.
static constexpr unsigned kMaxBranches = 1024;

LogicalResult kiln::checkFileSize(size_t bytes, Location loc) {
  if (bytes <= kMaxFileMiB << 20)
    return success();
  return emitError(loc, "the file passes the limit of ")
         << kMaxFileMiB << " MiB; give each kernel a file of its own";
}

static LogicalResult refuseNesting(Location loc, StringRef what,
                                   int limit = kMaxNesting) {
  return emitError(loc, what) << " nest deeper than the limit of " << limit
                              << "; flatten the kernel";
}

/// In an affine expression, each operator is a level.
static LogicalResult checkAffineExpressions(const SourceEditor &editor) {
  for (Tokens rest = editor.getTokens(); rest.size() > 1;
       rest = rest.drop_front()) {
    if (rest[1] != "<")
      continue;
    if ((rest[0] == "affine_map" || rest[0] == "affine_set") &&
        getText(takeGroup(rest.drop_front())).size() > kMaxAffineMapBytes)
      return emitError(editor.locate(rest[0]), "the map passes the limit of ")
             << kMaxAffineMapBytes << " bytes; compute the index with ops";
  }
  return success();
}

static bool isOpName(Token token) {
  token = token.trim('"');
  return token == "module" ||
         (token.contains('.') && llvm::isAlpha(token.front()));
}

/// Measures each alias as if those that it names were written out.
static LogicalResult checkAliases(const SourceEditor &editor) {
  DenseMap<Token, int> depths;
  Token alias, previous;
  int depth = 0;
  for (Token token : editor.getTokens()) {
    depth = std::max(0, depth + getNesting(token));
    if (depth == 0 && token == "=")
      alias = previous;
    else if (depth == 0 && isOpName(token))
      alias = {};
    previous = token;
    if (alias.empty())
      continue;
    int total = 1 + depth + depths.lookup(token);
    if (total > kMaxAliasNesting)
      return refuseNesting(editor.locate(token), "aliases", kMaxAliasNesting);
    depths[alias] = std::max(depths.lookup(alias), total);
  }
  return success();
}

LogicalResult kiln::checkNesting(const SourceEditor &editor) {
  int depth = 0;
  for (Token token : editor.getTokens()) {
    depth = std::max(0, depth + getNesting(token));
    if (depth > kMaxNesting)
      return refuseNesting(editor.locate(token), "brackets");
  }
  return failure(failed(checkAliases(editor)) ||
                 failed(checkAffineExpressions(editor)));
}

static uint64_t countElements(ArrayRef<int64_t> shape) {
  uint64_t elements = 1;
  for (int64_t size : shape)
    elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
  return elements;
}

static LogicalResult refuseShape(Location loc, StringRef noun,
                                 ArrayRef<int64_t> shape, uint64_t limit) {
  InFlightDiagnostic error = emitError(loc, "a ") << noun << " of ";
  llvm::interleave(shape, error, "x");
  return error << " elements passes the limit of " << limit
               << "; loop over smaller " << noun << "s";
}

LogicalResult kiln::checkTileSize(ArrayRef<int64_t> shape, Location loc) {
  if (countElements(shape) <= kMaxTileElements)
    return success();
  return refuseShape(loc, "tile", shape, kMaxTileElements);
}

/// The sizes that `text` starts with, as in `4x[8] x f32`.
static SmallVector<int64_t> readShape(StringRef text) {
  auto skipPadding = [&]() -> StringRef & {
    return text = text.ltrim("[] \t\r\n");
  };
  SmallVector<int64_t> shape;
  int64_t size = 0;
  while (!skipPadding().consumeInteger(10, size) && size > 0 &&
         skipPadding().consume_front("x"))
    shape.push_back(size);
  return shape;
}

LogicalResult kiln::checkShapes(const SourceEditor &editor) {
  for (Tokens rest = editor.getTokens(); rest.size() > 2;
       rest = rest.drop_front()) {
    bool isTile = rest[0] == "tensor";
    if ((!isTile && rest[0] != "vector") || rest[1] != "<")
      continue;
    SmallVector<int64_t> shape = readShape(getText(rest.drop_front(2)));
    uint64_t limit = isTile ? kMaxTileElements : kMaxVectorElements;
    if (countElements(shape) > limit)
      return refuseShape(editor.locate(rest[0]), isTile ? "tile" : "vector",
                         shape, limit);
  }
  return success();
}

LogicalResult kiln::checkResultNumbers(const SourceEditor &editor) {
  DenseMap<StringRef, unsigned> highest;
  uint64_t total = 0;
  StringRef previous;
  for (Token token : editor.getTokens()) {
    if (token.starts_with('"'))
      continue;
    auto [name, digits] = token.split('#');
    // There may be blanks before the number.
    if (name.empty())
      name = previous;
    previous = token;
    unsigned number = 0;
    if (digits.consumeInteger(10, number) || !name.contains('%'))
      continue;
    unsigned &known = highest[name];
    total += std::max(known, number) - known;
    known = std::max(known, number);
    if (total > kMaxNumberedResults)
      return emitError(editor.locate(token),
                       "the file's numbered results pass the limit of ")
             << kMaxNumberedResults << "; check the number after '#'";
  }
  return success();
}

static LogicalResult checkArray(Type type, Attribute alignment, Location loc) {
  if (auto array = dyn_cast<MemRefType>(type);
      array && array.hasStaticShape() &&
      countElements(array.getShape()) > kMaxTileElements)
    return emitError(loc) << array << " passes the limit of "
                          << kMaxTileElements
                          << " elements; pass a buffer in its place";
  if (auto bytes = dyn_cast_if_present<IntegerAttr>(alignment);
      bytes && bytes.getValue().ugt(kMaxAlignment))
    return emitError(loc, "the alignment passes the limit of ")
           << kMaxAlignment << " bytes; ask for less";
  return success();
}

static LogicalResult checkDeclaredArrays(Operation *op) {
  Location loc = op->getLoc();
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return checkArray(global.getType(), global.getAlignmentAttr(), loc);
  if (auto alloca = dyn_cast<memref::AllocaOp>(op))
    return checkArray(alloca.getType(), alloca.getAlignmentAttr(), loc);
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    return checkArray(alloc.getType(), alloc.getAlignmentAttr(), loc);
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  if (!kernel)
    return success();
  auto align = StringAttr::get(op->getContext(), "llvm.align");
  for (auto [index, array] : llvm::enumerate(kernel.getWorkgroupAttributions()))
    if (failed(checkArray(array.getType(),
                          kernel.getWorkgroupAttributionAttr(index, align),
                          loc)))
      return failure();
  for (auto [index, array] : llvm::enumerate(kernel.getPrivateAttributions()))
    if (failed(checkArray(array.getType(),
                          kernel.getPrivateAttributionAttr(index, align), loc)))
      return failure();
  return success();
}

LogicalResult kiln::checkArraySizes(ModuleOp module) {
  auto check = [](Operation *op) -> WalkResult {
    return checkDeclaredArrays(op);
  };
  for (gpu::GPUModuleOp kernels : module.getOps<gpu::GPUModuleOp>())
    if (kernels.walk(check).wasInterrupted())
      return failure();
  return success();
}

namespace {

/// Measures ops as if their calls were inlined.
class Ruler {
public:
  struct Size {
    unsigned ops = 0, branches = 0;
    int depth = 0;
  };

  /// `depth` counts the regions and calls around `op`.
  FailureOr<Size> measure(Operation *op, int depth);

private:
  SymbolTableCollection symbols;
  DenseMap<Operation *, Size> functions;
};

} // namespace

FailureOr<Ruler::Size> Ruler::measure(Operation *op, int depth) {
  if (depth + functions.lookup(op).depth > kMaxNesting)
    return refuseNesting(op->getLoc(), "regions and calls");
  // A recursive call counts as empty here. The inliners refuse it.
  bool isFunction = isa<FunctionOpInterface>(op);
  if (isFunction && !functions.try_emplace(op).second)
    return functions.at(op);

  SmallVector<Operation *> parts;
  for (Region &region : op->getRegions())
    llvm::append_range(parts, llvm::make_pointer_range(region.getOps()));
  if (auto call = dyn_cast<CallOpInterface>(op))
    if (Operation *callee = call.resolveCallableInTable(&symbols))
      parts.push_back(callee);

  Size size{.ops = 1, .branches = op->getNumSuccessors() > 1};
  for (Operation *part : parts) {
    // A call and its callee make one level.
    int step = isa<FunctionOpInterface>(part) ? 0 : 1;
    FailureOr<Size> inner = measure(part, depth + step);
    if (failed(inner))
      return failure();
    size = {size.ops + inner->ops, size.branches + inner->branches,
            std::max(size.depth, inner->depth + step)};
    if (size.ops > kMaxOps)
      return emitError(op->getLoc(),
                       "with its calls inlined, this passes the limit of ")
             << kMaxOps << " ops; use loops in place of repeated code";
    if (size.branches > kMaxBranches)
      return emitError(op->getLoc(),
                       "with its calls inlined, this passes the limit of ")
             << kMaxBranches
             << " conditional branches; use fewer early returns";
  }
  if (isFunction)
    functions[op] = size;
  return size;
}

LogicalResult kiln::checkFunctionSizes(ModuleOp module) {
  Ruler ruler;
  auto check = [&](FunctionOpInterface function) -> WalkResult {
    if (function.isPublic() && function.getNumArguments() > kMaxArguments)
      return emitError(function.getLoc())
             << function.getNumArguments() << " arguments pass the limit of "
             << kMaxArguments << "; put some of them in a buffer";
    return failed(ruler.measure(function, 0)) ? WalkResult::interrupt()
                                              : WalkResult::skip();
  };
  return failure(module.walk<WalkOrder::PreOrder>(check).wasInterrupted());
}
