//===- Legalize.h - LLVM IR as the selector takes it ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_LEGALIZE_H
#define KILN_LIB_TARGET_VISA_LEGALIZE_H

#include "Builtins.h"
#include "kiln/Chip/Chip.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Error.h"

namespace kiln::visa {

// Attributes of a kernel's function.
inline constexpr llvm::StringLiteral sharedBytesName = "kiln.shared-bytes";
inline constexpr llvm::StringLiteral constantsName = "kiln.constants";
/// Of a parameter that arrives at a given byte of the register file.
inline constexpr llvm::StringLiteral inputOffsetName = "kiln.input-offset";

/// The size of the kernel's blocks, if it is fixed.
std::optional<llvm::SmallVector<int32_t>>
getBlockSize(const llvm::Function &kernel);

/// Whether each thread has `global` in its registers, as GenX IR has it.
bool isRegisterVariable(const llvm::GlobalVariable &global);

/// Replaces what `convert-simt-to-spirv` leaves to OpenCL by builtins, but for
/// the math library. Best run before LLVM's passes blur it.
void importOpenCL(llvm::Module &module);

/// Replaces each whole butterfly of shuffles by a `Builtin::Reduce`.
void recognizeReductions(llvm::Function &kernel);

/// Gives shared and constant globals their addresses.
llvm::Error placeGlobals(llvm::Function &kernel, const Chip &chip);

/// Expands what the chip has no instruction for.
void legalize(llvm::Function &kernel);

/// Reorders and repeats instructions of a lane's program that would not fit the
/// registers otherwise.
void relievePressure(llvm::Function &kernel);

// These yield what replaces the instruction, or null if it stays. The result
// may need legalising in turn.
llvm::Value *expandDivision(llvm::IRBuilderBase &b, llvm::BinaryOperator &op);
llvm::Value *expandIntrinsic(llvm::IRBuilderBase &b, llvm::IntrinsicInst &call);

/// The low or the high 32 bits of 64.
llvm::Value *getHalf(llvm::IRBuilderBase &b, llvm::Value *wide, unsigned half);

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_LEGALIZE_H
