//===- SIMTMatrixOps.td - Matrix instructions --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of SIMTOps.td. All lanes of a subgroup execute these ops together.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_IR_SIMTMATRIXOPS_TD
#define KILN_DIALECT_SIMT_IR_SIMTMATRIXOPS_TD

def SIMT_Fragment : FixedVectorOfRankAndType<[1], [I8, I32, SIMT_Float8, F16,
                                                   BF16, F32, F64]>;
defvar SIMT_MatrixShape = ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<3>]>;

def SIMT_LoadMatricesOp : SIMT_Op<"load_matrices"> {
  let summary = "Loads one, two or four matrices of eight 16-byte rows";
  let description = [{
    Lane `8i + r` points to row `r` of matrix `i`. Lane `4r + c` gets word `c`
    of that row as its result's word `i`. If `transposed`, it gets the halves
    `r` of rows `2c` and `2c + 1` instead.

    ```mlir
    %b = simt.load_matrices transposed %row : vector<8xbf16>
    ```
  }];
  let arguments = (ins Arg<SIMT_SharedPointer, "", [MemRead]>:$ptr,
                       UnitAttr:$transposed);
  let results = (outs SIMT_Fragment:$result);
  let assemblyFormat =
      "(`transposed` $transposed^)? $ptr attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def SIMT_LoadColumnsOp : SIMT_Op<"load_columns"> {
  let summary = "Gives each lane a column of a matrix in shared memory";
  let description = [{
    Each group of n lanes loads a matrix of n columns, where n is the chip's.
    Its lanes point to consecutive pieces of 8 bytes, row by row, and the rows
    may lie anywhere. Lane `c` of the group gets column `c`: four 16-bit
    elements, or eight bytes.

    ```mlir
    %b = simt.load_columns %piece : vector<4xbf16>
    ```
  }];
  let arguments = (ins Arg<SIMT_SharedPointer, "", [MemRead]>:$ptr);
  let results = (outs SIMT_Fragment:$result);
  let assemblyFormat = "$ptr attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def SIMT_StoreMatricesOp : SIMT_Op<"store_matrices"> {
  let summary = "The converse of `simt.load_matrices`";
  let description = [{
    ```mlir
    simt.store_matrices %row, %acc : vector<8xbf16>
    ```
  }];
  let arguments = (ins Arg<SIMT_SharedPointer, "", [MemWrite]>:$ptr,
                       SIMT_Fragment:$value, UnitAttr:$transposed);
  let assemblyFormat =
      "(`transposed` $transposed^)? $ptr `,` $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def SIMT_MmaOp : SIMT_Op<"mma", [NoMemoryEffect,
                                 AllTypesMatch<["c", "result"]>]> {
  let summary = "One matrix instruction on fragments in registers";
  let description = [{
    Computes `a * b + c` by the chip's instruction of the shape `[m, n, k]`.
    `scales` are none, or those of `a` and of `b`, if the instruction takes any.

    ```mlir
    %d = simt.mma [16, 8, 16] %a, %b, %c
        : vector<8xf16>, vector<4xf16>, vector<4xf32>
    ```
  }];
  let arguments = (ins SIMT_MatrixShape:$shape, SIMT_Fragment:$a,
                       SIMT_Fragment:$b, SIMT_Fragment:$c,
                       Variadic<FixedVectorOfRankAndType<[1], [I8]>>:$scales);
  let results = (outs SIMT_Fragment:$result);
  let assemblyFormat = [{
    $shape $a `,` $b `,` $c attr-dict `:` type($a) `,` type($b) `,` type($c)
    (`scales` $scales^ `:` type($scales))?
  }];
  let hasVerifier = 1;
}

def SIMT_MmaAsyncOp : SIMT_Op<"mma_async", [
    MemoryEffects<[MemRead, MemWrite]>,
    OptionalTypesMatchWith<"`c` has the result's type", "result", "c",
                           "$_self">]> {
  let summary = "Starts a chain of wgmma instructions";
  let description = [{
    Issues one MMA of the shape `[m, n, k]` for each step of `bMatrix`, and
    accumulates into `c`, or from zero. `a` is in shared memory too, or else it
    holds the steps' fragments one after the other.

    Until `simt.await_mma` has seen it finish, the operands must not change, and
    the result can only be the `c` of another such op.

    An op that is `fenced` relies on the fence of the one before it. Only other
    such ops may have touched its registers since then.

    ```mlir
    %d = simt.mma_async [64, 128, 16] (%a, %b as #matrix) plus %c
        : vector<32xf16> -> vector<64xf32>
    ```
  }];
  let arguments = (ins SIMT_MatrixShape:$shape,
                       AnyTypeOf<[SIMT_Fragment, SIMT_SharedPointer]>:$a,
                       OptionalAttr<SIMT_SharedMatrixAttr>:$aMatrix,
                       SIMT_SharedPointer:$b, SIMT_SharedMatrixAttr:$bMatrix,
                       Optional<SIMT_Fragment>:$c, UnitAttr:$fenced);
  let results = (outs SIMT_Fragment:$result);
  let assemblyFormat = [{
    (`fenced` $fenced^)? $shape `(` $a (`as` qualified($aMatrix)^)? `,` $b `as` qualified($bMatrix)
    `)` (`plus` $c^)? attr-dict `:` type($a) `->` type($result)
  }];
  let extraClassDeclaration = [{
    ::mlir::Type getAElement();
  }];
  let hasVerifier = 1;
}

def SIMT_CommitMmaOp : SIMT_Op<"commit_mma",
                               [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Makes a group of the `simt.mma_async` ops since the last one";
  let assemblyFormat = "attr-dict";
}

def SIMT_AwaitMmaOp : SIMT_Op<"await_mma", [
    MemoryEffects<[MemRead, MemWrite]>,
    AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "Waits for all but the last `pending` groups of wgmmas";
  let description = [{
    Yields `accumulator`, which is ready for any use if `pending` is zero.

    ```mlir
    %ready = simt.await_mma 0, %d : vector<64xf32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
                       SIMT_Fragment:$accumulator);
  let results = (outs SIMT_Fragment:$result);
  let assemblyFormat =
      "$pending `,` $accumulator attr-dict `:` type($accumulator)";
}

def SIMT_FenceSharedOp : SIMT_Op<"fence_shared",
                                 [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Makes the thread's shared writes visible to wgmma and TMA";
  let description = [{
    `simt.mma_async` and `simt.store_box` need it. It goes after the writes have
    landed, and before the barrier.
  }];
  let assemblyFormat = "attr-dict";
}

#endif // KILN_DIALECT_SIMT_IR_SIMTMATRIXOPS_TD
