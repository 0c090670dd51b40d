//===- Respell.cpp - Upgrades the text of other releases ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Respell.h"

#include "Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;

static LogicalResult refuseTTGIR(const SourceEditor &editor,
                                 ArrayRef<StringRef> signs) {
  for (Token token : editor.getTokens())
    if (llvm::is_contained(signs, token))
      return emitError(editor.locate(token))
             << "this is TritonGPU IR (.ttgir), which is already laid out for "
                "one GPU; Kiln wants the .ttir file beside it";
  return success();
}

LogicalResult kiln::refuseTTGIRModules(const SourceEditor &editor) {
  return refuseTTGIR(editor, {"\"ttg.num-warps\"", "\"triton_gpu.num-warps\""});
}

/// Drops the aliases of TritonGPU's layouts that nothing uses, which outlive
/// the tiles in Triton's later stages.
static void dropUnusedLayouts(SourceEditor &editor) {
  for (Tokens rest = editor.getTokens(); rest.size() > 3;
       rest = rest.drop_front())
    if (rest[1] == "=" && rest[0].starts_with("#") && rest[3] == "<" &&
        (rest[2].starts_with("#ttg.") || rest[2].starts_with("#triton_gpu.")) &&
        llvm::count(editor.getTokens(), rest[0]) == 1)
      editor.erase(
          getText(rest.take_front(3 + takeGroup(rest.drop_front(3)).size())));
}

/// `!llvm.ptr<i8, 3>` becomes `!llvm.ptr<3>`, and `!llvm.ptr<i8>` `!llvm.ptr`.
static void dropPointeeTypes(SourceEditor &editor) {
  for (Tokens rest = editor.getTokens(); rest.size() > 3;
       rest = rest.drop_front()) {
    if (rest[0] != "!llvm.ptr" || rest[1] != "<" ||
        llvm::isDigit(rest[2].front()))
      continue;
    Tokens brackets = takeGroup(rest.drop_front());
    if (brackets.size() < 3)
      continue;
    Tokens inside = brackets.drop_front().drop_back();
    size_t comma = findOutsideBrackets(inside, ",");
    editor.erase(getText(comma < inside.size() ? inside.take_front(comma + 1)
                                               : brackets));
  }
}

/// Refuses what MLIR's parser would crash on, or could not explain.
static LogicalResult refuseUnparsable(const SourceEditor &editor) {
  static constexpr std::array<Token, 3> kIndexArray = {"array", "<", "index"};
  Tokens tokens = editor.getTokens();
  if (auto found = std::ranges::search(tokens, kIndexArray); !found.empty())
    return emitError(editor.locate(found.back()),
                     "an array cannot hold 'index'");
  if (const Token *escape = llvm::find(tokens, "\x1B"); escape != tokens.end())
    return emitError(
        editor.locate(*escape),
        "the file has a terminal's colour codes; save it as plain text");
  return success();
}

/// Drops what stands before the IR and cannot be part of it, such as the name
/// of the file that it was pasted from.
static void dropTitle(SourceEditor &editor) {
  Tokens tokens = editor.getTokens();
  for (auto [index, token] : llvm::enumerate(tokens)) {
    if (token == "{" || token == "=")
      return;
    if (token != "module" && !token.starts_with("#loc"))
      continue;
    if (index == 0)
      return;
    StringRef title = getText(tokens.take_front(index));
    if (!hasLineBreakBetween(title, token))
      continue;
    emitWarning(editor.locate(title)) << "ignoring a title before the IR";
    editor.erase(title);
    return;
  }
}

/// Triton 2 has no `maxnumf`, but gives that meaning to the ops that it has.
static void respellExtrema(SourceEditor &editor, bool isTriton2) {
  for (Token token : editor.getTokens()) {
    if (token == "arith.maxf" || (isTriton2 && token == "arith.maximumf"))
      editor.replace(token, "arith.maxnumf");
    if (token == "arith.minf" || (isTriton2 && token == "arith.minimumf"))
      editor.replace(token, "arith.minnumf");
  }
}

/// Drops a `gpu.module`'s own targets, which `--target` overrides, and the list
/// by which a later MLIR limits a barrier's fence to some address spaces.
static void respellGPUOps(SourceEditor &editor) {
  for (Tokens rest = editor.getTokens(); rest.size() > 2;
       rest = rest.drop_front()) {
    if (rest[2] != "[")
      continue;
    size_t listSize = takeGroup(rest.drop_front(2)).size();
    if (rest[0] == "gpu.module")
      editor.erase(getText(rest.slice(2, listSize)));
    else if (rest[0] == "gpu.barrier" && rest[1] == "memfence")
      editor.erase(getText(rest.slice(1, listSize + 1)));
  }
}

/// Every mention of a type, also as the element after a tensor's dimensions.
static SmallVector<StringRef> findType(Tokens tokens, StringRef name) {
  SmallVector<StringRef> mentions;
  for (Token token : tokens)
    if (StringRef type = token.ltrim("0123456789x"); type == name)
      mentions.push_back(type);
  return mentions;
}

/// Whether the file shows that it is from AMD's back end, from Triton 3.2 or
/// later, or from Kiln. All of those mean `f8E4M3FNUZ` when they write it.
static bool hasExactFormats(Tokens tokens) {
  static constexpr StringLiteral kSigns[] = {
      kExactFormatsAttrName, "tt.pointer_range", "!tt.tensordesc",
      "tt.dot_scaled",       "tt.gather",        "isSigned"};
  for (auto [index, token] : llvm::enumerate(tokens)) {
    bool isNamedLoc = token == "loc" && index + 3 < tokens.size() &&
                      tokens[index + 2].starts_with("\"") &&
                      tokens[index + 3] == "(";
    if (isNamedLoc || llvm::is_contained(kSigns, token))
      return true;
  }
  return !findType(tokens, "f8E4M3FN").empty() ||
         !findType(tokens, "f8E5M2FNUZ").empty();
}

/// Records the decision in the IR, so that it holds when that is printed and
/// read again.
static void markExactFormats(SourceEditor &editor) {
  Tokens tokens = editor.getTokens();
  if (llvm::is_contained(tokens, kExactFormatsAttrName))
    return;
  for (auto [index, token] : llvm::enumerate(tokens)) {
    if (token != "tt.func")
      continue;
    Tokens func = tokens.drop_front(index);
    size_t brace = findOutsideBrackets(func, "{");
    if (brace + 1 >= func.size())
      return;
    if (func[brace - 1] != "attributes")
      editor.insertBefore(func[brace],
                          "attributes {" + kExactFormatsAttrName + "} ");
    else
      editor.insertAfter(func[brace], kExactFormatsAttrName +
                                          (func[brace + 1] == "}" ? "" : ", "));
  }
}

/// Older releases borrow the names of other 8-bit formats for those that MLIR
/// lacked.
static LogicalResult respellFloats(SourceEditor &editor, bool isTriton2,
                                   std::optional<E4M3Format> e4m3) {
  Tokens tokens = editor.getTokens();
  if (!llvm::is_contained(tokens, "tt.func"))
    return success();

  SmallVector<StringRef> bias15 = findType(tokens, "f8E4M3B11FNUZ");
  if (isTriton2)
    bias15.append(findType(tokens, "f8E4M3FN"));
  if (!bias15.empty())
    return emitError(editor.locate(bias15.front()))
           << "Triton 2 writes " << bias15.front()
           << " for its own format fp8e4b15, which Kiln does not support";

  SmallVector<StringRef> fnuz = findType(tokens, "f8E4M3FNUZ");
  if (fnuz.empty())
    return success();
  if (hasExactFormats(tokens) || e4m3 == E4M3Format::FNUZ) {
    markExactFormats(editor);
    return success();
  }
  if (!e4m3)
    return emitError(editor.locate(fnuz.front()))
           << "f8E4M3FNUZ is ambiguous: up to 3.1, Triton also writes it for "
              "NVIDIA's e4m3 (f8E4M3FN), which is another format; pass "
              "--e4m3=fn if the kernel uses tl.float8e4nv, or --e4m3=fnuz if "
              "it uses AMD's tl.float8e4b8";
  for (StringRef mention : fnuz)
    editor.erase(mention.take_back(2));
  return success();
}

LogicalResult kiln::respell(SourceEditor &editor,
                            const ImportOptions &options) {
  if (failed(checkNesting(editor)) ||
      failed(refuseTTGIR(editor, {"#ttg.blocked", "#triton_gpu.blocked"})) ||
      failed(refuseUnparsable(editor)))
    return failure();
  dropTitle(editor);
  dropUnusedLayouts(editor);
  dropPointeeTypes(editor);
  FailureOr<bool> isTriton2 = respellOps(editor);
  if (failed(isTriton2))
    return failure();
  respellExtrema(editor, *isTriton2);
  respellGPUOps(editor);
  return respellFloats(editor, *isTriton2, options.e4m3);
}
