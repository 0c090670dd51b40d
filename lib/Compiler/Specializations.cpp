//===- Specializations.cpp - What IR says of its specialization -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   tt.func @add(%x: !tt.ptr<f32> loc("x"), %n: i32 loc("n")) attributes {
//       kiln.choices = ["BLOCK=256"], kiln.grid = "ceildiv(n, BLOCK)"}
//
//===----------------------------------------------------------------------===//

#include "LaunchPlans.h"
#include "kiln/Bundle/Editing.h"
#include "kiln/Compiler/Program.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace kiln;
using namespace mlir;

/// Removes an attribute that holds a string or a list of them, and gives each
/// to `apply`.
static LogicalResult take(Operation *entry, StringRef name,
                          function_ref<llvm::Error(StringRef)> apply) {
  Attribute attribute = entry->removeAttr(name);
  if (!attribute)
    return success();
  auto list = dyn_cast<ArrayAttr>(attribute);
  for (Attribute item : list ? list.getValue() : ArrayRef(attribute)) {
    auto text = dyn_cast<StringAttr>(item);
    if (!text)
      return emitError(entry->getLoc())
             << name << " takes a string or a list of them, not " << item;
    if (llvm::Error error = apply(text))
      return emitError(entry->getLoc())
             << name << " " << text << ": " << llvm::toString(std::move(error));
  }
  return success();
}

LogicalResult kiln::takeSpecialization(FunctionOpInterface entry,
                                       Kernel &kernel) {
  for (const Description &description : getDescriptions())
    if (failed(take(entry, description.attribute, [&](StringRef text) {
          return description.apply(kernel, text);
        })))
      return failure();
  if (failed(take(entry, "kiln.origin", [&](StringRef text) {
        kernel.specialization.origin = text;
        return llvm::Error::success();
      })))
    return failure();
  for (NamedAttribute attribute : entry->getDiscardableAttrs())
    if (attribute.getName().strref().starts_with("kiln."))
      return emitError(entry.getLoc(), "Kiln has no attribute ")
             << attribute.getName();
  return success();
}

static std::string getDigest(Operation *code) {
  OwningOpRef<Operation *> copy = code->clone();
  copy->walk<WalkOrder::PreOrder>([](FunctionOpInterface function) {
    function.removeArgAttrsAttr();
    return WalkResult::skip();
  });
  std::string text;
  llvm::raw_string_ostream os(text);
  copy->print(os, OpPrintingFlags().printGenericOpForm().useLocalScope());
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

void Program::setOrigins() {
  llvm::DenseMap<Operation *, std::string> digests;
  for (FunctionOpInterface entry : getEntryPoints(*module)) {
    auto kernel =
        std::ranges::find(kernels, getKernelName(entry), &Kernel::name);
    Specialization &specialization = kernel->specialization;
    if (!specialization.origin.empty() || !specialization.constants.empty() ||
        specialization.guard.str() !=
            getMemRefGuard(entry, kernel->arguments).str())
      continue;
    // Tile kernels have had their callees inlined.
    Operation *code = isa<gpu::GPUFuncOp>(entry) ? entry->getParentOp() : entry;
    std::string &digest = digests[code];
    if (digest.empty())
      digest = getDigest(code);
    specialization.origin = digest;
  }
}
