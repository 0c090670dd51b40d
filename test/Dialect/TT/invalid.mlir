// RUN: kiln-opt %s --split-input-file --verify-diagnostics

tt.func @splat_odd_size(%x: f32) {
  // expected-error @+1 {{must be power-of-two tile}}
  %0 = tt.splat %x : f32 -> tensor<3xf32>
  tt.return
}

// -----

tt.func @splat_rank_zero(%x: f32) {
  // expected-error @+1 {{must be power-of-two tile}}
  %0 = tt.splat %x : f32 -> tensor<f32>
  tt.return
}

// -----

tt.func @splat_uncountable(%x: f32) {
  // expected-error @+1 {{must be power-of-two tile}}
  %0 = tt.splat %x : f32 -> tensor<65536x65536xf32>
  tt.return
}

// -----

tt.func @splat_element(%x: f32) {
  // expected-error @+1 {{requires the same element type}}
  %0 = tt.splat %x : f32 -> tensor<4xi32>
  tt.return
}

// -----

tt.func @bitcast_width(%x: f32) {
  // expected-error @+1 {{cannot reinterpret 'f32' as 'i16'}}
  %0 = tt.bitcast %x : f32 -> i16
  tt.return
}

// -----

tt.func @bitcast_space(%p: !tt.ptr<f32>) {
  // expected-error @+1 {{cannot reinterpret}}
  %0 = tt.bitcast %p : !tt.ptr<f32> -> !tt.ptr<f32, 3>
  tt.return
}

// -----

tt.func @addptr_shape(%p: tensor<4x!tt.ptr<f32>>, %i: i32) {
  // expected-error @+1 {{requires the same shape}}
  %0 = tt.addptr %p, %i : tensor<4x!tt.ptr<f32>>, i32
  tt.return
}

// -----

tt.func @extern_shape(%t: tensor<4xf32>, %x: f32) {
  // expected-error @+1 {{needs one shape for all operands and results}}
  %0 = tt.extern_elementwise %t, %x {libname = "", libpath = "", pure = true, symbol = "__nv_powf"}
      : (tensor<4xf32>, f32) -> tensor<4xf32>
  tt.return
}

// -----

tt.func @extern_pointer(%x: f32, %p: !tt.ptr<i32>) {
  // expected-error @+1 {{takes and gives only numbers}}
  %0 = tt.extern_elementwise %x, %p {libname = "", libpath = "", pure = false, symbol = "__nv_frexpf"}
      : (f32, !tt.ptr<i32>) -> f32
  tt.return
}

// -----

tt.func @range_length() {
  // expected-error @+1 {{result must have shape [3], not [4]}}
  %0 = tt.make_range {start = 1 : i32, end = 4 : i32} : tensor<4xi32>
  tt.return
}

// -----

tt.func @unsplat_size(%t: tensor<2xf32>) {
  // expected-error @+1 {{needs a tile of one element}}
  %0 = tt.unsplat %t : tensor<2xf32>
  tt.return
}

// -----

tt.func @expand_axis(%t: tensor<4xf32>) {
  // expected-error @+1 {{has axis 2 in a tile of rank 2}}
  %0 = tt.expand_dims %t {axis = 2 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  tt.return
}

// -----

tt.func @expand_shape(%t: tensor<4xf32>) {
  // expected-error @+1 {{result must have shape [1, 4]}}
  %0 = tt.expand_dims %t {axis = 0 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  tt.return
}

// -----

tt.func @broadcast_size(%t: tensor<2xf32>) {
  // expected-error @+1 {{may change only dimensions of size one}}
  %0 = tt.broadcast %t : tensor<2xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @reshape_count(%t: tensor<2xf32>) {
  // expected-error @+1 {{must keep the number of elements}}
  %0 = tt.reshape %t : tensor<2xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @trans_order(%t: tensor<2x2xf32>) {
  // expected-error @+1 {{order must name each dimension once}}
  %0 = tt.trans %t {order = array<i32: 1, 1>} : tensor<2x2xf32> -> tensor<2x2xf32>
  tt.return
}

// -----

tt.func @trans_shape(%t: tensor<2x4xf32>) {
  // expected-error @+1 {{result must have shape [4, 2]}}
  %0 = tt.trans %t {order = array<i32: 1, 0>} : tensor<2x4xf32> -> tensor<2x4xf32>
  tt.return
}

// -----

tt.func @cat_shape(%t: tensor<4xf32>) {
  // expected-error @+1 {{result must have shape [8]}}
  %0 = tt.cat %t, %t : tensor<4xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @join_shape(%t: tensor<4xf32>) {
  // expected-error @+1 {{result must have shape [4, 2]}}
  %0 = tt.join %t, %t : tensor<4xf32> -> tensor<2x4xf32>
  tt.return
}

// -----

tt.func @split_size(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{needs a last dimension of size two}}
  %0, %1 = tt.split %t : tensor<4x4xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @split_shape(%t: tensor<4x2xf32>) {
  // expected-error @+1 {{result must have shape [4]}}
  %0, %1 = tt.split %t : tensor<4x2xf32> -> tensor<2xf32>
  tt.return
}

// -----

tt.func @reduce_axis(%t: tensor<4xf32>) {
  // expected-error @+1 {{has axis 1 in a tile of rank 1}}
  %0 = "tt.reduce"(%t) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}

// -----

tt.func @reduce_element(%t: tensor<4xf32>) {
  // expected-error @+1 {{needs one result for each source}}
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> i32
  tt.return
}

// -----

tt.func @reduce_arguments(%t: tensor<4xf32>) {
  // expected-error @+1 {{region must take ('f32', 'f32')}}
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}

// -----

tt.func @scan_shape(%t: tensor<4xf32>) {
  // expected-error @+1 {{result must have shape [4]}}
  %0 = "tt.scan"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.scan.return %a : f32
  }) : (tensor<4xf32>) -> tensor<2xf32>
  tt.return
}

// -----

tt.func @scan_return(%t: tensor<4xf32>) {
  // expected-error @+1 {{region must end in tt.scan.return of ('f32')}}
  %0 = "tt.scan"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.scan.return %a, %b : f32, f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}

// -----

tt.func @map_pack(%t: tensor<1xf32>) {
  // expected-error @+1 {{pack must divide the number of elements}}
  %0 = "tt.map_elementwise"(%t) <{pack = 2 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.map_elementwise.return %a, %b : f32, f32
  }) : (tensor<1xf32>) -> tensor<1xf32>
  tt.return
}

// -----

tt.func @map_nothing() {
  // expected-error @+1 {{needs a source}}
  "tt.map_elementwise"() <{pack = 1 : i32}> ({
    tt.map_elementwise.return
  }) : () -> ()
  tt.return
}

// -----

tt.func @dot_rank(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{needs operands of one rank, two or more}}
  %0 = tt.dot %a, %b, %c : tensor<4xf32> * tensor<4xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @dot_kind(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>, %c: tensor<4x4xf32>) {
  // expected-error @+1 {{cannot mix integers and floats}}
  %0 = tt.dot %a, %b, %c : tensor<4x4xi8> * tensor<4x4xi8> -> tensor<4x4xf32>
  tt.return
}

// -----

tt.func @dot_width(%a: tensor<4x4xf16>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) {
  // expected-error @+1 {{needs operands of one width}}
  %0 = tt.dot %a, %b, %c : tensor<4x4xf16> * tensor<4x4xf32> -> tensor<4x4xf32>
  tt.return
}

// -----

tt.func @dot_depth(%a: tensor<4x8xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) {
  // expected-error @+1 {{cannot multiply [4, 8] by [4, 4]}}
  %0 = tt.dot %a, %b, %c : tensor<4x8xf32> * tensor<4x4xf32> -> tensor<4x4xf32>
  tt.return
}

// -----

tt.func @dot_shape(%a: tensor<4x4xf32>, %b: tensor<4x8xf32>, %c: tensor<4x4xf32>) {
  // expected-error @+1 {{result must have shape [4, 8]}}
  %0 = tt.dot %a, %b, %c : tensor<4x4xf32> * tensor<4x8xf32> -> tensor<4x4xf32>
  tt.return
}

// -----

tt.func @scaled_format(%a: tensor<8x64xf16>, %s: tensor<8x2xi8>, %b: tensor<64x8xbf16>, %c: tensor<8x8xf32>) {
  // expected-error @+1 {{cannot read e4m3 from 'f16'}}
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e4m3 rhs = bf16
      : tensor<8x64xf16>, tensor<8x2xi8> * tensor<64x8xbf16> -> tensor<8x8xf32>
  tt.return
}

// -----

tt.func @scaled_packing(%a: tensor<8x64xi8>, %s: tensor<8x2xi8>, %b: tensor<64x8xbf16>, %c: tensor<8x8xf32>) {
  // expected-error @+1 {{cannot multiply [8, 128] by [64, 8]}}
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = bf16
      : tensor<8x64xi8>, tensor<8x2xi8> * tensor<64x8xbf16> -> tensor<8x8xf32>
  tt.return
}

// -----

tt.func @scale_width(%a: tensor<8x32xi8>, %s: tensor<8x2xf32>, %b: tensor<64x8xbf16>, %c: tensor<8x8xf32>) {
  // expected-error @+1 {{needs scales of 8 bits}}
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = bf16
      : tensor<8x32xi8>, tensor<8x2xf32> * tensor<64x8xbf16> -> tensor<8x8xf32>
  tt.return
}

// -----

tt.func @scale_shape(%a: tensor<8x32xi8>, %s: tensor<4x2xi8>, %b: tensor<64x8xbf16>, %c: tensor<8x8xf32>) {
  // expected-error @+1 {{scales must have shape [8, 2]}}
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = bf16
      : tensor<8x32xi8>, tensor<4x2xi8> * tensor<64x8xbf16> -> tensor<8x8xf32>
  tt.return
}

// -----

tt.func @histogram_rank(%t: tensor<4x4xi32>) {
  // expected-error @+1 {{needs a source and a result of rank one}}
  %0 = tt.histogram %t : tensor<4x4xi32> -> tensor<4xi32>
  tt.return
}

// -----

tt.func @gather_indices(%t: tensor<4x8xf32>, %i: tensor<2x4xi32>) {
  // expected-error @+1 {{indices must have shape [2, 8]}}
  %0 = tt.gather %t[%i] {axis = 0 : i32} : (tensor<4x8xf32>, tensor<2x4xi32>) -> tensor<2x4xf32>
  tt.return
}

// -----

tt.func @gather_element(%t: tensor<4x8xf32>, %i: tensor<2x8xi32>) {
  // expected-error @+1 {{must keep the element type}}
  %0 = tt.gather %t[%i] {axis = 0 : i32} : (tensor<4x8xf32>, tensor<2x8xi32>) -> tensor<2x8xi32>
  tt.return
}

// -----

tt.func @gather_shape(%t: tensor<4x8xf32>, %i: tensor<2x8xi32>) {
  // expected-error @+1 {{result must have shape [2, 8]}}
  %0 = tt.gather %t[%i] {axis = 0 : i32} : (tensor<4x8xf32>, tensor<2x8xi32>) -> tensor<4x8xf32>
  tt.return
}

// -----

tt.func @plain_boundary(%p: !tt.ptr<f32>) {
  // expected-error @+1 {{takes boundaryCheck only with a block pointer}}
  %0 = tt.load %p {boundaryCheck = array<i32: 0>} : !tt.ptr<f32>
  tt.return
}

// -----

tt.func @plain_padding(%p: !tt.ptr<f32>) {
  // expected-error @+1 {{takes padding only with a block pointer}}
  %0 = tt.load %p {padding = 1 : i32} : !tt.ptr<f32>
  tt.return
}

// -----

tt.func @other_alone(%p: !tt.ptr<f32>, %x: f32) {
  // expected-error @+1 {{takes other only with a mask}}
  %0 = "tt.load"(%p, %x) <{operandSegmentSizes = array<i32: 1, 0, 1>}> : (!tt.ptr<f32>, f32) -> f32
  tt.return
}

// -----

tt.func @block_mask(%p: !tt.ptr<tensor<4x8xf32>>, %m: i1) {
  // expected-error @+1 {{takes no mask with a block pointer}}
  %0 = tt.load %p, %m : !tt.ptr<tensor<4x8xf32>>
  tt.return
}

// -----

tt.func @block_boundary(%p: !tt.ptr<tensor<4x8xf32>>, %t: tensor<4x8xf32>) {
  // expected-error @+1 {{checks dimension 2 of a block of rank 2}}
  tt.store %p, %t {boundaryCheck = array<i32: 2>} : !tt.ptr<tensor<4x8xf32>>
  tt.return
}

// -----

tt.func @integer_nan(%p: !tt.ptr<tensor<4xi32>>) {
  // expected-error @+1 {{can pad only floats with NaN}}
  %0 = tt.load %p {padding = 2 : i32} : !tt.ptr<tensor<4xi32>>
  tt.return
}

// -----

tt.func @atomic_sum_of_bytes(%p: !tt.ptr<f8E5M2>, %x: f8E5M2) {
  // expected-error @+1 {{cannot apply 'fadd' to 'f8E5M2'}}
  %0 = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!tt.ptr<f8E5M2>, f8E5M2) -> f8E5M2
  tt.return
}

// -----

tt.func @atomic_sum_of_bits(%p: !tt.ptr<i1>, %x: i1) {
  // expected-error @+1 {{cannot apply 'add' to 'i1'}}
  %0 = tt.atomic_rmw add, relaxed, gpu, %p, %x : (!tt.ptr<i1>, i1) -> i1
  tt.return
}

// -----

tt.func @atomic_kind(%p: !tt.ptr<f32>, %x: f32) {
  // expected-error @+1 {{cannot apply 'max' to 'f32'}}
  %0 = tt.atomic_rmw max, relaxed, gpu, %p, %x : (!tt.ptr<f32>, f32) -> f32
  tt.return
}

// -----

tt.func @atomic_type(%p: !tt.ptr<f32>, %x: i32) {
  // expected-error @+1 {{updates 'f32' with 'i32'}}
  %0 = tt.atomic_cas relaxed, gpu, %p, %x, %x : (!tt.ptr<f32>, i32, i32) -> i32
  tt.return
}

// -----

tt.func @block_pointer_strides(%p: !tt.ptr<f32>, %n: i64, %i: i32) {
  // expected-error @+1 {{has 2 strides for a block of rank 1}}
  %0 = tt.make_tensor_ptr %p, [%n], [%n, %n], [%i] {order = array<i32: 0>} : <tensor<4xf32>>
  tt.return
}

// -----

tt.func @advance_offsets(%p: !tt.ptr<tensor<4x8xf32>>, %i: i32) {
  // expected-error @+1 {{has 1 offsets for a block of rank 2}}
  %0 = tt.advance %p, [%i] : <tensor<4x8xf32>>
  tt.return
}

// -----

tt.func @descriptor_base(%p: !tt.ptr<f32>, %n: i32, %s: i64) {
  // expected-error @+1 {{needs a base of type '!tt.ptr<f16>'}}
  %0 = tt.make_tensor_descriptor %p, [%n], [%s] : <f32>, <tensor<4xf16>>
  tt.return
}

// -----

tt.func @descriptor_block(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32) {
  // expected-error @+1 {{accesses a block of}}
  %0 = tt.descriptor_load %d[%i, %i] : !tt.tensordesc<tensor<4x8xf32>> -> tensor<4x4xf32>
  tt.return
}

// -----

tt.func @descriptor_indices(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32, %t: tensor<4x8xf32>) {
  // expected-error @+1 {{has 1 indices for a block of rank 2}}
  tt.descriptor_store %d[%i], %t : !tt.tensordesc<tensor<4x8xf32>>, tensor<4x8xf32>
  tt.return
}

// -----

tt.func @descriptor_kind(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32, %t: tensor<4x8xf32>) {
  // expected-error @+1 {{cannot apply 'xor' to 'f32'}}
  tt.descriptor_reduce xor, %d[%i, %i], %t : !tt.tensordesc<tensor<4x8xf32>>, tensor<4x8xf32>
  tt.return
}

// -----

tt.func @rows_block(%d: !tt.tensordesc<tensor<4x8xf32>>, %r: tensor<4xi32>, %i: i32) {
  // expected-error @+1 {{needs a block of one row}}
  %0 = tt.descriptor_gather %d[%r, %i] : (!tt.tensordesc<tensor<4x8xf32>>, tensor<4xi32>, i32) -> tensor<4x8xf32>
  tt.return
}

// -----

tt.func @rows_shape(%d: !tt.tensordesc<tensor<1x8xf32>>, %r: tensor<4xi32>, %i: i32) {
  // expected-error @+1 {{accesses rows of}}
  %0 = tt.descriptor_gather %d[%r, %i] : (!tt.tensordesc<tensor<1x8xf32>>, tensor<4xi32>, i32) -> tensor<2x8xf32>
  tt.return
}

// -----

tt.func @print_signs(%x: i32) {
  // expected-error @+1 {{needs an entry in isSigned for each argument}}
  tt.print "x" {hex = false, isSigned = array<i32>} : %x : i32
  tt.return
}

// -----

tt.func @call_nothing() {
  // expected-error @+1 {{calls @missing, which is not a tt.func}}
  tt.call @missing() : () -> ()
  tt.return
}

// -----

tt.func @call_type(%x: i32) {
  // expected-error @+1 {{but @call_type has type '(i32) -> ()'}}
  tt.call @call_type() : () -> ()
  tt.return
}

// -----

tt.func @return_type() -> i32 {
  // expected-error @+1 {{must return ('i32')}}
  tt.return
}

// -----

// expected-error @+1 {{tt.divisibility of argument 0 must be a positive integer}}
tt.func @hint(%n: i32 {tt.divisibility = 0 : i32}) {
  tt.return
}

// -----

// expected-error @+1 {{cannot point to 'index'}}
tt.func @pointee(%p: !tt.ptr<index>) {
  tt.return
}

// -----

// expected-error @+1 {{address space 2 is neither global (1) nor shared (3)}}
tt.func @space(%p: !tt.ptr<f32, 2>) {
  tt.return
}

// -----

// expected-error @+1 {{a descriptor's block must be a power-of-two tile}}
tt.func @block(%d: !tt.tensordesc<tensor<3xf32>>) {
  tt.return
}

// -----

tt.func @assembly_without_result() {
  // expected-error @+1 {{needs a result}}
  "tt.elementwise_inline_asm"() <{asm_string = "", constraints = "", packed_element = 1 : i32, pure = false}> : () -> ()
  tt.return
}

// -----

tt.func @assembly_with_huge_pack(%x: tensor<8xf16>) {
  // expected-error @+1 {{has too few constraints}}
  %0 = tt.elementwise_inline_asm "" {constraints = "=r,r", packed_element = 1073741824 : i32, pure = true} %x : tensor<8xf16> -> tensor<8xf16>
  tt.return
}

// -----

tt.func @assembly_with_odd_pack(%x: tensor<8xf16>) {
  // expected-error @+1 {{needs a power of two for packed_element}}
  %0 = tt.elementwise_inline_asm "" {constraints = "=r,=r,r,r", packed_element = 3 : i32, pure = true} %x : tensor<8xf16> -> tensor<8xf16>
  tt.return
}
