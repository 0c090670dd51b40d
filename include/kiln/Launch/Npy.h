//===- Npy.h - NumPy's array files ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAUNCH_NPY_H
#define KILN_LAUNCH_NPY_H

#include "kiln/Launch/Buffer.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace kiln {

/// Reads a .npy file of format 1 to 3, in either element order and either byte
/// order. The file must hold `dtype`, or the type that stores it; an integer's
/// signedness does not matter.
llvm::Expected<Buffer> parseNpy(llvm::StringRef bytes, const DType &dtype);
llvm::Expected<Buffer> readNpy(llvm::StringRef path, const DType &dtype);

/// What precedes the buffer's bytes in its .npy file.
std::string getNpyHeader(const Buffer &buffer);

} // namespace kiln

#endif // KILN_LAUNCH_NPY_H
