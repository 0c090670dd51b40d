// RUN: kiln-opt %s --tt-normalize --split-input-file --verify-diagnostics

tt.func @tile(%t: tensor<4xi32>) {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    // expected-error @+1 {{uses a tile inside a region over scalars}}
    %1 = tt.splat %a : i32 -> tensor<4xi32>
    tt.reduce.return %a : i32
  }) : (tensor<4xi32>) -> i32
  tt.return
}

// -----

tt.func @load(%t: tensor<4xi32>, %p: !tt.ptr<i32>) {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    // expected-error @+1 {{cannot be compiled inside a region over scalars}}
    %1 = tt.load %p : !tt.ptr<i32>
    tt.reduce.return %a : i32
  }) : (tensor<4xi32>) -> i32
  tt.return
}

// -----

tt.func @atomic(%t: tensor<4xi32>, %p: !tt.ptr<i32>) {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    // expected-error @+1 {{cannot be compiled inside a region over scalars}}
    %1 = tt.atomic_rmw add, relaxed, gpu, %p, %a : (!tt.ptr<i32>, i32) -> i32
    tt.reduce.return %a : i32
  }) : (tensor<4xi32>) -> i32
  tt.return
}

// -----

tt.func @print(%t: tensor<4xi32>) {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    // expected-error @+1 {{cannot be compiled inside a region over scalars}}
    tt.print "a" {hex = false, isSigned = array<i32>}
    tt.reduce.return %a : i32
  }) : (tensor<4xi32>) -> i32
  tt.return
}

// -----

tt.func @barrier(%t: tensor<4xi32>) {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    // expected-error @+1 {{cannot be compiled inside a region over scalars}}
    gpu.barrier
    tt.reduce.return %a : i32
  }) : (tensor<4xi32>) -> i32
  tt.return
}

// -----

tt.func @called(%t: tensor<4xi32>, %p: !tt.ptr<i32>) {
  %0 = "tt.map_elementwise"(%t) <{pack = 1 : i32}> ({
  ^bb0(%a: i32):
    tt.call @keep(%p, %a) : (!tt.ptr<i32>, i32) -> ()
    tt.map_elementwise.return %a : i32
  }) : (tensor<4xi32>) -> tensor<4xi32>
  tt.return
}

tt.func private @keep(%p: !tt.ptr<i32>, %a: i32) {
  // expected-error @+1 {{cannot be compiled inside a region over scalars}}
  tt.store %p, %a : !tt.ptr<i32>
  tt.return
}
