//===- SourceEditor.h - Edits MLIR text by tokens ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_SOURCEEDITOR_H
#define KILN_LIB_IMPORT_SOURCEEDITOR_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

#include <string>
#include <vector>

namespace kiln {

/// A word, a string with its quotes, `->`, an affine set's comparison, or
/// another single character. It points into the file's text.
using Token = llvm::StringRef;
using Tokens = llvm::ArrayRef<Token>;

/// 1 for an opening bracket, -1 for a closing one, else 0.
int getNesting(Token token);

/// Whether a line ends after `first` and before `second`, in the same text.
bool hasLineBreakBetween(llvm::StringRef first, llvm::StringRef second);

/// The index of the first `text` outside brackets, or the size of `tokens`.
size_t findOutsideBrackets(Tokens tokens, llvm::StringRef text);

/// The bracket that `tokens` starts with, up to and with its partner.
Tokens takeGroup(Tokens tokens);

/// The parts of `tokens` between commas outside brackets.
llvm::SmallVector<Tokens> splitAtCommas(Tokens tokens);

/// The text from the first token to the last.
llvm::StringRef getText(Tokens tokens);

/// Collects edits to a file, and leads from places in the edited text back to
/// the file. Edits keep every line where it is.
class SourceEditor {
public:
  /// Edits the main file of `sourceMgr`.
  SourceEditor(const llvm::SourceMgr &sourceMgr, mlir::MLIRContext *context);

  mlir::MLIRContext *getContext() const { return context; }
  Tokens getTokens() const { return tokens; }

  /// `range` points into the file. Edits inside a replaced range are dropped.
  void replace(llvm::StringRef range, const llvm::Twine &replacement);
  void erase(llvm::StringRef range) { replace(range, ""); }
  void insertBefore(llvm::StringRef range, const llvm::Twine &addition) {
    replace(range.take_front(0), addition);
  }
  void insertAfter(llvm::StringRef range, const llvm::Twine &addition) {
    replace(range.take_back(0), addition);
  }

  /// The edited text, under the file's name.
  std::unique_ptr<llvm::MemoryBuffer> apply();

  /// Where `range` starts in the file.
  mlir::Location locate(llvm::StringRef range) const;

  /// Where in the file an offset into the result of `apply` came from.
  mlir::Location locateEdited(size_t offset) const;

private:
  struct Edit {
    llvm::StringRef range;
    std::string replacement;
    /// Insertions at one place keep the order in which they were made.
    size_t number;
    /// Where `apply` put the replacement.
    size_t editedOffset = 0;
  };

  const llvm::SourceMgr &sourceMgr;
  mlir::MLIRContext *context;
  mlir::StringAttr fileName;
  llvm::StringRef text;
  std::vector<Token> tokens;
  /// In the order of the text, once they are applied.
  std::vector<Edit> edits;
};

} // namespace kiln

#endif // KILN_LIB_IMPORT_SOURCEEDITOR_H
