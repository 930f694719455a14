#include "ampt/process.h"

static void no_scratch_path_begins_another(void)
{
    g_autofree char *first = ampt_process_scratch_path("copy");
    for (guint i = 0; i < 1000; i++) {
        g_autofree char *later = ampt_process_scratch_path("copy");
        g_assert_false(g_str_has_prefix(later, first));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(ampt_process_start(NULL));
    g_free(ampt_process_scratch_path("zero"));
    g_test_add_func("/process/no scratch path begins another", no_scratch_path_begins_another);
    const int status = g_test_run();
    ampt_process_stop();
    return status;
}
