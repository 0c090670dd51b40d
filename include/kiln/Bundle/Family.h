//===- Family.h - The specializations behind one name -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A family's parameters are those of the function that its members came from,
// less what autotuners and heuristics chose. Each member takes some of them as
// arguments, and has the others folded in:
//
//   scale(x, n, stride, HEAD)
//   #0    ptr<f16>, i32, 1, 64
//   #1    ptr<f32>, i32, i32, 128
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_FAMILY_H
#define KILN_BUNDLE_FAMILY_H

#include "kiln/Bundle/DType.h"
#include "kiln/Bundle/LaunchPlan.h"

namespace kiln {

/// What a caller passes for a parameter, before a specialization gives it a
/// type. It owns nothing.
struct CallValue {
  enum class Kind : uint8_t {
    /// Stands for any constant, if that leaves no doubt.
    Omitted,
    None,
    Integer,
    Float,
    Text,
    Pointer,
    Vector,
    Descriptor,
  };

  /// It refers to the text of `constant`.
  static CallValue get(const Constant::Value &constant);

  Kind kind = Kind::Omitted;
  /// Of the elements; null if the caller does not say.
  const DType *dtype = nullptr;
  /// An integer has all 64 bits here.
  ArgumentValue data = {};
  double real = 0;
  llvm::StringRef text = {};
};

/// The kernels of one name in a bundle, as one function. It must not outlive
/// the bundle.
class Family {
public:
  struct Parameter {
    /// May be empty.
    llvm::StringRef name;
    /// What the members that do not fold it take it as.
    llvm::SmallVector<const Argument *, 1> arguments = {};
    /// What the others have folded it to, without repeats.
    llvm::SmallVector<Constant::Value, 1> values = {};
    bool isGridInput = false;
  };

  struct Member {
    /// A parameter's value that is part of the kernel.
    struct Folded {
      unsigned parameter;
      Constant::Value value;
    };
    /// The parameter that gives an argument or an input of the grid its value.
    struct Source {
      unsigned parameter;
      const DType *dtype;
    };

    /// Whether this is known to take every call that `other` does.
    bool covers(const Member &other) const;

    const Kernel *kernel;
    /// The kernel's position in the bundle.
    unsigned index;
    llvm::SmallVector<Folded, 0> folded = {};
    llvm::SmallVector<Source, 0> sources = {};
    /// The more a member assumes of a call, the better it suits that call.
    unsigned numAssumptions = 0;
  };

  /// A member, and the values of its arguments and then of its grid's inputs.
  struct Choice {
    const Member *member = nullptr;
    llvm::SmallVector<ArgumentValue, 64> values;
  };

  /// Gives a call's value for each parameter, which may depend on the member
  /// that is tried; or else a list of another length.
  using Call = llvm::function_ref<llvm::ArrayRef<CallValue>(const Member &)>;

  Family(const Bundle &bundle, llvm::ArrayRef<unsigned> indices);

  llvm::StringRef getName() const { return members.front().kernel->name; }
  llvm::ArrayRef<Parameter> getParameters() const { return parameters; }
  /// In the bundle's order.
  llvm::ArrayRef<Member> getMembers() const { return members; }

  /// Whether it is one kernel, called with a grid and the IR's arguments.
  bool isPlain() const;
  /// Whether every member knows its grid.
  bool hasGrid() const;
  /// Whether nothing else tells some members apart, so that the last parameter
  /// is a number that does.
  bool isNumbered() const { return numbered; }

  /// Finds the one of `candidates` that best suits a call. The error says what
  /// each of them needs. It allocates nothing if it succeeds.
  llvm::Error choose(llvm::ArrayRef<const Member *> candidates, Call call,
                     Choice &choice) const;

private:
  void findParameters();
  void numberRivals();

  std::vector<Parameter> parameters;
  std::vector<Member> members;
  bool numbered = false;
};

/// In the order of their first members.
std::vector<Family> getFamilies(const Bundle &bundle);

/// The family called `name`, or the only one if `name` is empty.
llvm::Expected<const Family &> lookupFamily(llvm::ArrayRef<Family> families,
                                            llvm::StringRef name);

} // namespace kiln

#endif // KILN_BUNDLE_FAMILY_H
