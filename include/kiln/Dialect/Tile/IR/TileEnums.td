//===- TileEnums.td - The tile dialect's enums -------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/IR/EnumAttr.td"

def Tile_Transfer : I32Enum<"Transfer", "how a tile travels", [
    I32EnumCase<"Registers", 0, "registers">, I32EnumCase<"Async", 1, "async">,
    I32EnumCase<"TMA", 2, "tma">, I32EnumCase<"Blocks", 3, "blocks">,
    I32EnumCase<"Producer", 4, "producer">]> {
  let cppNamespace = "::kiln::tile";
}

def Tile_MmaFamily : I32Enum<"MmaFamily", "a family of matrix instructions", [
    I32EnumCase<"Sync", 0, "sync">, I32EnumCase<"Wgmma", 1, "wgmma">,
    I32EnumCase<"Tcgen05", 2, "tcgen05">]> {
  let cppNamespace = "::kiln::tile";
}
