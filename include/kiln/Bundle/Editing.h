//===- Editing.h - Making bundles from bundles ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_EDITING_H
#define KILN_BUNDLE_EDITING_H

#include "kiln/Bundle/Bundle.h"

namespace kiln {

/// The parameter that tells merged kernels of one name apart if nothing else
/// does.
inline constexpr llvm::StringLiteral numberParameter = "specialization";

/// Orders the binaries by their first uses, without those that have none.
void dropUnusedBinaries(Bundle &bundle);

/// Equal for kernels that differ at most in their targets.
std::string getIdentity(const Kernel &kernel);

/// All the kernels of `bundles`, with one copy of each binary. Those of one
/// identity become one. If they have one origin and share a chip, the later
/// one's code is kept.
Bundle mergeBundles(std::vector<Bundle> bundles);

/// Keeps the targets that `keep` accepts, and the kernels and the binaries that
/// then remain in use.
void filterTargets(
    Bundle &bundle,
    llvm::function_ref<bool(const Kernel &, const KernelTarget &)> keep);

/// Whether `target` is the one that runs on its chip, and no mere candidate for
/// tuning.
bool runsByDefault(const Kernel &kernel, const KernelTarget &target);

/// Sets the fields that `json`, a kernel's part of a manifest, has.
llvm::Error patchKernel(Kernel &kernel, llvm::StringRef json);

/// One thing that a user can say of a kernel's specialization, in text where
/// its arguments and constants go by their names.
struct Description {
  llvm::StringLiteral flag;
  /// Says the same on a function in IR.
  llvm::StringLiteral attribute;
  llvm::Error (*apply)(Kernel &kernel, llvm::StringRef text);
};

/// Each may use the names that those before it give.
llvm::ArrayRef<Description> getDescriptions();

} // namespace kiln

#endif // KILN_BUNDLE_EDITING_H
