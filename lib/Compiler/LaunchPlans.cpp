//===- LaunchPlans.cpp - What entry points say of their launch ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LaunchPlans.h"

#include "kiln/Analysis/Signature.h"
#include "kiln/Compiler/Compiler.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/IR/TT.h"

using namespace kiln;
using namespace mlir;

static FailureOr<Expr> parseExpr(Operation *op, StringRef text) {
  llvm::Expected<Expr> expr = Expr::parse(text);
  if (!expr)
    return emitError(op->getLoc(), llvm::toString(expr.takeError()));
  return *expr;
}

/// The index of the argument that `expr` is, if it is just that.
static std::optional<unsigned> getArgumentIndex(const Expr &expr) {
  SmallVector<Expr::Input> inputs = expr.getInputs();
  if (inputs.empty() || expr.str() != Expr::arg(inputs[0].argument).str())
    return std::nullopt;
  return inputs[0].argument;
}

/// What a launch passes for `parameter`, after `numPassed` of the caller's
/// arguments. Without an attribute, it is the next of them.
static FailureOr<Param> getParam(FunctionOpInterface entry,
                                 BlockArgument parameter, unsigned numPassed) {
  if (simt::TensorMapAttr map = simt::getTensorMap(parameter))
    return Param::tensorMap(map.getMap());
  unsigned position = parameter.getArgNumber();
  auto text = entry.getArgAttrOfType<StringAttr>(
      position, isa<tt::FuncOp>(entry) ? tt::kParamAttrName : simt::paramName);
  FailureOr<Expr> value = text ? parseExpr(entry, text) : Expr::arg(numPassed);
  if (failed(value))
    return failure();
  if (std::optional<unsigned> index = getArgumentIndex(*value)) {
    if (*index == numPassed)
      return Param::argument(numPassed);
    return emitError(entry.getLoc(), "parameter ")
           << position << " is " << text << ", but the next argument is arg("
           << numPassed << ")";
  }
  Type type = parameter.getType();
  if (type.isInteger(32))
    return Param::i32(*value);
  if (type.isInteger(64) ||
      isa<IndexType, LLVM::LLVMPointerType, MemRefType>(type))
    return Param::i64(*value);
  return emitError(entry.getLoc(), "parameter ")
         << position << " has type " << type
         << ", but a launch plan computes only i32, i64 and addresses";
}

static FailureOr<std::vector<Param>> getParams(FunctionOpInterface entry) {
  std::vector<Param> params;
  unsigned numPassed = 0;
  for (BlockArgument parameter :
       entry.getArguments().take_front(entry.getNumArguments())) {
    FailureOr<Param> param = getParam(entry, parameter, numPassed);
    if (failed(param))
      return failure();
    numPassed += param->kind == Param::Kind::Argument;
    params.push_back(std::move(*param));
  }
  return params;
}

/// An address is a descriptor's if a parameter reads its sizes or strides.
static void findDescriptors(const Param &param,
                            MutableArrayRef<Argument> arguments) {
  for (auto [op, index, axis] : param.value.getInputs()) {
    if ((op != Expr::Op::Shape && op != Expr::Op::Stride) ||
        index >= arguments.size() || !arguments[index].isAddress())
      continue;
    arguments[index].kind = Argument::Kind::Descriptor;
    arguments[index].rank = std::max(arguments[index].rank, axis + 1);
  }
}

FailureOr<std::vector<Argument>>
kiln::getCallerArguments(FunctionOpInterface entry) {
  FailureOr<std::vector<Argument>> signature = getSignature(entry);
  if (failed(signature))
    return failure();
  FailureOr<std::vector<Param>> params = getParams(entry);
  if (failed(params))
    return failure();
  std::vector<Argument> arguments;
  for (auto [param, argument] : llvm::zip(*params, *signature)) {
    if (param.kind == Param::Kind::Argument)
      arguments.push_back(argument);
    findDescriptors(param, arguments);
  }
  return arguments;
}

/// The calls whose descriptor `argument` has the sizes and the strides that
/// `type` fixes.
static Expr getFit(MemRefType type, unsigned argument) {
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  Expr sizesFit = 1, stridesFit = 1, isEmpty = 0, dense = 1;
  for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(type.getRank()))) {
    Expr size = Expr::shape(argument, axis);
    if (!type.isDynamicDim(axis)) {
      sizesFit = sizesFit && Expr::eq(size, type.getDimSize(axis));
      size = type.getDimSize(axis);
    }
    // A stride that no index multiplies may be anything, as in PyTorch.
    if (type.getLayout().isIdentity() || ShapedType::isStatic(strides[axis]))
      stridesFit =
          stridesFit &&
          (Expr::eq(Expr::stride(argument, axis),
                    type.getLayout().isIdentity() ? dense : strides[axis]) ||
           Expr::eq(size, 1));
    isEmpty = isEmpty || Expr::eq(size, 0);
    dense = dense * size;
  }
  return sizesFit && (stridesFit || isEmpty);
}

Expr kiln::getMemRefGuard(FunctionOpInterface entry,
                          ArrayRef<Argument> arguments) {
  Expr guard = 1;
  std::vector<Param> params = *getParams(entry);
  for (auto [param, type] : llvm::zip(params, entry.getArgumentTypes()))
    if (param.kind == Param::Kind::Argument && isa<MemRefType>(type) &&
        arguments[param.index].kind == Argument::Kind::Descriptor &&
        cast<MemRefType>(type).getRank() != 0)
      guard = guard && getFit(cast<MemRefType>(type), param.index);
  return guard;
}

/// The shared memory of `entry`, less the unused end of its last buffer.
static FailureOr<Expr> getSharedBytes(gpu::GPUFuncOp entry) {
  uint64_t most = simt::getSharedBytes(entry);
  for (simt::SharedAllocOp alloc : entry.getOps<simt::SharedAllocOp>()) {
    auto text = alloc->getAttrOfType<StringAttr>(simt::neededBytesName);
    uint64_t offset = alloc.getOffset().value_or(0);
    if (!text || offset + alloc.getBytes() != most)
      continue;
    FailureOr<Expr> needed = parseExpr(alloc, text);
    if (failed(needed))
      return failure();
    return *needed + static_cast<int64_t>(offset);
  }
  return Expr(static_cast<int64_t>(most));
}

static FailureOr<Variant> getVariant(gpu::GPUFuncOp entry, const Chip &chip,
                                     const CompileOptions &options) {
  FailureOr<Expr> sharedBytes = getSharedBytes(entry);
  if (failed(sharedBytes))
    return failure();
  FailureOr<std::vector<Param>> params = getParams(entry);
  if (failed(params))
    return failure();
  Variant variant{.entry = entry.getName().str(),
                  .sharedBytes = *sharedBytes,
                  .maxGrid = chip.maxGrid,
                  .params = std::move(*params),
                  .cooperative = options.cooperative,
                  .pdl = options.pdl};
  if (std::optional<ArrayRef<int32_t>> block = entry.getKnownBlockSize())
    llvm::copy(*block, variant.block.emplace().begin());
  if (std::optional<ArrayRef<int32_t>> cluster = entry.getKnownClusterSize()) {
    llvm::copy(*cluster, variant.cluster.emplace().begin());
    for (auto [most, size] : llvm::zip(variant.maxGrid, *cluster))
      most -= most % std::max(size, 1);
  }
  if (auto tiles = entry->getAttrOfType<StringAttr>(simt::tilesName))
    variant.tiles = tiles.str();
  if (auto text = entry->getAttrOfType<StringAttr>(simt::guardName)) {
    FailureOr<Expr> guard = parseExpr(entry, text);
    if (failed(guard))
      return failure();
    variant.guard = *guard;
  }
  if (auto text = entry->getAttrOfType<StringAttr>(simt::blocksName)) {
    variant.grid = {1, 1, 1};
    SmallVector<StringRef> counts;
    text.getValue().split(counts, ';', variant.grid.size() - 1);
    for (auto [blocks, count] : llvm::zip(variant.grid, counts)) {
      FailureOr<Expr> parsed = parseExpr(entry, count);
      if (failed(parsed))
        return failure();
      blocks = *parsed;
    }
  }
  return variant;
}

FailureOr<KernelTarget>
LoweredProgram::getLaunchPlan(const Kernel &kernel) const {
  KernelTarget target{.chip = chip->name.str()};
  for (gpu::GPUFuncOp entry : getModule().getOps<gpu::GPUFuncOp>()) {
    if (!entry.isKernel() || getKernelName(entry) != kernel.name)
      continue;
    FailureOr<Variant> variant = getVariant(entry, *chip, options);
    if (failed(variant))
      return failure();
    // An input of SIMT IR brings attributes that anyone may have written.
    if (llvm::Error error = verifyKernel(
            {kernel.name, kernel.arguments, {{.variants = {*variant}}}}))
      return emitError(entry.getLoc(), llvm::toString(std::move(error)));
    target.variants.push_back(std::move(*variant));
  }
  return target;
}
