// Each dot's operands fit alone, but all four are loaded first, and together take 128 KiB.

// RUN: kiln compile %s --target sm_86 --plain-abi --emit ptx --remarks -o /dev/null 2>&1 | FileCheck %s
// CHECK: plan: {{.*}}shared_bytes =
// CHECK-NOT: plan:

// RUN: kiln compile %s --target sm_90a --plain-abi --emit gpu --remarks -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ROOMY --implicit-check-not=shared_bytes
// ROOMY: plan: warps

!left = tensor<16x1024xf16>
!right = tensor<1024x16xf16>
!sums = tensor<16x16xf32>

tt.func @two_dots(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32>) {
  %zeros = arith.constant dense<0.0> : !sums
  %size = arith.constant dense<16384> : tensor<16384xi32>
  %i = tt.make_range {start = 0 : i32, end = 16384 : i32} : tensor<16384xi32>
  %xs = tt.splat %x : !tt.ptr<f16> -> tensor<16384x!tt.ptr<f16>>
  %p0 = tt.addptr %xs, %i : tensor<16384x!tt.ptr<f16>>, tensor<16384xi32>
  %p1 = tt.addptr %p0, %size : tensor<16384x!tt.ptr<f16>>, tensor<16384xi32>
  %p2 = tt.addptr %p1, %size : tensor<16384x!tt.ptr<f16>>, tensor<16384xi32>
  %p3 = tt.addptr %p2, %size : tensor<16384x!tt.ptr<f16>>, tensor<16384xi32>
  %v0 = tt.load %p0 : tensor<16384x!tt.ptr<f16>>
  %v1 = tt.load %p1 : tensor<16384x!tt.ptr<f16>>
  %v2 = tt.load %p2 : tensor<16384x!tt.ptr<f16>>
  %v3 = tt.load %p3 : tensor<16384x!tt.ptr<f16>>
  %a0 = tt.reshape %v0 : tensor<16384xf16> -> !left
  %b0 = tt.reshape %v1 : tensor<16384xf16> -> !right
  %a1 = tt.reshape %v2 : tensor<16384xf16> -> !left
  %b1 = tt.reshape %v3 : tensor<16384xf16> -> !right
  %first = tt.dot %a0, %b0, %zeros : !left * !right -> !sums
  %second = tt.dot %a1, %b1, %first : !left * !right -> !sums
  %j = tt.make_range {start = 0 : i32, end = 256 : i32} : tensor<256xi32>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %q = tt.addptr %ys, %j : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %flat = tt.reshape %second : !sums -> tensor<256xf32>
  tt.store %q, %flat : tensor<256x!tt.ptr<f32>>
  tt.return
}
