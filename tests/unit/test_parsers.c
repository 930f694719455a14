/* Seeded damage to the input of each parser. The sanitizers see any read beyond a buffer, since each has its
 * own. */
#include "ampt/files.h"
#include "ampt/history.h"
#include "ampt/process.h"
#include "ampt/project.h"
#include "evaluate/numbers.h"

#include <math.h>

enum { ROUNDS = 3000 };

/* Overwrites, inserts, removes and cuts off, with bytes that mostly come from the text itself. */
static GBytes *damage(GRand *random, const void *data, gsize size)
{
    g_autoptr(GString) text = g_string_new_len(data, (gssize)size);
    for (int left = g_rand_int_range(random, 1, 6); left > 0 && text->len > 1; left--) {
        const int at = g_rand_int_range(random, 0, (int)text->len), kind = g_rand_int_range(random, 0, 16);
        const char byte =
            kind % 4 ? text->str[g_rand_int_range(random, 0, (int)text->len)] : (char)g_rand_int(random);
        if (kind < 6)
            text->str[at] = byte;
        else if (kind < 11)
            g_string_insert_c(text, at, byte);
        else
            g_string_erase(text, at, kind < 15 ? 1 : -1);
    }
    return g_bytes_new(text->str, text->len);
}

static void check_number(gpointer count, double number, const char *word, gsize length)
{
    g_autofree char *copy = g_strdelimit(g_strndup(word, length), "dD", 'e');
    char *end;
    const double expected = g_ascii_strtod(copy, &end);
    /* Fortran leaves the letter out of a long exponent, where strtod stops. */
    if (!*end) g_assert_true(number == expected || (isnan(number) && isnan(expected)));
    g_assert_cmpuint(ampt_printing_of(word, length).digits, <=, length);
    ++*(guint *)count;
}

static void test_text_gives_the_numbers_that_it_shows(void)
{
    static const char text[] =
        "step,\"a, b\";L2\r\n1,-2.5e-3;1.0D+05 nan\n+.5 -inf 12345678901234567890.25 7.e1\n";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) columns =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint)), (guint[]){2, 4}, 2);
    guint all = 0, selected = 0;
    for (guint round = 0; round < 10 * ROUNDS; round++) {
        g_autoptr(GBytes) bytes = damage(random, text, strlen(text));
        const gsize size = g_bytes_get_size(bytes);
        const char *data = size ? g_bytes_get_data(bytes, NULL) : "";
        ampt_scan_numbers(data, size, check_number, &all);
        ampt_scan_columns(data, size, columns, check_number, &selected);
    }
    g_assert_cmpuint(selected, >, ROUNDS);
    g_assert_cmpuint(all, >, selected);
}

static void test_a_damaged_record_reads_as_some_record(void)
{
    const AmptSchema *schema = &ampt_tables[AMPT_EVALUATION_TABLE];
    g_autoptr(AmptEvaluation) evaluation =
        ampt_record_copy(schema, &(AmptEvaluation){.message = "it crashed"});
    for (guint i = 0; i < 4; i++) g_ptr_array_add(evaluation->runs, ampt_record_new(&ampt_run_schema));
    g_autoptr(GBytes) packed = ampt_record_pack(schema, evaluation);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(GBytes) bytes = damage(random, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
        g_autoptr(AmptEvaluation) read = ampt_record_unpack(schema, bytes),
                                  copy = ampt_record_copy(schema, read);
        g_autoptr(GBytes) first = ampt_record_pack(schema, read), second = ampt_record_pack(schema, copy);
        g_assert_true(g_bytes_equal(first, second));
    }
}

static void test_a_damaged_project_file_loads_or_is_named_in_the_error(void)
{
    static const char text[] =
        "build: make N={n}\nrun: ./a '{n}' \"{x}\" ${HOME} {seed}\nenv: {A: '{x}'}\ntimeout: 5m\n"
        "inputs: {n: [1, 2], x: {min: 1.0, max: 2}}\nlevels: [float, fast]\noutputs:\n"
        "  - {file: 'o{n}*', format: f32, columns: [1], width: 3, metric: ks, tolerance: 1e-2}\n"
        "  - {stdout: 'e=(.+)', match: last, metric: value, min: 0, max: 1}\n"
        "  - {array: a, count: n, before: 'a.c:3', metric: exact}\n"
        "  - {compare: 'cmp {original} {candidate}'}\nvalidate: {fixed-inputs: [{n: 9, x: 1}]}\n";
    g_autofree char *path = ampt_process_scratch_path("ampt.yaml");
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    guint loaded = 0;
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(GBytes) bytes = damage(random, text, strlen(text));
        g_autoptr(GError) error = NULL;
        g_assert_true(ampt_write_scratch(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL));
        g_autoptr(AmptProject) project = ampt_project_load(path, false, &error);
        g_autoptr(AmptInput) input = project ? ampt_project_input(project, 0, 0) : NULL;
        g_assert_true(input ? !error && input->argv[0] : strstr(error->message, path) != NULL);
        loaded += input != NULL;
    }
    g_assert_cmpuint(loaded, >, 0);
    g_assert_cmpuint(loaded, <, ROUNDS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(ampt_process_start(NULL));
    g_test_add_func("/parsers/text", test_text_gives_the_numbers_that_it_shows);
    g_test_add_func("/parsers/record", test_a_damaged_record_reads_as_some_record);
    g_test_add_func("/parsers/project-file", test_a_damaged_project_file_loads_or_is_named_in_the_error);
    const int status = g_test_run();
    ampt_process_stop();
    return status;
}
