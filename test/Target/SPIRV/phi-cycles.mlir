// REQUIRES: ocloc
// RUN: kiln compile %s --target pvc --emit zebin -o %t

// Only some iterations advance the offset of these loads, as in a loop that prefetches.
gpu.module @kernels {
  gpu.func @k(%from: !llvm.ptr<1>, %to: !llvm.ptr<1>, %last: i32, %step: i64) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %count = arith.constant 1000 : i32
    %none = arith.constant 0 : i64
    %loads = arith.cmpi sgt, %last, %zero : i32
    %first = scf.if %loads -> i64 {
      %byte = simt.load %from : !llvm.ptr<1> -> i8
      simt.store %to, %byte : !llvm.ptr<1>, i8
      scf.yield %step : i64
    } else {
      scf.yield %none : i64
    }
    %end = scf.for %i = %zero to %count step %one iter_args(%offset = %first) -> i64 : i32 {
      %more = arith.cmpi slt, %i, %last : i32
      %next = scf.if %more -> i64 {
        %source = llvm.getelementptr %from[%offset] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
        %byte = simt.load %source : !llvm.ptr<1> -> i8
        simt.store %to, %byte : !llvm.ptr<1>, i8
        %advanced = arith.addi %offset, %step : i64
        scf.yield %advanced : i64
      } else {
        scf.yield %offset : i64
      }
      gpu.barrier
      scf.yield %next : i64
    }
    gpu.return
  }
}
