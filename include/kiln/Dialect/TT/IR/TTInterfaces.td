//===- TTInterfaces.td - Interfaces of the tt dialect ------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTINTERFACES_TD
#define KILN_DIALECT_TT_IR_TTINTERFACES_TD

include "mlir/IR/OpBase.td"

def TT_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::kiln::tt";
  let description = [{
    An op that accesses memory through a pointer or a tile of them. Its memory
    effects say which of its pointer operands it reads and writes.
  }];
  let methods = [
    InterfaceMethod<"The pointers. For a copy, those that it reads.",
        "::mlir::Value", "getPointers", (ins), [{}],
        "return $_op->getOperand(0);">,
    InterfaceMethod<"Which elements are accessed, or null if all are.",
        "::mlir::Value", "getAccessMask", (ins), [{}],
        "return $_op.getMask();">,
    InterfaceMethod<"The memory ordering, if the access is atomic.",
        "::std::optional<::kiln::tt::Ordering>", "getAtomicOrdering", (ins),
        [{}], "return ::std::nullopt;">,
    InterfaceMethod<"Whether the program may learn from it what others did.",
        "bool", "isPoll", (ins), [{}], "return false;">
  ];
}

#endif // KILN_DIALECT_TT_IR_TTINTERFACES_TD
