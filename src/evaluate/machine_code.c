#include "evaluate/profile.h"

#include <stdio.h>

enum { ROUNDS_OF_A_LOOP = 8, ADDRESS_STEP = 16, SHORT_LOOP = 24 };

typedef struct {
    double slots, bytes;
    bool stacks;
} Cost;

static bool starts_with_any(const char *opcode, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(opcode, *prefixes)) prefixes++;
    return *prefixes;
}

static double bytes_of(const char *opcode)
{
    if (!starts_with_any(opcode, WORDS("LDG", "STG", "ATOMG", "RED"))) return 0;
    return strstr(opcode, "128") ? 16 : strstr(opcode, "64") ? 8 : strstr(opcode, "16") ? 2 : 4;
}

/* A branch back makes a loop of all that it spans. A short one that fills the stack is how sin and cos reduce
 * a huge argument, which is rare. */
static void repeat(GArray *costs, guint target)
{
    const guint first = target / ADDRESS_STEP;
    double rounds = ROUNDS_OF_A_LOOP;
    for (guint i = first; i < costs->len && costs->len - first <= SHORT_LOOP; i++)
        if (g_array_index(costs, Cost, i).stacks) rounds = 0;
    for (guint i = first; i < costs->len; i++) {
        g_array_index(costs, Cost, i).slots *= rounds;
        g_array_index(costs, Cost, i).bytes *= rounds;
    }
}

static void add_instruction(const char *text, AmptCode *code, GArray *costs)
{
    char opcode[64];
    if (sscanf(text, " @%*s %63[A-Z0-9._]", opcode) != 1 && sscanf(text, " %63[A-Z0-9._]", opcode) != 1)
        return;
    const bool computes = starts_with_any(opcode, WORDS("DADD", "DMUL", "DFMA", "DSETP", "DMNMX", "DMMA")) ||
                          strstr(opcode, "64H");
    const bool converts = starts_with_any(opcode, WORDS("F2F", "I2F", "F2I")) && strstr(opcode, "F64");
    code->doubles += computes;
    code->conversions += converts;
    const double slots = converts || g_str_has_prefix(opcode, "MUFU") ? 8 : computes ? 2 : 1;
    g_array_append_vals(costs, &(Cost){slots, bytes_of(opcode), g_str_has_prefix(opcode, "STL")}, 1);
    /* Only a loop's branch back has a condition; the others return from code that is kept out of line. */
    const char *target = g_str_has_prefix(opcode, "BRA") && strchr(text, '@') ? strstr(text, "0x") : NULL;
    if (target) repeat(costs, (guint)g_ascii_strtoull(target, NULL, 16));
}

static AmptCode *code_of(GHashTable *codes, const char *name)
{
    g_autofree char *symbol = g_strndup(name, strcspn(name, ": "));
    AmptCode *code = g_hash_table_lookup(codes, symbol);
    if (!code) g_hash_table_insert(codes, g_steal_pointer(&symbol), code = g_new0(AmptCode, 1));
    return code;
}

static void finish(AmptCode *code, GArray *costs)
{
    for (guint i = 0; i < costs->len; i++) {
        code->slots += g_array_index(costs, Cost, i).slots;
        code->bytes += g_array_index(costs, Cost, i).bytes;
    }
    g_array_set_size(costs, 0);
}

/* Of several architectures, the last listed counts. */
void ampt_listing_read(const char *listing, GHashTable *codes)
{
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(Cost));
    AmptCode *code = &(AmptCode){0};
    for (char **at = lines; *at; at++) {
        const char *line = g_strchug(*at), *stack = strstr(line, "STACK:");
        if (g_str_has_prefix(line, "Function ")) {
            finish(code, costs);
            code = code_of(codes, line + strlen("Function") + strspn(line + strlen("Function"), " :"));
            *code = (AmptCode){.stack_bytes = code->stack_bytes};
        } else if (stack) {
            code->stack_bytes = (guint)g_ascii_strtoull(stack + strlen("STACK:"), NULL, 10);
        } else if (g_str_has_prefix(line, "/*") && g_ascii_isxdigit(line[2]) && strstr(line, "*/")) {
            g_autofree char *instruction =
                g_strndup(strstr(line, "*/") + 2, strcspn(strstr(line, "*/") + 2, ";"));
            add_instruction(instruction, code, costs);
        }
    }
    finish(code, costs);
}
