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
  return simt::isShared(pointer.getType());
}

static StringRef getSpace(Value pointer) {
  if (isPointerTo(pointer.getType(), clusterSpace))
    return ".shared::cluster";
  return isShared(pointer) ? ".shared" : ".global";
}

/// Instructions differ in what they call the device.
static StringRef getScopeName(Scope scope, StringRef device) {
  if (scope == Scope::Device)
    return device;
  return scope == Scope::Block ? "cta" : "sys";
}

/// Whether atomics take an ordering, or need fences around them.
static bool hasOrderings(const Chip &chip) { return chip.generation >= 70; }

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

struct LoadLowering : VendorPattern<LoadOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(LoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Hints hints = op.getIsVolatile() ? Hints() : Hints(op, chip);
    if (op.getPrefetching() && !isShared(op.getPtr()) && chip.generation >= 80)
      hints.qualifiers += ".L2::256B";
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

struct StoreLowering : VendorPattern<StoreOp> {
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

/// Atomics that one instruction does. The shared patterns make the others into
/// compare-and-swap loops.
template <typename OpTy>
struct AtomicPattern : VendorPattern<OpTy> {
  using VendorPattern<OpTy>::VendorPattern;

  /// `operation` is the end of the opcode, such as `add.f32`.
  LogicalResult replace(OpTy op, typename OpTy::Adaptor adaptor,
                        StringRef operation, ValueRange values,
                        bool needsResult,
                        ConversionPatternRewriter &rewriter) const {
    if (operation.empty())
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

    auto fenceFor = [&](Ordering half) {
      if (!hasOrderings(this->chip) &&
          (op.getOrdering() == half || op.getOrdering() == Ordering::AcqRel))
        PTXStatement(b).emit("membar." + getScopeName(op.getScope(), "gl"),
                             adaptor.getPredicate());
    };
    fenceFor(Ordering::Release);
    Value old =
        ptx.emit(formatv("{0}{1}{2}.{3} {4}", needsResult ? "atom" : "red",
                         getQualifiers(op), getSpace(op.getPtr()), operation,
                         llvm::join(operands, ", ")),
                 adaptor.getPredicate());
    fenceFor(Ordering::Acquire);
    rewriter.replaceOp(op, needsResult ? old : zero);
    return success();
  }

private:
  std::string getQualifiers(OpTy op) const {
    std::string text;
    if (hasOrderings(this->chip))
      text += formatv(".{0}", stringifyEnum(op.getOrdering()));
    if (this->chip.generation >= 60)
      text += formatv(".{0}", getScopeName(op.getScope(), "gpu"));
    return text;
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
    if (auto vector = dyn_cast<VectorType>(type)) {
      std::string length = bits > 32 ? formatv(".v{0}", bits / 32).str() : "";
      Type element = vector.getElementType();
      return element.isF32() ? "add" + length + ".f32"
                             : "add.noftz" + length +
                                   (element.isF16() ? ".f16x2" : ".bf16x2");
    }
    if (kind == AtomicKind::FAdd && type.isF16() && chip.generation >= 70)
      return "add.noftz.f16";
    if (kind == AtomicKind::FAdd && type.isBF16() && chip.generation >= 90)
      return "add.noftz.bf16";
    if (bits < 32 ||
        (kind == AtomicKind::FAdd && type.isF64() && chip.generation < 60))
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
    bool exists = bits >= (chip.generation >= 70 ? 16 : 32);
    return replace(op, adaptor, exists ? formatv("cas.b{0}", bits).str() : "",
                   {adaptor.getExpected(), adaptor.getDesired()},
                   /*needsResult=*/true, rewriter);
  }
};
} // namespace

static Value copyAsync(CopyAsyncOp op, CopyAsyncOp::Adaptor in,
                       PTXStatement &ptx) {
  std::string destination = ptx.address(in.getDestination());
  std::string source = ptx.address(in.getSource());
  // Only a 16-byte copy can bypass L1.
  std::string instruction = formatv("cp.async.{0}.shared.global {1}, {2}, {3}",
                                    op.getBytes() == 16 ? "cg" : "ca",
                                    destination, source, op.getBytes());
  if (!op.getFill() || !op.getPredicate())
    return ptx.emit(instruction, in.getPredicate());
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  Value all = createLLVMInt(b, 32, op.getBytes());
  Value bytesToRead = LLVM::SelectOp::create(b, in.getPredicate(), all,
                                             createLLVMInt(b, 32, 0));
  return ptx.emit(instruction + ", " + ptx.data(bytesToRead));
}

static Value prefetch(PrefetchOp, PrefetchOp::Adaptor in, PTXStatement &ptx) {
  return ptx.emit("prefetch.global.L2 " + ptx.address(in.getPtr()),
                  in.getPredicate());
}

static Value commitCopies(CommitCopiesOp, CommitCopiesOp::Adaptor,
                          PTXStatement &ptx) {
  return ptx.emit("cp.async.commit_group");
}

static Value awaitCopies(AwaitCopiesOp op, AwaitCopiesOp::Adaptor,
                         PTXStatement &ptx) {
  if (std::optional<uint32_t> pending = op.getPending())
    return ptx.emit("cp.async.wait_group " + Twine(*pending));
  return ptx.emit("cp.async.wait_all");
}

void nvvm::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Chip &chip) {
  addStatements(converter, patterns, chip, prefetch, copyAsync, commitCopies,
                awaitCopies);
  patterns
      .add<LoadLowering, StoreLowering, AtomicRMWLowering, AtomicCASLowering>(
          converter, chip);
}
