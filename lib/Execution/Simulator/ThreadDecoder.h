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

/// Decodes SIMT IR. Each lane is a thread of one subgroup.
class ThreadDecoder : public Decoder {
public:
  ThreadDecoder(ThreadContext &context, const Chip &chip)
      : Decoder(chip.subgroupSize), context(context), chip(chip) {}

  /// Decodes `kernel`, and lays out its shared memory after `dynamicBytes`.
  mlir::LogicalResult decodeKernel(mlir::gpu::GPUFuncOp kernel,
                                   uint64_t dynamicBytes);

  size_t getRows(mlir::Type type) const override;

private:
  /// Where each lane makes an access.
  struct Location {
    /// Calls `access(memory, lane, thread, address)` for each active lane whose
    /// predicate holds, and `skip(lane)` for the other active ones.
    template <typename Access, typename Skip>
    Status forEach(Frame &frame, Access access, Skip skip) const;

    ThreadContext &context;
    /// A larger value takes several such accesses, one after the other.
    AccessSite site;
    Slot address;
    std::optional<Slot> predicate;
    /// Set for private memory. An address is then a number of rows from here.
    std::optional<Slot> privateRows = std::nullopt;
  };

  struct Surface;

  /// Memory that each thread has for itself, which lives in the frame.
  struct PrivateBuffer {
    Slot slot;
    size_t rows;
  };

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
  mlir::LogicalResult decode(mlir::gpu::SubgroupBroadcastOp op);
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

  // BlockLoads.cpp
  /// Runs `step` once the subgroup's surface has been checked.
  mlir::LogicalResult
  emitOnSurface(mlir::Operation *op,
                std::function<Status(Frame &, const Surface &)> step);
  mlir::LogicalResult decode(simt::LoadBlockOp op);
  mlir::LogicalResult decode(simt::PrefetchBlockOp op);

  mlir::LogicalResult decode(simt::PrefetchOp op);

  // Barriers.cpp
  static mlir::LogicalResult arrive(mlir::Operation *op, BlockMemory &memory,
                                    Signal &signal, unsigned thread,
                                    unsigned count, int64_t bytes);
  mlir::LogicalResult decode(simt::BarrierOp op);
  mlir::LogicalResult decode(simt::MbarrierInitOp op);
  mlir::LogicalResult decode(simt::MbarrierArriveOp op);
  mlir::LogicalResult decode(simt::RemoteArriveOp op);
  mlir::LogicalResult decode(simt::MbarrierWaitOp op);

  // Boxes.cpp
  mlir::LogicalResult decodeAsyncOp(mlir::Operation *op);
  TensorMapValue getTensorMap(mlir::Value map);
  /// `multicast` holds a mask of the receiving blocks.
  mlir::LogicalResult emitBoxLoad(auto op, mlir::Value predicate,
                                  std::optional<Slot> multicast);
  mlir::LogicalResult decode(simt::StoreBoxOp op);

  // Tcgen05.cpp
  mlir::LogicalResult decodeTensorMemoryOp(mlir::Operation *op);
  mlir::LogicalResult emitTmemMove(mlir::Operation *op, mlir::Value address,
                                   mlir::Value words, unsigned run);
  mlir::LogicalResult decode(simt::TmemAllocOp op);
  mlir::LogicalResult decode(simt::TmemMmaOp op);
  mlir::LogicalResult decode(simt::TmemCopyOp op);
  mlir::LogicalResult decode(simt::TmemCommitOp op);

  // MemRefs.cpp
  Word addSharedRange(uint64_t bytes);
  mlir::LogicalResult defineMemRef(mlir::Value memref, Word address);
  mlir::FailureOr<Word> placeShared(mlir::Value memref);
  mlir::LogicalResult definePrivate(mlir::Value memref);
  mlir::LogicalResult markPrivate(mlir::Value memref, PrivateBuffer buffer);
  Location emitLocation(mlir::Operation *op, mlir::Value memref,
                        mlir::ValueRange indices, mlir::Type valueType);
  Slot getRow(mlir::OpFoldResult number);
  mlir::LogicalResult emitView(mlir::Value view, mlir::Value source,
                               std::vector<Slot> rows);
  mlir::LogicalResult decodeMemRefOp(mlir::Operation *op);
  mlir::LogicalResult decode(mlir::memref::GetGlobalOp op);
  mlir::LogicalResult decode(mlir::memref::ReinterpretCastOp op);
  mlir::LogicalResult decode(mlir::memref::ExtractStridedMetadataOp op);
  mlir::LogicalResult decode(mlir::memref::TransposeOp op);
  mlir::LogicalResult decode(mlir::memref::ViewOp op);
  mlir::LogicalResult decode(mlir::memref::DimOp op);

  // Accesses.cpp
  Location getLocation(mlir::Operation *op, mlir::Value pointer, unsigned bytes,
                       mlir::Value predicate = nullptr);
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
  llvm::DenseMap<mlir::Value, PrivateBuffer> privateMemRefs;
  /// The address of each global in shared memory.
  llvm::StringMap<Word> sharedGlobals;
};

inline constexpr unsigned mbarrierBytes = 8;

/// The mbarrier at `address`; null after a diagnostic.
Signal *requireSignal(mlir::Operation *op, BlockMemory &memory, unsigned thread,
                      Word address);

/// The bytes of a scalar, or of all of a vector's elements.
inline uint64_t getBytes(mlir::Type type) {
  auto vector = mlir::dyn_cast<mlir::VectorType>(type);
  return ElementType(type).getBytes() * (vector ? vector.getNumElements() : 1);
}

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_THREADDECODER_H
