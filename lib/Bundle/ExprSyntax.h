//===- ExprSyntax.h - Expressions as people write them ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_BUNDLE_EXPRSYNTAX_H
#define KILN_LIB_BUNDLE_EXPRSYNTAX_H

#include "kiln/Bundle/Expr.h"

namespace kiln {

/// Gives the value of a name that is not a function's.
using NameLookup = llvm::function_ref<llvm::Expected<Expr>(llvm::StringRef)>;

/// Reads expressions with commas between them.
llvm::Expected<llvm::SmallVector<Expr, 0>> parseExprs(llvm::StringRef text,
                                                      NameLookup lookup);

} // namespace kiln

#endif // KILN_LIB_BUNDLE_EXPRSYNTAX_H
