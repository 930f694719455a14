/* Reads what cuobjdump and Nsight Compute write. */
#include "evaluate/profile.h"

#include <math.h>

static void test_a_listing_gives_each_kernels_instructions(void)
{
    g_autoptr(GHashTable) codes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ampt_listing_read(" Function _Z4stepPd:\n  REG:18 STACK:40 SHARED:0\n Function other:\n  REG:8 STACK:0\n"
                      "\t\tFunction : other\n"
                      "   /*0000*/       FFMA R1, R2, R3, R4 ;   /* 0x00000a00ff017b82 */\n"
                      "\t\tFunction : _Z4stepPd\n"
                      "   /*0000*/       F2F.F32.F64 R1, R2 ;    /* 0x00000a00ff017b82 */\n"
                      "                                          /* 0x000fe20000000800 */\n"
                      "   /*0010*/  @!P1 LDG.E.64 R2, desc[UR4][R2.64] ;\n"
                      "   /*0020*/       DFMA R2, R2, R4, R6 ;\n"
                      "   /*0030*/   @P0 BRA 0x10 ;\n"
                      "   /*0040*/       STG.E desc[UR4][R4.64], R1 ;\n"
                      "   /*0050*/       BRA 0x50;\n",
                      codes);
    const AmptCode *step = g_hash_table_lookup(codes, "_Z4stepPd"),
                   *other = g_hash_table_lookup(codes, "other");
    g_assert_cmpuint(step->stack_bytes, ==, 40);
    g_assert_cmpuint(step->doubles, ==, 1);
    g_assert_cmpuint(step->conversions, ==, 1);
    g_assert_cmpfloat(step->bytes, ==, 8 * 8 + 4);
    g_assert_cmpuint(other->doubles + other->conversions + other->stack_bytes, ==, 0);
}

#define ROW(kernel, metric, value)                                                                           \
    "\"0\",\"7\",\"app\",\"" kernel "\",\"(256, 1, 1)\",\"" metric "\",\"%\",\"" value "\"\n"

static void test_counters_are_taken_by_kernel_and_metric(void)
{
    static const char log[] = "==PROF== Connected\n" ROW("_Z1av", "lts__t_sector_hit_rate.pct", "25.5")
        ROW("_Z1bv", "lts__t_sector_hit_rate.pct", "75") ROW("_Z1bv", "sm__cycles_active.avg", "1,500.00")
            ROW("_Z1bv", "sm__cycles_active.max", "2,000")
                ROW("_Z1bv", "l1tex__t_sector_hit_rate.pct", "n/a");
    AmptProfile profile;
    ampt_counters_read(log, "_Z1bv", &profile);
    g_assert_cmpfloat(profile.l2_hits, ==, 0.75);
    g_assert_cmpfloat(profile.imbalance, ==, 0.25);
    g_assert_true(isnan(profile.l1_hits) && isnan(profile.divergence));
    g_autofree char *refusal =
        ampt_counters_obstacle("==ERROR== ERR_NVGPUCTRPERM - The user does not have permission\n");
    g_assert_cmpstr(refusal, ==, "this user may not read the GPU's counters");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/profiles/listing", test_a_listing_gives_each_kernels_instructions);
    g_test_add_func("/profiles/counters", test_counters_are_taken_by_kernel_and_metric);
    return g_test_run();
}
