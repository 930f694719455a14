#include "ampt/files.h"
#include "ampt/process.h"
#include "evaluate/outputs.h"

enum { COUNT = 200000 };

static void text_gives_the_same_bits_as_strtod(void)
{
    static const char *const formats[] = {"%f",    "%.0f", "%.0f.", "%.9f", "%.12f",
                                          "%.17f", "%g",   "%.16e", "%+.3f"};
    static const char *const separators[] = {" ", ", ", "\n", "\r\n", ";", " L2="};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("");
    g_autofree double *expected = g_new(double, COUNT), *found = g_new(double, COUNT);
    for (guint i = 0; i < COUNT; i++) {
        double value = g_rand_double_range(random, -1, 1);
        for (int digits = g_rand_int_range(random, 0, 18); digits > 0; digits--) value *= 10;
        g_string_append(text, separators[g_rand_int_range(random, 0, G_N_ELEMENTS(separators))]);
        const gsize start = text->len;
        g_string_append_printf(text, formats[i % G_N_ELEMENTS(formats)], value);
        expected[i] = g_ascii_strtod(text->str + start, NULL);
    }
    g_autofree char *path = ampt_process_scratch_path("text");
    g_assert_true(g_file_set_contents(path, text->str, (gssize)text->len, NULL));
    g_autoptr(AmptValues) values = ampt_values_open(&(AmptOutput){.format = AMPT_TEXT}, WORDS(path), NULL);
    g_assert_cmpuint(values->count, ==, COUNT);
    g_assert_true(ampt_values_read(values, 0, COUNT, found, NULL));
    g_assert_cmpmem(found, COUNT * sizeof *found, expected, COUNT * sizeof *expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(ampt_process_start(NULL));
    g_test_add_func("/outputs/text gives the same bits as strtod", text_gives_the_same_bits_as_strtod);
    const int status = g_test_run();
    ampt_process_stop();
    return status;
}
