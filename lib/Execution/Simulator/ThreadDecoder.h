//===- ThreadDecoder.h - Decodes a thread's program -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_THREADDECODER_H
#define KILN_LIB_EXECUTION_SIMULATOR_THREADDECODER_H

#include "../Decoder.h"
#include "ThreadBlock.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace kiln::exec {

/// Decodes SIMT IR. Each lane is a thread of one subgroup, and a memref is the
/// address of its first element.
class ThreadDecoder : public Decoder {
public:
  ThreadDecoder(ThreadContext &context, const Chip &chip)
      : Decoder(chip.subgroupSize), context(context), chip(chip) {}

  /// Decodes `kernel`, and lays out its shared memory after `dynamicBytes`.
  mlir::LogicalResult decodeKernel(mlir::gpu::GPUFuncOp kernel,
                                   uint64_t dynamicBytes);

private:
  struct Location;
  /// Gives the new value of memory from its old one, for one lane.
  using Update = std::function<Word(Frame &, Word, unsigned)>;

  using LaneStep = std::function<mlir::LogicalResult(
      Frame &, BlockMemory &, unsigned lane, unsigned thread)>;

  mlir::LogicalResult decodeOther(mlir::Operation *op) override;

  // ThreadDecoder.cpp
  /// Runs `step` for each active lane where `predicate` holds or is null.
  mlir::LogicalResult emitWhere(mlir::Value predicate, LaneStep step);
  /// Fails the run unless all lanes of the subgroup come to `op` together.
  void emitConvergenceCheck(mlir::Operation *op);
  mlir::LogicalResult emitId(mlir::Value result,
                             std::function<Word(unsigned thread)> get);
  void emitId(Slot slot, std::function<Word(unsigned thread)> get);
  mlir::LogicalResult decode(simt::InlineAsmOp op);
  mlir::LogicalResult emitAssert(mlir::Operation *op, mlir::Value condition,
                                 llvm::StringRef message);
  mlir::LogicalResult emitPrint(mlir::Operation *op, llvm::StringRef format);

  // Vectors.cpp
  mlir::LogicalResult decodeVectorOp(mlir::Operation *op);
  mlir::LogicalResult emitBitcast(mlir::Value result, mlir::Value source);
  mlir::LogicalResult decode(mlir::vector::ExtractOp op);
  mlir::LogicalResult decode(mlir::vector::InsertOp op);
  mlir::LogicalResult decode(mlir::vector::ShuffleOp op);
  mlir::LogicalResult decode(mlir::vector::ReductionOp op);

  // Collectives.cpp
  mlir::LogicalResult decode(mlir::gpu::ShuffleOp op);
  mlir::LogicalResult decode(mlir::gpu::SubgroupReduceOp op);
  mlir::LogicalResult decode(mlir::gpu::AllReduceOp op);

  // Matrices.cpp
  mlir::LogicalResult emitMatrixMove(mlir::Operation *op, mlir::Value pointer,
                                     mlir::Value fragment, bool isTransposed);
  mlir::LogicalResult decode(simt::LoadColumnsOp op);
  mlir::LogicalResult decode(simt::MmaOp op);
  mlir::LogicalResult decode(simt::MmaAsyncOp op);
  mlir::LogicalResult decode(simt::CommitMmaOp op);
  mlir::LogicalResult decode(simt::AwaitMmaOp op);

  // Barriers.cpp
  static Signal *requireSignal(mlir::Operation *op, BlockMemory &memory,
                               unsigned thread, Word address);
  mlir::LogicalResult decode(simt::BarrierOp op);
  mlir::LogicalResult decode(simt::MbarrierInitOp op);
  mlir::LogicalResult decode(simt::MbarrierArriveOp op);
  mlir::LogicalResult decode(simt::MbarrierWaitOp op);

  // Boxes.cpp
  mlir::LogicalResult decodeAsyncOp(mlir::Operation *op);
  TensorMapValue getTensorMap(mlir::Value map);
  mlir::LogicalResult emitBoxLoad(auto op, mlir::Value predicate);
  mlir::LogicalResult decode(simt::StoreBoxOp op);

  // Accesses.cpp
  Word addSharedRange(uint64_t bytes);
  mlir::LogicalResult definePrivate(mlir::Value memref);
  Location getLocation(mlir::Operation *op, mlir::Value pointer, unsigned bytes,
                       mlir::Value predicate = nullptr);
  Location emitLocation(mlir::Operation *op, mlir::Value memref,
                        mlir::ValueRange indices, mlir::Type valueType);
  mlir::LogicalResult emitLoad(const Location &location, mlir::Value result,
                               mlir::Value other = nullptr,
                               bool isVolatile = false);
  mlir::LogicalResult emitStore(const Location &location, mlir::Value value);
  mlir::LogicalResult emitAtomic(const Location &location, mlir::Value result,
                                 AtomicOrder order, Update update);
  mlir::LogicalResult emitAtomic(const Location &location, mlir::Value result,
                                 AtomicOrder order, llvm::StringRef kind,
                                 mlir::Value operand);
  mlir::LogicalResult decodeMemoryOp(mlir::Operation *op);
  mlir::LogicalResult decode(mlir::LLVM::GEPOp op);
  mlir::LogicalResult decode(simt::SharedAllocOp op);
  mlir::LogicalResult decode(simt::CopyAsyncOp op);
  mlir::LogicalResult decode(simt::AtomicCASOp op);

  static mlir::LogicalResult refuse(mlir::Operation *op);

  ThreadContext &context;
  const Chip &chip;
  /// The memrefs that each thread has for itself, which live in the frame.
  llvm::DenseMap<mlir::Value, Slot> privateMemRefs;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_THREADDECODER_H
