//===- VendorPattern.h - The base of a vendor's patterns --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_VENDORPATTERN_H
#define KILN_CONVERSION_SIMTTOLLVM_VENDORPATTERN_H

#include "kiln/Conversion/SIMTToLLVM/SIMTToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

namespace kiln {

template <typename OpTy>
struct VendorPattern : mlir::ConvertOpToLLVMPattern<OpTy> {
  using Base = VendorPattern;

  VendorPattern(const mlir::LLVMTypeConverter &converter, const Chip &chip)
      : mlir::ConvertOpToLLVMPattern<OpTy>(converter, vendorPatternBenefit),
        chip(chip) {}

  const Chip &chip;
};

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_VENDORPATTERN_H
