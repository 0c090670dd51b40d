//===- Numbers.h - Numbers of a launch file ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_LAUNCH_NUMBERS_H
#define KILN_LIB_LAUNCH_NUMBERS_H

#include "kiln/Bundle/Bundle.h"
#include "kiln/Bundle/DType.h"
#include "llvm/Support/JSON.h"

namespace kiln {

/// The bits of `value` as a `dtype`. A float is rounded to nearest; anything
/// else that the type cannot hold is refused.
llvm::Expected<uint64_t> encodeNumber(const llvm::json::Value &value,
                                      const DType &dtype);

/// The integer `value` of `key`, which must lie between the bounds.
llvm::Expected<int64_t> readInteger(const llvm::json::Value &value,
                                    llvm::StringRef key, int64_t lowest,
                                    int64_t highest = INT64_MAX);

/// The same for each element of a list.
llvm::Expected<std::vector<int64_t>>
readIntegers(const llvm::json::Value &value, llvm::StringRef key,
             int64_t lowest, int64_t highest = INT64_MAX);

/// The value as JSON, cut short if it is long.
std::string quote(const llvm::json::Value &value);

/// Nothing for a list or an object.
std::optional<Constant::Value> readConstant(const llvm::json::Value &value);

} // namespace kiln

#endif // KILN_LIB_LAUNCH_NUMBERS_H
