//===- Passes.td - Passes on the visa dialect --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_VISA_TRANSFORMS_PASSES_TD
#define KILN_DIALECT_VISA_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def EraseDeadCodePass : Pass<"visa-erase-dead-code", "::kiln::visa::KernelOp"> {
  let summary = "Erase what computes only variables that nothing reads";
  let description = [{
    The instruction selector relies on this. It selects every instruction, and
    lets a user that can do without one look through it.
  }];
}

def CoalescePass : Pass<"visa-coalesce", "::kiln::visa::KernelOp"> {
  let summary = "Let the two sides of a copy share their bytes";
  let description = [{
    Makes one variable a part of another wherever that removes a `mov`, and no
    write to either would destroy a value that the other still needs. A value is
    then computed right in the variable of its loop, in the data of its store,
    or in its global. Copies in inner loops go first.
  }];
}

#endif // KILN_DIALECT_VISA_TRANSFORMS_PASSES_TD
