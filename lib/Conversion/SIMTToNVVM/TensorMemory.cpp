//===- TensorMemory.cpp - tcgen05, through the nvvm dialect ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace kiln;
using namespace kiln::nvvm;
using namespace kiln::simt;
using namespace mlir;

static constexpr auto oneBlock = NVVM::CTAGroupKind::CTA_1;

static Value toPointer(Value address, ImplicitLocOpBuilder &b) {
  auto space = static_cast<unsigned>(NVVM::NVVMMemorySpace::Tensor);
  return LLVM::IntToPtrOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), space), address);
}

/// Adds the address of `pointer` to the start in a shared memory descriptor.
/// Only the low word changes, so that each takes one addition.
static Value relocate(uint64_t descriptor, Value pointer,
                      ImplicitLocOpBuilder &b) {
  constexpr int64_t unitBits = 4, fieldMask = 0x3FFF;
  Value start =
      LLVM::AndOp::create(b,
                          LLVM::LShrOp::create(b, castToBits(b, pointer, 32),
                                               createLLVMInt(b, 32, unitBits)),
                          createLLVMInt(b, 32, fieldMask));
  auto getWord = [&](unsigned shift) {
    return createLLVMInt(b, 32, static_cast<int32_t>(descriptor >> shift));
  };
  return packWords(b, LLVM::AddOp::create(b, start, getWord(0)), getWord(32));
}

static Value alloc(TmemAllocOp op, TmemAllocOp::Adaptor in, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  NVVM::Tcgen05AllocOp::create(b, in.getSlot(),
                               createLLVMInt(b, 32, op.getColumns()), oneBlock);
  // Until then, no other block of the multiprocessor can allocate.
  NVVM::Tcgen05RelinquishAllocPermitOp::create(b, oneBlock);
  return nullptr;
}

static Value dealloc(TmemFreeOp op, TmemFreeOp::Adaptor in, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  NVVM::Tcgen05DeallocOp::create(b, toPointer(in.getAddress(), b),
                                 createLLVMInt(b, 32, op.getColumns()),
                                 oneBlock);
  return nullptr;
}

static NVVM::Tcgen05LdStShape getShape(unsigned run) {
  return run == 2 ? NVVM::Tcgen05LdStShape::SHAPE_16X256B
                  : NVVM::Tcgen05LdStShape::SHAPE_16X128B;
}

static Value load(TmemLoadOp op, TmemLoadOp::Adaptor in, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  return NVVM::Tcgen05LdOp::create(b, op.getType(), /*pack=*/false,
                                   getShape(op.getRun()),
                                   toPointer(in.getAddress(), b),
                                   /*offset=*/nullptr);
}

static Value store(TmemStoreOp op, TmemStoreOp::Adaptor in, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  NVVM::Tcgen05StOp::create(b, /*unpack=*/false, getShape(op.getRun()),
                            toPointer(in.getAddress(), b), in.getValue(),
                            /*offset=*/nullptr);
  return nullptr;
}

static Value release(TmemReleaseOp, TmemReleaseOp::Adaptor, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  NVVM::Tcgen05WaitOp::create(b, NVVM::Tcgen05WaitKind::LOAD);
  NVVM::Tcgen05WaitOp::create(b, NVVM::Tcgen05WaitKind::STORE);
  NVVM::Tcgen05FenceOp::create(b, NVVM::Tcgen05FenceKind::BEFORE_THREAD_SYNC);
  return nullptr;
}

static Value acquire(TmemAcquireOp, TmemAcquireOp::Adaptor, PTXStatement &ptx) {
  NVVM::Tcgen05FenceOp::create(ptx.getBuilder(),
                               NVVM::Tcgen05FenceKind::AFTER_THREAD_SYNC);
  return nullptr;
}

/// The two dialects spell their kinds alike.
static Value mma(TmemMmaOp op, TmemMmaOp::Adaptor in, PTXStatement &ptx) {
  constexpr auto noReuse = NVVM::Tcgen05MMACollectorOp::DISCARD;
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  StringRef kind = stringifyEnum(op.getKind());
  std::optional<uint64_t> shared = op.getADescriptor();
  Value lhs =
      shared ? relocate(*shared, in.getA(), b) : toPointer(in.getA(), b);
  Value rhs = relocate(op.getBDescriptor(), in.getB(), b);
  Value accumulator = toPointer(in.getC(), b);
  Value descriptor = createLLVMInt(b, 32, op.getDescriptorAttr().getInt());
  if (op.getScales().empty()) {
    NVVM::Tcgen05MMAOp::create(b, *NVVM::symbolizeTcgen05MMAKind(kind),
                               oneBlock, noReuse, /*aShift=*/false, accumulator,
                               lhs, rhs, descriptor, in.getAccumulates(),
                               /*scaleInputD=*/nullptr,
                               /*disableOutputLane=*/nullptr);
    return nullptr;
  }
  Value lhsScales = toPointer(in.getScales().front(), b);
  Value rhsScales = toPointer(in.getScales().back(), b);
  NVVM::Tcgen05MMABlockScaleOp::create(
      b, *NVVM::symbolizeMMABlockScaleKind(kind), oneBlock,
      NVVM::Tcgen05MMABlockScale::DEFAULT, noReuse, accumulator, lhs, rhs,
      descriptor, in.getAccumulates(), lhsScales, rhsScales);
  return nullptr;
}

static Value copy(TmemCopyOp op, TmemCopyOp::Adaptor in, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  Value source = relocate(op.getDescriptor(), in.getSource(), b);
  NVVM::Tcgen05CpOp::create(b, NVVM::Tcgen05CpShape::SHAPE_32x128b, oneBlock,
                            NVVM::Tcgen05CpMulticast::WARPX4,
                            /*srcFormat=*/nullptr,
                            toPointer(in.getAddress(), b), source);
  return nullptr;
}

static Value commit(TmemCommitOp, TmemCommitOp::Adaptor in, PTXStatement &ptx) {
  NVVM::Tcgen05CommitOp::create(ptx.getBuilder(), in.getBarrier(),
                                /*multicastMask=*/nullptr, oneBlock);
  return nullptr;
}

void nvvm::populateTensorMemoryPatterns(const LLVMTypeConverter &converter,
                                        RewritePatternSet &patterns,
                                        const Chip &chip) {
  if (chip.tensorMemoryColumns)
    addStatements(converter, patterns, chip, alloc, dealloc, load, store,
                  release, acquire, mma, copy, commit);
}
