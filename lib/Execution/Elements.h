//===- Elements.h - What ops do to single elements --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The interpreter and the simulator share these semantics. An op is looked up
// once and gives a function over whole arrays. No function traps, whatever its
// operands, so it is safe to apply to elements that are masked off.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_ELEMENTS_H
#define KILN_LIB_EXECUTION_ELEMENTS_H

#include "FloatFormat.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <functional>
#include <optional>

namespace kiln::exec {

/// How an integer, a float or a pointer is held in a word.
class ElementType {
public:
  /// Describes `type`, or its elements if it has any.
  explicit ElementType(mlir::Type type);

  /// Whether a word can hold `type`, or each of its elements.
  static bool isSupported(mlir::Type type);

  unsigned getWidth() const { return width; }
  /// The size in memory.
  unsigned getBytes() const { return llvm::PowerOf2Ceil((width + 7) / 8); }
  /// The word with all of the type's bits set.
  Word getMask() const { return mask; }
  bool isFloat() const { return format.has_value(); }
  const FloatFormat &getFormat() const { return *format; }

  /// Reads a float as `double`, or an integer as `int64_t` or `uint64_t`.
  template <typename T>
  T read(Word word) const {
    if constexpr (std::is_floating_point_v<T>)
      return format->decode(word);
    else if constexpr (std::is_signed_v<T>)
      return static_cast<int64_t>(word << (64 - width)) >> (64 - width);
    else
      return word;
  }

  /// Rounds a float, or wraps an integer around.
  template <typename T>
  Word write(T value) const {
    if constexpr (std::is_floating_point_v<T>)
      return format->encode(value);
    else
      return static_cast<Word>(value) & mask;
  }

private:
  unsigned width;
  Word mask;
  std::optional<FloatFormat> format;
};

/// The element types of an op's operands, and of one of its results.
struct ElementSignature {
  ElementSignature(mlir::TypeRange operandTypes, mlir::Type resultType);
  explicit ElementSignature(mlir::OpResult result);

  llvm::SmallVector<ElementType, 3> operands;
  ElementType result;
};

/// Sets `result[i]` from each `operands[k][i]`, for all `i` below `count`. The
/// functions below return a null one for what they do not know.
using ElementFunction = std::function<void(
    Word *result, const Word *const *operands, size_t count)>;

/// Computes `result` of an elementwise `arith` or `math` op.
ElementFunction getElementFunction(mlir::OpResult result);

/// An op with no attribute and one result, by its name in `arith`.
ElementFunction getArithmetic(llvm::StringRef name,
                              const ElementSignature &signature);

ElementFunction getComparison(mlir::arith::CmpIPredicate predicate,
                              const ElementSignature &signature);
ElementFunction getComparison(mlir::arith::CmpFPredicate predicate,
                              const ElementSignature &signature);

/// The libdevice function called `name`, which lacks the prefix `__nv_`.
ElementFunction getLibdeviceFunction(llvm::StringRef name,
                                     const ElementSignature &signature);

/// Converts between integers and floats of any widths. `isSigned` describes
/// the integers. A float that an integer cannot hold saturates; NaN gives zero.
ElementFunction getConversion(const ElementSignature &signature, bool isSigned,
                              RoundingMode mode);

/// Joins two elements as the atomic or reduction called `kind` does: `add`,
/// `umax`, `minnumf` and so on.
ElementFunction getCombiner(llvm::StringRef kind, mlir::Type type);

/// The lesser and the greater operand, with -0 below +0. The first two return
/// NaN if either operand is NaN, the others only if both are.
double minimum(double a, double b);
double maximum(double a, double b);
double minimumNumber(double a, double b);
double maximumNumber(double a, double b);

double roundToIntegral(double value, RoundingMode mode);

/// The upper half of the product of two integers that have `width` bits.
template <typename T>
T multiplyHigh(T a, T b, unsigned width) {
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  return static_cast<T>(static_cast<Wide>(a) * b >> width);
}

/// Applies `scalar` to each element. The C++ types of its parameters and result
/// say how words are read and written, with `Word` for the bits as they are.
/// Returns null if `signature` does not fit them.
template <typename Scalar>
ElementFunction lift(const ElementSignature &signature, Scalar scalar) {
  using Traits = llvm::function_traits<Scalar>;
  auto fits = []<typename T>(const ElementType &type, T) {
    return std::is_same_v<T, Word> ||
           std::is_floating_point_v<T> == type.isFloat();
  };
  return [&]<size_t... K>(std::index_sequence<K...>) -> ElementFunction {
    if (signature.operands.size() != sizeof...(K) ||
        !fits(signature.result, typename Traits::result_t()) ||
        !(fits(signature.operands[K], typename Traits::template arg_t<K>()) &&
          ...))
      return nullptr;
    return [scalar, to = signature.result,
            from = std::array{signature.operands[K]...}](
               Word *__restrict result, const Word *const *operands,
               size_t count) {
      for (size_t i = 0; i < count; ++i)
        result[i] = to.write(
            scalar(from[K].template read<typename Traits::template arg_t<K>>(
                operands[K][i])...));
    };
  }(std::make_index_sequence<Traits::num_args>());
}

/// Applies a function of two operands to one pair of elements.
inline Word apply(const ElementFunction &function, Word a, Word b) {
  const Word *operands[] = {&a, &b};
  Word result = 0;
  function(&result, operands, 1);
  return result;
}

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_ELEMENTS_H
