//===- SIMTToROCDL.cpp - SIMT to LLVM, for AMD's chips --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToROCDL/SIMTToROCDL.h"

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/Unpredicate.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTSIMTTOROCDLPASS
#include "kiln/Conversion/SIMTToROCDL/Passes.h.inc"
} // namespace kiln

using namespace mlir;
using namespace kiln;

/// Reads element `axis` of an array among the arguments that the runtime adds
/// to a kernel's own (LLVM's AMDGPUUsage, "Code Object V5 Metadata").
static Value readHiddenArgument(ImplicitLocOpBuilder &b, unsigned offset,
                                unsigned bytes, gpu::Dimension axis) {
  auto pointer =
      b.getType<LLVM::LLVMPointerType>(llvm::AMDGPUAS::CONSTANT_ADDRESS);
  Value start = callIntrinsic(b, "amdgcn.implicitarg.ptr", pointer);
  offset += bytes * static_cast<unsigned>(axis);
  Value address = LLVM::GEPOp::create(b, pointer, b.getI8Type(), start,
                                      ValueRange(createLLVMInt(b, 32, offset)));
  Value value =
      LLVM::LoadOp::create(b, b.getIntegerType(8 * bytes), address, bytes);
  return castToBits(b, value, 32);
}

/// The stack has an address space of its own, whatever a memref's type says.
static void moveToStack(LLVM::AllocaOp alloca) {
  ImplicitLocOpBuilder b(alloca.getLoc(), alloca);
  Type declared = alloca.getType();
  auto stack =
      b.getType<LLVM::LLVMPointerType>(llvm::AMDGPUAS::PRIVATE_ADDRESS);
  if (declared == stack)
    return;
  alloca.getResult().setType(stack);
  b.setInsertionPointAfter(alloca);
  auto cast = LLVM::AddrSpaceCastOp::create(b, declared, alloca);
  alloca.getResult().replaceAllUsesExcept(cast, cast);
}

/// LLVM sinks a chain of WMMAs to the block of its use. Their operands cannot
/// follow past a barrier, and would all spill. So an empty statement reads the
/// chain's result where it is.
static void keepInPlace(simt::MmaOp mma) {
  Operation *next = mma->getNextNode();
  while (next->getNextNode() && !next->getNumRegions() &&
         !isa<gpu::BarrierOp>(next) &&
         !llvm::is_contained(next->getOperands(), mma.getResult()))
    next = next->getNextNode();
  if (isa<simt::MmaOp, scf::YieldOp>(next))
    return;
  OpBuilder builder(next);
  LLVM::InlineAsmOp::create(builder, mma.getLoc(), TypeRange(),
                            ValueRange{mma.getResult()},
                            /*asm_string=*/"", /*constraints=*/"v",
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
                            /*operand_attrs=*/nullptr);
}

namespace {
class ROCDLHooks : public VendorHooks {
public:
  explicit ROCDLHooks(const Chip &chip) : chip(chip) {}

  LogicalResult checkSupported(Operation *op) const override {
    if (auto function = dyn_cast<FunctionOpInterface>(op);
        function && isReservedName(function.getName()))
      return emitError(op->getLoc(), "'")
             << function.getName() << "' cannot name a function on "
             << chip.name;
    return success();
  }

  void populatePatterns(const LLVMTypeConverter &converter,
                        RewritePatternSet &patterns) const override {
    populateSIMTToROCDLConversionPatterns(converter, patterns, chip);
  }

  void markKernel(LLVM::LLVMFuncOp function, ArrayRef<int32_t> blockSize,
                  std::optional<unsigned> minBlocks) const override {
    Builder b(function);
    SmallVector<Attribute> attributes;
    auto add = [&](StringRef key, const std::string &value) {
      attributes.push_back(b.getStrArrayAttr({key, value}));
    };
    unsigned fewest = 1, most = chip.maxBlockThreads;
    if (!blockSize.empty()) {
      fewest = most = llvm::product_of(blockSize);
      function.setReqdWorkGroupSize(blockSize);
    }
    add("amdgpu-flat-work-group-size", llvm::formatv("{0},{1}", fewest, most));
    add("uniform-work-group-size", "true");
    if (minBlocks) {
      // A compute unit has four register files. LLVM asks how many waves share
      // one.
      unsigned subgroups =
          *minBlocks * llvm::divideCeil(most, chip.subgroupSize);
      add("amdgpu-waves-per-eu", llvm::utostr(llvm::divideCeil(subgroups, 4)));
    }
    function.setPassthroughAttr(b.getArrayAttr(attributes));
    function.setCConv(LLVM::CConv::AMDGPU_KERNEL);
  }

  Value readIndex(ImplicitLocOpBuilder &b, IndexKind kind, gpu::Dimension axis,
                  LLVM::ConstantRangeAttr range) const override {
    StringRef letter = stringifyEnum(axis);
    switch (kind) {
    case IndexKind::ThreadId:
      return readRegister(b, "amdgcn.workitem.id." + letter, range);
    case IndexKind::BlockId:
      return readRegister(b, "amdgcn.workgroup.id." + letter, range);
    case IndexKind::GridDim:
      return readHiddenArgument(b, /*offset=*/0, /*bytes=*/4, axis);
    case IndexKind::BlockDim:
      return readHiddenArgument(b, /*offset=*/12, /*bytes=*/2, axis);
    }
    llvm_unreachable("unknown kind of index");
  }

  std::string getMathSymbol(StringRef function) const override {
    return rocdl::getOCMLSymbol(function);
  }

  bool hasMathFunction(StringRef function) const override {
    return rocdl::hasMathFunction(function);
  }

  StringRef getSyncScope(simt::Scope scope) const override {
    return rocdl::getSyncScope(scope);
  }

  unsigned getPrivateAddressSpace() const override {
    return llvm::AMDGPUAS::PRIVATE_ADDRESS;
  }

private:
  /// A kernel's descriptor has the kernel's name, followed by ".kd".
  static bool isReservedName(StringRef name) {
    static constexpr std::array<StringRef, 6> prefixes = {
        ocmlPrefix, ocklPrefix, oclcPrefix, "__kiln_", "llvm.", "."};
    return name.ends_with(".kd") ||
           llvm::any_of(prefixes, [&](StringRef prefix) {
             return name.starts_with(prefix);
           });
  }

  const Chip &chip;
};

struct ConvertSIMTToROCDLPass
    : kiln::impl::ConvertSIMTToROCDLPassBase<ConvertSIMTToROCDLPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = requireChipOf(module, Vendor::AMD);
    if (!chip)
      return signalPassFailure();
    // LLVM does not schedule matrix instructions across a load's branch.
    for (auto function : module.getOps<gpu::GPUFuncOp>())
      if (!function.getOps<simt::MmaOp>().empty())
        unpredicateLoads(function);
    if (chip->subgroupSize == 32)
      module.walk(keepInPlace);
    if (failed(convertSIMTToLLVM(module, ROCDLHooks(*chip))))
      return signalPassFailure();
    module.walk(moveToStack);
  }
};
} // namespace

void kiln::populateSIMTToROCDLConversionPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const Chip &chip) {
  rocdl::populateCommunicationPatterns(converter, patterns, chip);
  rocdl::populateDebuggingPatterns(converter, patterns, chip);
  rocdl::populateMathPatterns(converter, patterns, chip);
  rocdl::populateMatrixPatterns(converter, patterns, chip);
  rocdl::populateMemoryPatterns(converter, patterns, chip);
}
