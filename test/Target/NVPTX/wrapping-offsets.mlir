// RUN: kiln compile %s --target sm_80 --emit ptx -o - | FileCheck %s

// The second offset is 255 below the first where its byte wraps, so neither address follows from the other.
// CHECK: ld.global.b16 %{{.*}}, [%rd{{[0-9]+}}];
// CHECK: ld.global.b16 %{{.*}}, [%rd{{[0-9]+}}];
tt.func public @neighbours(%x: !tt.ptr<i16>, %y: !tt.ptr<i16>, %first: i8) {
  %one = arith.constant 1 : i8
  %second = arith.addi %first, %one : i8
  %i = arith.extsi %first : i8 to i64
  %j = arith.extsi %second : i8 to i64
  %p = tt.addptr %x, %i : !tt.ptr<i16>, i64
  %q = tt.addptr %x, %j : !tt.ptr<i16>, i64
  %a = tt.load %p : !tt.ptr<i16>
  %b = tt.load %q : !tt.ptr<i16>
  %sum = arith.addi %a, %b : i16
  tt.store %y, %sum : !tt.ptr<i16>
  tt.return
}
