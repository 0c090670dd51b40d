// RUN: kiln-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{not for 'dg2'}}
visa.kernel "k" for "dg2" {
  visa.ret
}

// -----

// expected-error @+1 {{needs a name of ASCII}}
visa.kernel "a\22b" for "pvc" {
  visa.ret
}

// -----

// expected-error @+1 {{needs 1 or 16 lanes}}
visa.kernel "k" for "pvc" attributes {lanes = 8 : i32} {
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{is not part of vISA}}
  %0 = arith.constant 0 : i32
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{has 4100 bytes}}
  %v = visa.decl 1025 x f align GRF
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{must be aligned to 64 bytes}}
  %v = visa.decl 16 x f align hword
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 1 x d align dword
  // expected-error @+1 {{is outside bytes 64 to 8192}}
  visa.input %v at 0 = value 0
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 1 x d align dword
  // expected-error @+1 {{misaligned offset}}
  visa.input %v at 66 = value 0
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 2 x d align dword
  // expected-error @+1 {{straddles two registers}}
  visa.input %v at 124 = value 0
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 2 x d align dword
  visa.input %v at 64 = value 0
  // expected-error @+1 {{overlaps the input at byte 64}}
  visa.input %v at 68 = value 1
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 1 x d align GRF
  %a = visa.alias %v + 0 as 1 x f
  // expected-error @+1 {{cannot fill an alias}}
  visa.input %a at 64 = value 0
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 1 x d align GRF
  %a = visa.alias %v + 0 as 1 x f
  // expected-error @+1 {{alias of an alias}}
  %b = visa.alias %a + 0 as 1 x d
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  // expected-error @+1 {{is not a part of the 64 bytes}}
  %a = visa.alias %v + 4 as 16 x f
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  // expected-error @+1 {{is not aligned to its elements}}
  %a = visa.alias %v + 2 as 1 x f
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{needs 1, 2, 4, 8, 16 or 32 channels}}
  %p = visa.predicate 3
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{or 16 entries}}
  %a = visa.address 32
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  // expected-error @+1 {{starts outside its variable}}
  %r = visa.region %v[16] <0, 1, 0>
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  // expected-error @+1 {{needs powers of two}}
  %r = visa.region %v[0] <3, 1, 0>
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{cannot have type bf}}
  %i = visa.imm 0 as bf
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  // expected-error @+1 {{more bits than its type}}
  %i = visa.imm 65536 as uw
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %s = visa.region %v[1] <1, 1, 0>
  // expected-error @+1 {{reaches element 16 of a variable of 16}}
  visa.alu mov (M1, 16) %r = %s
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %s = visa.region %v[1] <2, 1, 0>
  %t = visa.region %v[2] <2, 1, 0>
  // expected-error @+1 {{spans more than two registers}}
  visa.alu add (M1, 16) %r = %s, %t
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %s = visa.region %v[0] <8, 8, 1>
  // expected-error @+1 {{wider than its channels}}
  visa.alu mov (M1, 4) %r = %s
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %c = visa.count
  // expected-error @+1 {{counts more than 8}}
  visa.alu mov (M1, 16) %r = %c
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %a = visa.address 8
  %i = visa.indirect %a in %v <1, 1, 0>
  // expected-error @+1 {{needs an address for each channel}}
  visa.alu mov (M1, 16) %r = %i
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %i = visa.imm 0 as d
  // expected-error @+1 {{can only be read}}
  visa.alu mov (M1, 1) %i = %i
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <0, 1, 0>
  // expected-error @+1 {{needs a destination of width 1}}
  visa.alu mov (M1, 2) %r = %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{starts at channel 4, which is no multiple of 8}}
  visa.alu mov (M2, 8) %r = %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %p = visa.predicate 16
  // expected-error @+1 {{needs a predicate of 32 channels}}
  visa.alu mov (M5, 16) %r = %r if %p
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{add needs 2 sources}}
  visa.alu add (M1, 16) %r = %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{sel needs a predicate}}
  visa.alu sel (M1, 16) %r = %r, %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %p = visa.predicate 16
  // expected-error @+1 {{min takes no predicate}}
  visa.alu min (M1, 16) %r = %r, %r if %p
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %n = visa.region %v[0] <1, 1, 0> negated
  // expected-error @+1 {{and takes no modifiers}}
  visa.alu and (M1, 16) %r = %r, %n
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs a table of 8 bits}}
  visa.alu bfn (M1, 16) %r = %r, %r, %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x df align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %i = visa.imm 0 as hf
  // expected-error @+1 {{cannot convert hf to df}}
  visa.alu mov (M1, 16) %r = %i
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x f align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %i = visa.imm 0 as d
  // expected-error @+1 {{one of hf, f and df throughout}}
  visa.alu add (M1, 16) %r = %r, %i
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x q align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{xor does not take q}}
  visa.alu xor (M1, 16) %r = %r, %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x b align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %p = visa.predicate 16
  // expected-error @+1 {{does not take b}}
  visa.cmp eq (M1, 16) %p = %r, %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %p = visa.predicate 16
  // expected-error @+1 {{needs 'not' of one predicate}}
  visa.logic add %p = %p, %p
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %p = visa.predicate 16
  %q = visa.predicate 8
  // expected-error @+1 {{predicates of one size}}
  visa.logic not %p = %q
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 16 x d align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %a = visa.address 1
  // expected-error @+1 {{displacement of type uw}}
  visa.addr_add %a = %v[0] + %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs the first channel, or the first 16}}
  visa.load slm (M1, 8) 1 x 4 %r = [%r + 0]
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{elements of 1, 2, 4 or 8 bytes}}
  visa.load slm (M1, 16) 1 x 16 %r = [%r + 0]
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{and at most 1}}
  visa.load slm (M1, 16) 2 x 2 %r = [%r + 0]
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs the data to have 512 bytes}}
  visa.load slm (M1, 16) 4 x 8 %r = [%r + 0]
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %s = visa.region %v[8] <1, 1, 0>
  // expected-error @+1 {{needs the address to be aligned to 64 bytes}}
  visa.store slm (M1, 16) 1 x 4 [%s + 0] = %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %i = visa.imm 0 as d
  // expected-error @+1 {{needs the data to be a plain region}}
  visa.store slm (M1, 16) 1 x 4 [%r + 0] = %i
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs 2 values}}
  visa.atomic icas slm (M1, 16) 1 x 4 [%r + 0], %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 64 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{elements of 4 or 8 bytes}}
  visa.atomic iadd slm (M1, 16) 1 x 2 [%r + 0], %r
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{cannot multiply hf by bf}}
  visa.dpas %r = %r : bf, %r : hf rows 8
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs 1 to 8 rows}}
  visa.dpas %r = %r : s8, %r : s8 rows 9
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs the destination to have one of the types f, bf}}
  visa.dpas %r = %r : bf, %r : bf rows 8
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{has hf8, which pvc lacks}}
  visa.dpas %r = %r : hf8, %r : hf8 rows 8
  visa.ret
}

// -----

visa.kernel "k" for "pvc" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{has block scales, which pvc lacks}}
  visa.dpas %r = %r : bf, %r : bf rows 8 scale_a %r
  visa.ret
}

// -----

visa.kernel "k" for "xe3p" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{cannot scale s8}}
  visa.dpas %r = %r : s8, %r : s8 rows 8 scale_a %r
  visa.ret
}

// -----

visa.kernel "k" for "xe3p" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  // expected-error @+1 {{needs 8 rows to take scales}}
  visa.dpas %r = %r : bf, %r : bf rows 4 scale_a %r
  visa.ret
}

// -----

visa.kernel "k" for "xe3p" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %f = visa.decl 128 x f align GRF
  %d = visa.region %f[0] <1, 1, 0>
  %e = visa.decl 128 x ub align GRF
  %s = visa.region %e[8] <1, 1, 0>
  // expected-error @+1 {{needs B's scale to be aligned to 16 bytes}}
  visa.dpas %d = %r : bf, %r : bf rows 8 scale_b %s
  visa.ret
}

// -----

visa.kernel "k" for "xe3p" {
  %v = visa.decl 128 x ud align GRF
  %r = visa.region %v[0] <1, 1, 0>
  %f = visa.decl 128 x f align GRF
  %d = visa.region %f[0] <1, 1, 0>
  %e = visa.decl 128 x ub align GRF
  %s = visa.region %e[32] <1, 1, 0>
  // expected-error @+1 {{needs A's scale to lie in one register}}
  visa.dpas %d = %r : e2m1, %r : e2m1 rows 8 scale_a %s
  visa.ret
}
