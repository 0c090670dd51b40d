//===- TileDecoder.h - Decodes the tt dialect -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_INTERPRETER_TILEDECODER_H
#define KILN_LIB_EXECUTION_INTERPRETER_TILEDECODER_H

#include "../Decoder.h"
#include "../Scheduler.h"
#include "ArgumentRaces.h"
#include "ProgramRaces.h"

#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln::exec {

/// One program of the grid, while it runs.
struct RunningProgram {
  Dim3 id = {0, 0, 0};
  ProgramRaces::ProgramState races;
  ArgumentRaces argumentRaces;
  PollCounter polls;
};

/// What the steps of a tile kernel reach, apart from their frame.
struct TileContext {
  Dim3 grid;
  GlobalMemory &memory;
  llvm::raw_ostream &prints;
  /// The narrowest access of the kernel. Decoding finds it.
  unsigned granule = sizeof(Word);
  std::optional<ProgramRaces> races = std::nullopt;
  /// Which buffers several arguments point into.
  llvm::BitVector isAliased = {};
  DataDependence dataDependence = {};
  RunningProgram *current = nullptr;

  /// Such as "program (1, 0, 0) at index [3, 7]", for the element at `index` in
  /// a tile of the given shape.
  std::string describe(llvm::ArrayRef<int64_t> shape, size_t index) const;
};

/// The words of a block pointer or a descriptor.
class BlockView {
public:
  BlockView(Word *words, size_t rank) : words(words), rank(rank) {}

  /// The block of a block pointer or a descriptor; null for other types.
  static mlir::RankedTensorType getBlockType(mlir::Type type);
  /// The element of `type` that stands for `padding`.
  static Word getPadding(mlir::Type type, std::optional<tt::Padding> padding);
  static size_t getWords(size_t rank) { return 3 + 3 * rank; }

  Word &base() const { return words[0]; }
  /// What a descriptor reads outside its tensor.
  Word &padding() const { return words[paddingWord]; }
  static constexpr Slot paddingWord = 1;
  /// Whether a descriptor's loads round to tf32.
  Word &rounds() const { return words[2]; }
  /// These are signed, and count elements.
  Word &size(size_t dim) const { return words[3 + dim]; }
  Word &stride(size_t dim) const { return words[3 + rank + dim]; }
  Word &offset(size_t dim) const { return words[3 + 2 * rank + dim]; }

private:
  Word *words;
  size_t rank;
};

/// A tile's words are in row-major order. A kernel is one lane; the scalar
/// region of an op such as `tt.reduce` is a program of its own, with many.
class TileDecoder : public Decoder {
public:
  explicit TileDecoder(TileContext &context, unsigned lanes = 1)
      : Decoder(lanes), context(context) {}

  size_t getRows(mlir::Type type) const override;

private:
  class ScalarRegion;
  struct Addresses;
  /// Gives an element's new value from its old one and its index.
  using Update = std::function<Word(Frame &, Word, size_t)>;

  mlir::LogicalResult decodeOther(mlir::Operation *op) override;

  // TileDecoder.cpp
  mlir::LogicalResult emitStrided(mlir::Value result, mlir::Value source,
                                  llvm::ArrayRef<int64_t> strides);
  mlir::LogicalResult decode(tt::BroadcastOp op);
  mlir::LogicalResult decode(tt::TransOp op);
  mlir::LogicalResult decode(tt::GatherOp op);
  mlir::LogicalResult decode(tt::HistogramOp op);
  mlir::LogicalResult decode(tt::PrintOp op);
  mlir::LogicalResult decode(tt::AssertOp op);

  // Combiners.cpp
  std::shared_ptr<ScalarRegion> decodeScalarRegion(mlir::Region &region,
                                                   size_t resultCount);
  mlir::LogicalResult decode(tt::ReduceOp op);
  mlir::LogicalResult decode(tt::ScanOp op);
  mlir::LogicalResult decode(tt::MapElementwiseOp op);

  // Dots.cpp
  mlir::LogicalResult decode(tt::DotOp op);
  mlir::LogicalResult decode(tt::DotScaledOp op);

  // Accesses.cpp
  Addresses getAddresses(mlir::Operation *op, mlir::Value pointer,
                         mlir::Value mask, mlir::Type valueType);
  Addresses emitBlockAddresses(mlir::Operation *op, mlir::Value source,
                               mlir::Type valueType, mlir::ValueRange indices,
                               llvm::ArrayRef<int32_t> checkedDims = {});
  mlir::LogicalResult emitLoad(const Addresses &addresses, mlir::Value result,
                               std::optional<Slot> other, size_t otherStride,
                               bool isVolatile = false);
  mlir::LogicalResult emitStore(const Addresses &addresses, mlir::Value value);
  mlir::LogicalResult emitAtomic(const Addresses &addresses, Slot result,
                                 Update update);
  mlir::LogicalResult emitMakeBlockView(mlir::Value result, mlir::Value base,
                                        mlir::ValueRange sizes,
                                        mlir::ValueRange strides,
                                        mlir::ValueRange offsets,
                                        tt::Padding padding);
  mlir::LogicalResult emitDescriptorLoad(mlir::Operation *op);
  mlir::LogicalResult decode(tt::LoadOp op);
  mlir::LogicalResult decode(tt::StoreOp op);
  mlir::LogicalResult decode(tt::AtomicRMWOp op);
  mlir::LogicalResult decode(tt::AtomicCASOp op);
  mlir::LogicalResult decode(tt::MakeTensorPtrOp op);
  mlir::LogicalResult decode(tt::AdvanceOp op);
  mlir::LogicalResult decode(tt::MakeTensorDescOp op);
  mlir::LogicalResult decode(tt::DescriptorStoreOp op);
  mlir::LogicalResult decode(tt::DescriptorScatterOp op);
  mlir::LogicalResult decode(tt::DescriptorReduceOp op);

  TileContext &context;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_INTERPRETER_TILEDECODER_H
