//===- SIMTToNVVM.cpp - SIMT to NVVM --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTSIMTTONVVMPASS
#include "kiln/Conversion/SIMTToNVVM/Passes.h.inc"
} // namespace kiln

using namespace mlir;
using namespace kiln;

namespace {
class NVVMHooks : public VendorHooks {
public:
  explicit NVVMHooks(const Chip &chip) : chip(chip) {}

  LogicalResult checkSupported(Operation *op) const override {
    if (auto assembly = dyn_cast<simt::InlineAsmOp>(op))
      return nvvm::checkInlineAsm(assembly);
    if (isa<simt::PrintOp>(op) && op->getNumOperands() > maxPrintedValues)
      return emitError(op->getLoc(), "one print can take at most ")
             << maxPrintedValues << " values on " << chip.name;
    if (auto function = dyn_cast<FunctionOpInterface>(op);
        function && !isUsableName(function.getName()))
      return emitError(op->getLoc(), "'")
             << function.getName() << "' cannot name a function in PTX";
    return success();
  }

  void populatePatterns(const LLVMTypeConverter &converter,
                        RewritePatternSet &patterns) const override {
    populateSIMTToNVVMConversionPatterns(converter, patterns, chip);
  }

  void markKernel(LLVM::LLVMFuncOp function, ArrayRef<int32_t> blockSize,
                  std::optional<unsigned> minBlocks) const override {
    // Without a bound, ptxas may use too many registers for a large block.
    if (blockSize.empty())
      addAttribute(function, "nvvm.maxntid", chip.maxBlockThreads);
    else
      addAttribute(function, "nvvm.reqntid", blockSize);
    if (minBlocks)
      addAttribute(function, "nvvm.minctasm", *minBlocks);
    function.setCConv(LLVM::CConv::PTX_Kernel);
  }

  void markClusters(LLVM::LLVMFuncOp function,
                    ArrayRef<int32_t> size) const override {
    addAttribute(function, "nvvm.cluster_dim", size);
  }

  Value readIndex(ImplicitLocOpBuilder &b, IndexKind kind, gpu::Dimension axis,
                  LLVM::ConstantRangeAttr range) const override {
    static constexpr std::array registers = {"tid", "ctaid", "ntid", "nctaid"};
    return readRegister(b,
                        llvm::formatv("nvvm.read.ptx.sreg.{0}.{1}",
                                      registers[llvm::to_underlying(kind)],
                                      stringifyEnum(axis)),
                        range);
  }

  std::string getMathSymbol(StringRef function) const override {
    return (libdevicePrefix + function).str();
  }

  bool hasMathFunction(StringRef) const override { return true; }

  StringRef getSyncScope(simt::Scope scope) const override {
    return scope == simt::Scope::System ? "" : stringifyEnum(scope);
  }

  StringRef getDialect() const override {
    return NVVM::NVVMDialect::getDialectNamespace();
  }

  unsigned getPrivateAddressSpace() const override { return 0; }

private:
  static constexpr unsigned maxPrintedValues = 32;

  static void addAttribute(LLVM::LLVMFuncOp function, StringRef key,
                           ArrayRef<int32_t> values) {
    Builder b(function);
    SmallVector<Attribute> attributes;
    if (ArrayAttr earlier = function.getPassthroughAttr())
      llvm::append_range(attributes, earlier);
    attributes.push_back(b.getStrArrayAttr(
        {key, llvm::formatv("{0:$[,]}", llvm::iterator_range(values)).str()}));
    function.setPassthroughAttr(b.getArrayAttr(attributes));
  }

  /// Whether `name` is an identifier, and not that of something Kiln calls.
  static bool isUsableName(StringRef name) {
    auto isAllowed = [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '$';
    };
    return !name.empty() && llvm::all_of(name, isAllowed) &&
           (llvm::isAlpha(name.front()) ||
            (name.size() > 1 && !llvm::isDigit(name.front()))) &&
           name != "vprintf" && name != "__assertfail" &&
           !name.starts_with(libdevicePrefix) && !name.starts_with("__kiln_");
  }

  const Chip &chip;
};

struct ConvertSIMTToNVVMPass
    : kiln::impl::ConvertSIMTToNVVMPassBase<ConvertSIMTToNVVMPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = requireChipOf(module, Vendor::NVIDIA);
    if (!chip)
      return signalPassFailure();
    if (failed(convertSIMTToLLVM(module, NVVMHooks(*chip))))
      signalPassFailure();
  }
};
} // namespace

void kiln::populateSIMTToNVVMConversionPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const Chip &chip) {
  nvvm::populateCommunicationPatterns(converter, patterns, chip);
  nvvm::populateDebuggingPatterns(converter, patterns, chip);
  nvvm::populateArithmeticPatterns(converter, patterns, chip);
  nvvm::populateInlineAsmPatterns(converter, patterns, chip);
  nvvm::populateMemoryPatterns(converter, patterns, chip);
  nvvm::populateMatrixPatterns(converter, patterns, chip);
  nvvm::populateBoxPatterns(converter, patterns, chip);
  nvvm::populateTensorMemoryPatterns(converter, patterns, chip);
}
