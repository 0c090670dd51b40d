//===- Memory.cpp - Memory accesses as PTX --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM would branch around a predicated access, which makes each load wait for
// the one before it, and it has no cache hints. Such accesses become inline
// PTX. Plain ones are left to the shared patterns, where LLVM can optimise
// them.
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"
#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::nvvm;
using namespace kiln::simt;
using llvm::formatv;

static bool isShared(Value pointer) {
  return isPointerTo(pointer.getType(), sharedSpace);
}

static StringRef getSpace(Value pointer) {
  return isShared(pointer) ? ".shared" : ".global";
}

namespace {
/// The qualifiers of `ld` or `st` that the chip has for an op's hints.
struct Hints {
  Hints() = default;
  template <typename OpTy>
  Hints(OpTy op, const Chip &chip) {
    if (isShared(op.getPtr()))
      return;
    // An instruction takes a cache operator or an L1 priority, but not both.
    if (op.getCache() != CacheHint::None)
      qualifiers = formatv(".{0}", stringifyEnum(op.getCache()));
    else if (op.getEvict() != Eviction::Normal && chip.generation >= 70)
      qualifiers = formatv(".L1::evict_{0}", stringifyEnum(op.getEvict()));
    if (op.getEvict() != Eviction::Normal && chip.generation >= 80) {
      qualifiers += ".L2::cache_hint";
      l2Priority = stringifyEnum(op.getEvict());
    }
  }

  /// The instruction's last operand, with its comma, if it needs one.
  std::string addPolicy(ImplicitLocOpBuilder &b, PTXStatement &ptx) const {
    if (l2Priority.empty())
      return "";
    std::string assembly =
        formatv("createpolicy.fractional.L2::evict_{0}.b64 $0;", l2Priority);
    return ", " +
           ptx.data(createInlineAsm(b, assembly, "=l", b.getI64Type(), {},
                                    /*hasSideEffects=*/false)
                        .front());
  }

  std::string qualifiers;
  StringRef l2Priority;
};

struct LoadLowering : nvvm::Pattern<LoadOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(LoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Hints hints = op.getIsVolatile() ? Hints() : Hints(op, chip);
    if (!op.getPredicate() && hints.qualifiers.empty())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type type = getTypeConverter()->convertType(op.getType());
    PTXStatement ptx(b);
    std::string result = ptx.result(type, adaptor.getOther());
    std::string address = ptx.address(adaptor.getPtr());
    std::string instruction =
        formatv("ld{0}{1}{2}{3} {4}, {5}{6}",
                op.getIsVolatile() ? ".volatile" : "", getSpace(op.getPtr()),
                hints.qualifiers, PTXStatement::getDataSuffix(type), result,
                address, hints.addPolicy(b, ptx));
    rewriter.replaceOp(op, ptx.emit(instruction, adaptor.getPredicate()));
    return success();
  }
};

struct StoreLowering : nvvm::Pattern<StoreOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(StoreOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Hints hints(op, chip);
    if (!op.getPredicate() && hints.qualifiers.empty())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    PTXStatement ptx(b);
    std::string address = ptx.address(adaptor.getPtr());
    std::string value = ptx.data(adaptor.getValue());
    std::string instruction = formatv(
        "st{0}{1}{2} {3}, {4}{5}", getSpace(op.getPtr()), hints.qualifiers,
        PTXStatement::getDataSuffix(adaptor.getValue().getType()), address,
        value, hints.addPolicy(b, ptx));
    ptx.emit(instruction, adaptor.getPredicate());
    rewriter.eraseOp(op);
    return success();
  }
};

struct CopyAsyncLowering : nvvm::Pattern<CopyAsyncOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(CopyAsyncOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    PTXStatement ptx(b);
    std::string destination = ptx.address(adaptor.getDestination());
    std::string source = ptx.address(adaptor.getSource());
    // Only a 16-byte copy can bypass L1.
    ptx.emit(formatv("cp.async.{0}.shared.global {1}, {2}, {3}",
                     op.getBytes() == 16 ? "cg" : "ca", destination, source,
                     op.getBytes()),
             adaptor.getPredicate());
    rewriter.eraseOp(op);
    return success();
  }
};

struct AwaitCopiesLowering : nvvm::Pattern<AwaitCopiesOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(AwaitCopiesOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    PTXStatement(b).emit("cp.async.wait_all", nullptr);
    rewriter.eraseOp(op);
    return success();
  }
};

/// Atomics that one instruction does, ordering and all. The others, and those
/// of chips whose instructions have no ordering, take the shared patterns.
template <typename OpTy>
struct AtomicPattern : nvvm::Pattern<OpTy> {
  using nvvm::Pattern<OpTy>::Pattern;

  /// `operation` is the end of the opcode, such as `add.f32`.
  LogicalResult replace(OpTy op, typename OpTy::Adaptor adaptor,
                        StringRef operation, ValueRange values,
                        bool needsResult,
                        ConversionPatternRewriter &rewriter) const {
    if (operation.empty() || this->chip.generation < 70)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    PTXStatement ptx(b);
    Value zero = LLVM::ZeroOp::create(b, op.getType());
    SmallVector<std::string> operands;
    if (needsResult)
      operands.push_back(
          ptx.result(op.getType(), op.getPredicate() ? zero : Value()));
    operands.push_back(ptx.address(adaptor.getPtr()));
    for (Value value : values)
      operands.push_back(ptx.data(value));

    StringRef scope = op.getScope() == Scope::Block    ? "cta"
                      : op.getScope() == Scope::Device ? "gpu"
                                                       : "sys";
    Value old = ptx.emit(
        formatv("{0}.{1}.{2}{3}.{4} {5}", needsResult ? "atom" : "red",
                stringifyEnum(op.getOrdering()), scope, getSpace(op.getPtr()),
                operation, llvm::join(operands, ", ")),
        adaptor.getPredicate());
    rewriter.replaceOp(op, needsResult ? old : zero);
    return success();
  }
};

struct AtomicRMWLowering : AtomicPattern<AtomicRMWOp> {
  using AtomicPattern::AtomicPattern;

  LogicalResult
  matchAndRewrite(AtomicRMWOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // `red` reads nothing back, so it cannot acquire.
    bool needsResult = !op.use_empty() || op.getKind() == AtomicKind::Exch ||
                       op.getOrdering() == Ordering::Acquire ||
                       op.getOrdering() == Ordering::AcqRel;
    return replace(op, adaptor, getOperation(op.getKind(), op.getType()),
                   adaptor.getValue(), needsResult, rewriter);
  }

private:
  /// Empty if there is no such instruction.
  std::string getOperation(AtomicKind kind, Type type) const {
    unsigned bits = getBitWidth(type);
    if (kind == AtomicKind::FAdd && type.isF16())
      return "add.noftz.f16";
    if (kind == AtomicKind::FAdd && type.isBF16() && chip.generation >= 90)
      return "add.noftz.bf16";
    if (bits < 32)
      return "";
    switch (kind) {
    case AtomicKind::And:
    case AtomicKind::Or:
    case AtomicKind::Xor:
    case AtomicKind::Exch:
      return formatv("{0}.b{1}", stringifyEnum(kind), bits);
    case AtomicKind::Max:
    case AtomicKind::Min:
      return formatv("{0}.s{1}", stringifyEnum(kind), bits);
    case AtomicKind::Add:
      return formatv("add.u{0}", bits);
    case AtomicKind::FAdd:
      return formatv("add.f{0}", bits);
    case AtomicKind::UMax:
      return formatv("max.u{0}", bits);
    case AtomicKind::UMin:
      return formatv("min.u{0}", bits);
    }
    llvm_unreachable("unknown atomic kind");
  }
};

struct AtomicCASLowering : AtomicPattern<AtomicCASOp> {
  using AtomicPattern::AtomicPattern;

  LogicalResult
  matchAndRewrite(AtomicCASOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    unsigned bits = getBitWidth(op.getType());
    return replace(op, adaptor,
                   bits < 16 ? "" : formatv("cas.b{0}", bits).str(),
                   {adaptor.getExpected(), adaptor.getDesired()},
                   /*needsResult=*/true, rewriter);
  }
};
} // namespace

void nvvm::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Chip &chip) {
  patterns.add<LoadLowering, StoreLowering, CopyAsyncLowering,
               AwaitCopiesLowering, AtomicRMWLowering, AtomicCASLowering>(
      converter, chip);
}
