//===- SIMTToLLVM.h - SIMT to the LLVM dialect ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The part of the conversion that all vendors share. A back end supplies
// VendorHooks, and patterns for what it alone can express.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_SIMTTOLLVM_H
#define KILN_CONVERSION_SIMTTOLLVM_SIMTTOLLVM_H

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir {
class LLVMTypeConverter;
} // namespace mlir

namespace kiln {

/// The shared patterns outrank upstream's, and a vendor's outrank them.
inline constexpr unsigned sharedPatternBenefit = 2;
inline constexpr unsigned vendorPatternBenefit = 3;

enum class IndexKind : uint8_t { ThreadId, BlockId, BlockDim, GridDim };

/// What the shared conversion needs to know about a vendor.
class VendorHooks {
public:
  virtual ~VendorHooks() = default;

  /// Reports an op that the vendor's patterns cannot convert as it stands.
  virtual mlir::LogicalResult checkSupported(mlir::Operation *op) const = 0;

  /// Adds patterns for barriers, shuffles, assertions and printing, and for
  /// whatever the vendor does better than the shared patterns.
  virtual void populatePatterns(const mlir::LLVMTypeConverter &converter,
                                mlir::RewritePatternSet &patterns) const = 0;

  /// Makes `function` an entry point. `blockSize` is empty if unknown.
  virtual void markKernel(mlir::LLVM::LLVMFuncOp function,
                          llvm::ArrayRef<int32_t> blockSize,
                          std::optional<unsigned> minBlocks) const = 0;

  /// Makes an entry point run in clusters of so many blocks. Only a vendor with
  /// chips that have clusters is asked.
  virtual void markClusters(mlir::LLVM::LLVMFuncOp function,
                            llvm::ArrayRef<int32_t> size) const {}

  /// Reads an id or a size, as an i32 that lies in `range`.
  virtual mlir::Value readIndex(mlir::ImplicitLocOpBuilder &b, IndexKind kind,
                                mlir::gpu::Dimension axis,
                                mlir::LLVM::ConstantRangeAttr range) const = 0;

  /// The library's symbol for a function of MathFunctions.h. If it is empty,
  /// the function is composed of LLVM's operations.
  virtual std::string getMathSymbol(llvm::StringRef function) const = 0;

  /// Whether that library, a composition or one of the vendor's patterns
  /// computes `function`.
  virtual bool hasMathFunction(llvm::StringRef function) const = 0;

  /// LLVM's name for `scope`.
  virtual llvm::StringRef getSyncScope(simt::Scope scope) const = 0;

  /// The dialect, beside LLVM's, whose ops the vendor's patterns create.
  virtual llvm::StringRef getDialect() const { return {}; }

  /// The address space of a thread's stack.
  virtual unsigned getPrivateAddressSpace() const = 0;
};

/// Adds the vendor-neutral patterns for the simt, gpu and math dialects.
void populateSIMTToLLVMConversionPatterns(
    const mlir::LLVMTypeConverter &converter, mlir::RewritePatternSet &patterns,
    const VendorHooks &hooks);

/// Builds a vendor's instructions for a `simt.approximate` of one f32.
using Approximator = mlir::Value (*)(mlir::ImplicitLocOpBuilder &b,
                                     llvm::StringRef function, bool ftz,
                                     mlir::Value x);

void populateApproximateMathPatterns(const mlir::LLVMTypeConverter &converter,
                                     mlir::RewritePatternSet &patterns,
                                     Approximator approximate);

/// Builds a vendor's instructions that convert two 8-bit floats of the type
/// `format`, whose bits are an i16 with the first one lowest.
struct Float8Converter {
  /// Gives a vector of two f16 or f32.
  mlir::Value (*decode)(mlir::ImplicitLocOpBuilder &b, mlir::FloatType format,
                        mlir::Value bits);
  /// Takes two f32, rounds them to nearest, and saturates.
  mlir::Value (*encode)(mlir::ImplicitLocOpBuilder &b, mlir::FloatType format,
                        mlir::Value first, mlir::Value second);
};

void populateFloat8ConversionPatterns(const mlir::LLVMTypeConverter &converter,
                                      mlir::RewritePatternSet &patterns,
                                      const Chip &chip, Float8Converter vendor);

/// The chip of `module`; null after an error, as when it is not `vendor`'s.
const Chip *requireChipOf(mlir::gpu::GPUModuleOp module, Vendor vendor);

/// Converts all of `module`, or reports the op that stands in the way.
mlir::LogicalResult convertSIMTToLLVM(mlir::gpu::GPUModuleOp module,
                                      const VendorHooks &hooks);

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_SIMTTOLLVM_H
