import unittest

from benchmarks.amdgcn import Costs, MatrixLoop, read_costs, read_matrix_loop

ASSEMBLY = """
k:
	global_load_dwordx4 v[0:3], v[4:5], off
.LBB0_1:  ; global_load_dwordx4
	s_cbranch_execz .LBB0_2
	global_load_ushort v0, v[4:5], off
.LBB0_2:
	s_cbranch_scc1 .LBB0_1
.LBB0_3:
	buffer_load_dwordx2 v[0:1], v4, s[0:3], 0 offen
	global_load_sbyte v0, v[4:5], off
	s_cbranch_scc1 .LBB0_5
	s_branch .LBB0_3
.LBB0_4:
	global_store_short_d16_hi v[4:5], v0, off
	s_endpgm
.LBB0_5:
	global_load_dwordx4 v[0:3], v[4:5], off
	s_branch .LBB0_4
	.amdhsa_kernel k
    .name:           k_1
    .vgpr_count:     99
    .vgpr_spill_count: 0
    .name:           k
    .vgpr_count:     6
    .vgpr_spill_count: 3
"""

NEST = """
k:
.LBB0_1:
	v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
.LBB0_2:
	.loc 1 2 3
	global_load_lds_dwordx4 v[0:1], off
	s_cbranch_scc0 .LBB0_3
	v_mov_b32_e32 v0, 0
	s_branch .LBB0_4
.LBB0_3:
	s_nop 0
	s_nop 0
	ds_read2st64_b32 v[0:1], v2 offset1:4
.LBB0_4:
	v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
	s_cbranch_scc1 .LBB0_2
	s_cbranch_scc0 .LBB0_1
	s_endpgm
	.amdhsa_kernel k
"""


class AmdgcnTest(unittest.TestCase):
    def test_a_wide_access_outside_the_loops_hides_no_narrow_one_inside(self) -> None:
        self.assertEqual(read_costs(ASSEMBLY, "k"), Costs(6, 3, [2, 8], [2]))

    def test_the_matrix_loop_is_the_longest_way_round_an_innermost_one(self) -> None:
        self.assertEqual(read_matrix_loop(NEST, "k"), MatrixLoop(7, 1, 4096, 16, 8))
        self.assertIsNone(read_matrix_loop(ASSEMBLY, "k"))

    def test_a_missing_kernel_is_an_error(self) -> None:
        self.assertRaises(ValueError, read_costs, ASSEMBLY, "other")
