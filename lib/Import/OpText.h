//===- OpText.h - The parts of an op's text ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_OPTEXT_H
#define KILN_LIB_IMPORT_OPTEXT_H

#include "SourceEditor.h"

#include <optional>

namespace kiln {

/// An op as it is written, taken apart without knowing its syntax:
///
///     name operands {attributes} : types
class OpText {
public:
  /// `tokens` starts with the op's name, and may run past its end.
  OpText(SourceEditor &editor, Tokens tokens);

  SourceEditor &getEditor() const { return editor; }
  mlir::Location getLoc() const { return editor.locate(name); }
  llvm::StringRef getName() const { return name; }
  bool isGeneric() const { return generic; }
  /// Whether the attributes are written as properties: `<{...}>`.
  bool hasProperties() const { return properties; }
  Tokens getOperands() const { return operands; }
  Tokens getTypes() const { return types; }

  void rename(const llvm::Twine &newName) { editor.replace(name, newName); }
  void appendToOperands(const llvm::Twine &text);

  /// The names of the attributes that are written and not taken.
  llvm::SmallVector<Token> getAttributeNames() const;
  bool hasAttribute(llvm::StringRef key) const;
  /// Removes an attribute and returns its value.
  std::optional<Tokens> takeAttribute(llvm::StringRef key);
  /// `entry` is "key = value".
  void addAttribute(const llvm::Twine &entry);
  /// Passes the changes to attributes on to the editor.
  void commitAttributes();

private:
  SourceEditor &editor;
  llvm::StringRef name;
  bool generic;
  bool properties = false;
  Tokens operands;
  /// With its braces; empty if there is none.
  Tokens dictionary;
  Tokens types;
  llvm::SmallVector<Tokens> attributes;
  llvm::SmallVector<std::string> addedAttributes;
  bool attributesChanged = false;
};

} // namespace kiln

#endif // KILN_LIB_IMPORT_OPTEXT_H
