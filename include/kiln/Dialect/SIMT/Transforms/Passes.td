//===- Passes.td - Passes on SIMT IR -----------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_PASSES_TD
#define KILN_DIALECT_SIMT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerVectorsPass : Pass<"simt-lower-vectors", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Lower transfers, contractions and vectors of several dimensions";
  let description = [{
    Applies upstream's lowerings, until only vectors of one dimension are left,
    and no masked access.

    ```mlir
    %v = vector.transfer_read %m[%i, %j], %zero {in_bounds = [true, true]}
        : memref<8x8xf32>, vector<2x4xf32>
    // becomes
    %first = vector.load %m[%i, %j] : memref<8x8xf32>, vector<4xf32>
    %second = vector.load %m[%next, %j] : memref<8x8xf32>, vector<4xf32>
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def LowerSubgroupMMAPass
    : Pass<"simt-lower-subgroup-mma", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Distribute `!gpu.mma_matrix` values over the lanes";
  let description = [{
    A product uses the chip's matrix instruction for its types. If there is
    none, or the matrices are too small for it, each lane computes its own sums
    from shuffled operands.

    ```mlir
    %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x16xf16, "AOp">,
        !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
    // becomes, for sm_80
    %left = simt.mma [16, 8, 16] %a, %b0, %c0 : vector<8xf16>, vector<4xf16>, vector<4xf32>
    %right = simt.mma [16, 8, 16] %a, %b1, %c1 : vector<8xf16>, vector<4xf16>, vector<4xf32>
    ```
  }];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def LowerSubgroupOpsPass
    : Pass<"simt-lower-subgroup-ops", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Lower rotations, broadcasts and cluster ids";
  let description = [{
    `gpu.subgroup_broadcast` is split into words, and cluster ids derive from
    block ids. A rotation becomes shuffles of words.

    ```mlir
    %y, %valid = gpu.rotate %x, 1, 8 : i32
    // becomes, with %source = (%lane & ~7) | ((%lane + 1) & 7)
    %y, %unused = gpu.shuffle idx %x, %source, %c32 {simt.segment = 8 : i32} : i32
    ```
  }];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::vector::VectorDialect"];
}

def LowerMemRefsPass : Pass<"simt-lower-memrefs", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Lower allocations, copies and views";
  let description = [{
    An allocation becomes a `workgroup` buffer or a `memref.alloca` at the
    kernel's start, and a copy becomes loops. Subviews and reshapes become casts.

    ```mlir
    %row = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to ...
    // becomes
    %offset = affine.apply affine_map<()[i] -> (i * 8)>()[%i]
    %row = memref.reinterpret_cast %base to offset: [%offset], sizes: [8], strides: [1] : ...
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}

def LowerAffinePass : Pass<"simt-lower-affine", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Lower the affine and index dialects, and parallel loops";
  let description = [{
    Applies the patterns of `lower-affine`, and folds nothing else. One thread
    runs all iterations of a parallel loop.

    ```mlir
    %i = affine.apply affine_map<(b)[s] -> (b * 4 + s)>(%b)[%s]
    %j = index.maxs %i, %n
    // becomes
    %t = arith.muli %b, %c4 : index
    %i = arith.addi %t, %s : index
    %j = arith.maxsi %i, %n : index
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def ExpandArgumentsPass
    : Pass<"simt-expand-arguments", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Pass a memref's sizes and strides as parameters";
  let description = [{
    The launch plan computes them from a descriptor argument.

    ```mlir
    gpu.func @k(%m: memref<?xf32, strided<[?]>>) kernel
    // becomes
    gpu.func @k(%base: memref<f32>, %size: index {simt.param = "shape(0, 0)"},
                %stride: index {simt.param = "stride(0, 0)"}) kernel {
      %m = memref.reinterpret_cast %base to offset: [0], sizes: [%size], strides: [%stride] : ...
    ```
  }];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect"];
}

def ExpandReductionsPass : Pass<"simt-expand-reductions"> {
  let summary = "Expand block and subgroup reductions to shuffles";
  let description = [{
    Rewrites `gpu.all_reduce` as `gpu.subgroup_reduce` and an exchange through
    shared memory, and `gpu.subgroup_reduce` as `gpu.shuffle`, for the subgroup
    size of the enclosing `simt.chip`. The block may have any size, known or
    not. All threads of a reduction get the same bits.

    A reduction that the chip has an instruction for is left to the back end.
    The scratch memory is an unplaced `simt.shared_alloc`, with one barrier
    between its writes and its reads. Later passes place it, and guard its
    reuse.
  }];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def FuseMultiplyAddPass
    : Pass<"simt-fuse-multiply-add", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Fuse multiplications with additions";
  let description = [{
    An addition with the `contract` flag takes in a product that nothing else
    needs. No later step fuses anything.

    ```mlir
    %p = arith.mulf %x, %s : f32
    %y = arith.addf %p, %b fastmath<contract> : f32
    // becomes
    %y = math.fma %x, %s, %b : f32
    ```

    An addition without the flag may cancel, and what it then leaves of the
    product's rounding error could overflow an exponential. If it is the
    exponent itself and many elements share each addend, it is fused where the
    addend is small. A branch that is seldom taken rounds the other products.

    ```mlir
    %x2, %s2 = scf.if %anyHuge {
      scf.yield %x * select(%huge, %s, 1.0), select(%huge, 1.0, %s)
    } else {
      scf.yield %x, %s
    }
    %y = math.fma %x2, %s2, %minusMax
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def ApproximateMathPass
    : Pass<"simt-approximate-math", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Give f32 math to the special function unit";
  let description = [{
    Rewrites exponentials, roots and, unless the chip's kernels count on its
    rounding, division. No later step approximates anything that the kernel
    wrote.

    ```mlir
    %y = math.exp %x : f32
    // becomes
    %t = arith.mulf %x, %log2e : f32
    %y = simt.approximate exp2 %t : f32
    ```
  }];
  let options = [Option<"ftz", "ftz", "bool", "true",
      "Let exp2 and the roots flush subnormal numbers to zero">];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect"];
}

def LegalizePass : Pass<"simt-legalize", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Reduce SIMT IR to the ops that every back end handles";
  let description = [{
    Refuses types and ops that no back end has, and rewrites the rest:

    - Conversions of 8-bit floats that the chip lacks become integer
      arithmetic. Truncation toward zero becomes truncation to nearest, with a
      correction.
    - Arithmetic on 8-bit floats is done in `f32`, as are division and library
      functions on 16-bit floats.
    - Shuffles carry one `i32`, and bitwise atomics at least that. Other narrow
      atomics become compare-and-swap loops if the chip has none.
    - If the chip lacks `bf16`, only moves and bitcasts of it are left.
    - Lane and subgroup ids derive from thread ids, and ids get their ranges.
    - Outside loops, a long vector's `exp2` keeps subnormal results only in a
      branch that is taken if it has any.
    - Asynchronous copies become loads and stores if the chip has none.

    The result is still SIMT IR.
  }];
  let dependentDialects = [
    "::kiln::simt::SIMTDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def RerollLoopsPass : Pass<"simt-reroll-loops", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn long unrolled code back into loops";
  let description = [{
    A loop that the front end unrolled hundreds of times outgrows the
    instruction cache, and the time of LLVM and of the vendors' assemblers grows
    faster than the code. This pass finds consecutive iterations that differ
    only in the values that they pass on, and in integer constants that grow by
    a fixed step. The constants must come before the iterations, which is where
    `simt-legalize` leaves them.

    ```mlir
    %x1 = arith.muli %x0, %c10 : i32
    %x2 = arith.muli %x1, %c13 : i32
    %x3 = arith.muli %x2, %c16 : i32
    %x4 = arith.muli %x3, %c19 : i32
    // becomes
    %x3 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %x0) -> i32 : i32 {
      %next = arith.muli %x, (%c10 + %i * %c3) : i32
      scf.yield %next : i32
    }
    %x4 = arith.muli %x3, %c19 : i32
    ```

    The new loop is still partly unrolled, so that its loads can overlap.
  }];
  let options = [
    Option<"minBodySize", "min-body-size", "unsigned", "512",
           "The fewest instructions in the body of a new loop">,
    Option<"minTotalSize", "min-total-size", "unsigned", "4096",
           "The fewest instructions that a new loop replaces">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def LowerToBranchesPass : Pass<"simt-lower-to-branches", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn loops and conditionals into branches";
  let description = [{
    Applies the patterns of `convert-scf-to-cf`. Each moves the rest of its
    block, so this pass works from a block's end, which takes linear time.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect"];
}

def ScalarizePass : Pass<"simt-scalarize", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Split each thread's vectors into registers";
  let description = [{
    Unrolls ops on one-dimensional vectors, and vectors that branches pass, to
    scalars. Arithmetic on 16-bit floats and conversions of narrow floats stay
    in pairs, which chips handle in one instruction. Loads and stores keep
    their vectors, whose narrow elements are packed by way of 32-bit words.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::vector::VectorDialect"];
}

def SinkIntoBranchesPass : Pass<"simt-sink-into-branches", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Compute indices in the branches that use them";
  let description = [{
    The elements of a vector that a mask cuts are accessed one by one, in a
    branch that few threads take. Their addresses and masks are copied into each
    such branch, so that the other threads neither compute nor hold them.
  }];
}

def AllocateSharedPass
    : Pass<"simt-allocate-shared", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Place buffers in shared memory, and guard their reuse";
  let description = [{
    Gives each `simt.shared_alloc` an offset. Buffers that are never live
    together may share bytes; a barrier then precedes the later allocation, unless
    one already stands after the earlier buffer's last access.

    A guarded variant that does not fit is erased, and the next takes its launches.
  }];
}

def GuardResidencyPass
    : Pass<"simt-guard-residency", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Guard high-occupancy variants by the grids they keep resident";
  let description = [{
    Completes `tile-plan-residency`, once shared memory has been placed. A
    variant with a `simt.occupancy` gets that many `simt.min_blocks`, or as many
    as its shared memory allows. A variant with a higher occupancy than its
    kernel's last one is guarded by the grids that only it keeps resident, and
    is erased if there are none.

    ```mlir
    gpu.func @k_dense() kernel attributes {simt.occupancy = 8, simt.kernel = "k"}
    gpu.func @k() kernel attributes {simt.occupancy = 4}
    ```

    If shared memory holds seven blocks of the first, its guard becomes
    `programs > units() * 4 && programs <= units() * 7`.
  }];
}

def ConfineBarriersPass
    : Pass<"simt-confine-barriers", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Rewrite `gpu.barrier` as a `simt.barrier` of the consumers";
  let dependentDialects = ["::kiln::simt::SIMTDialect"];
}

#endif // KILN_DIALECT_SIMT_TRANSFORMS_PASSES_TD
