//===- Liveness.h - Which bytes of a variable are needed --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_VISA_TRANSFORMS_LIVENESS_H
#define KILN_LIB_DIALECT_VISA_TRANSFORMS_LIVENESS_H

#include "kiln/Dialect/VISA/IR/VISA.h"

namespace kiln::visa {

/// Bytes of a declared variable.
struct Span {
  bool overlaps(Span other) const {
    return begin < other.end && other.begin < end;
  }
  Span operator+(int offset) const { return {begin + offset, end + offset}; }
  bool operator==(const Span &) const = default;

  int begin;
  int end;
};

/// What one operand of an instruction, or a declaration, does to a variable.
struct Access {
  mlir::Operation *op;
  /// Count the kernel's ops and blocks.
  unsigned position;
  unsigned block;
  Span span;
  bool isWrite = false;
  /// Nothing of what the span held is left.
  bool kills = false;
  /// Channel i has the span's element i, so that an instruction can write the
  /// very span that it reads.
  bool isInOrder = false;
};

/// Follows each channel along its own way through the kernel.
class Liveness {
public:
  explicit Liveness(KernelOp kernel);

  /// In the order of the kernel, and an instruction's reads before its write.
  llvm::ArrayRef<Access> getAccesses(mlir::Value variable) const {
    return accesses.at(variable);
  }

  /// Whether `write` would destroy a value if it went to `span` of `variable`.
  bool wouldDestroy(const Access &write, mlir::Value variable, Span span) const;

  /// Whether `write` could also reach what channels that wait in another block
  /// need of `variable`, about which wouldDestroy() says nothing.
  bool reachesWaitingChannels(const Access &write, mlir::Value variable) const;

  /// How many loops `block` is in.
  unsigned getDepth(unsigned block) const { return blocks[block].depth; }

private:
  struct BlockInfo {
    llvm::SmallVector<unsigned, 2> successors;
    unsigned depth = 0;
    bool branchesDivergently = false;
    /// It may run while some channels are elsewhere.
    bool isDivergent = false;
  };

  void addAccesses(mlir::Operation *op, unsigned position, unsigned block);
  void markDivergentBlocks();

  llvm::DenseMap<mlir::Value, llvm::SmallVector<Access, 4>> accesses;
  llvm::SmallVector<BlockInfo> blocks;
};

} // namespace kiln::visa

#endif // KILN_LIB_DIALECT_VISA_TRANSFORMS_LIVENESS_H
