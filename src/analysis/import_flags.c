/* Translates a compile line of gcc, clang or nvcc into what libclang needs to see the same code. */
#include "analysis/import.h"

#include <glob.h>
#include <stdlib.h>

/* The newest that every supported libclang knows. It decides only the value of __CUDA_ARCH__. */
enum { NEWEST_ARCHITECTURE = 90, DEFAULT_ARCHITECTURE = 75 };

typedef struct {
    GPtrArray *arguments;
    const char *directory;
    bool nvcc;
    char *language, *standard;
    int architecture;
} Flags;

/* Options that take a value, longest first where one begins like another. NULL: handled in take(). */
static const struct {
    const char *name, *clang;
} options[] = {
    {"--include-path", "-I"},
    {"--system-include", "-isystem"},
    {"--pre-include", "-include"},
    {"--define-macro", "-D"},
    {"--undefine-macro", "-U"},
    {"--sysroot", "--sysroot"},
    {"-isystem", "-isystem"},
    {"-iquote", "-iquote"},
    {"-idirafter", "-idirafter"},
    {"-include", "-include"},
    {"-imacros", "-imacros"},
    {"-I", "-I"},
    {"-D", "-D"},
    {"-U", "-U"},
    {"--compiler-options", NULL},
    {"-Xcompiler", NULL},
    {"--gpu-architecture", NULL},
    {"--generate-code", NULL},
    {"--cuda-gpu-arch", NULL},
    {"--offload-arch", NULL},
    {"-gencode", NULL},
    {"-arch", NULL},
    {"--std", NULL},
    {"-std", NULL},
    {"--x", NULL},
    {"-x", NULL},
};

static void add(Flags *flags, const char *argument)
{
    g_ptr_array_add(flags->arguments, g_strdup(argument));
}

static void read_arguments(Flags *flags, char **argv, const char *source);

static void take(Flags *flags, const char *name, const char *clang, const char *value)
{
    if (clang) {
        g_auto(GStrv) items = g_strsplit(value, ",", flags->nvcc ? -1 : 1);
        for (char **item = items; *item; item++) {
            add(flags, clang);
            /* clang's -working-directory would change the directory of the whole process. */
            g_autofree char *path = g_canonicalize_filename(*item, flags->directory);
            add(flags, !word_among(clang, "-D -U") && g_file_test(path, G_FILE_TEST_EXISTS) ? path : *item);
        }
    } else if (strstr(name, "compiler")) {
        g_auto(GStrv) passed = g_strsplit_set(value, ", \"", -1);
        read_arguments(flags, passed, NULL);
    } else if (strstr(name, "std")) {
        g_free(flags->standard);
        flags->standard = g_strdup(value);
    } else if (g_str_has_suffix(name, "-x")) {
        g_free(flags->language);
        flags->language = g_str_equal(value, "none") ? NULL : g_strdup(value);
    } else {
        const char *digits = strpbrk(value, "0123456789");
        const int architecture = digits ? (int)g_ascii_strtoll(digits, NULL, 10) : NEWEST_ARCHITECTURE;
        flags->architecture = MAX(flags->architecture, MIN(architecture, NEWEST_ARCHITECTURE));
    }
}

static void read_arguments(Flags *flags, char **argv, const char *source)
{
    g_autofree char *source_name = source ? g_path_get_basename(source) : NULL;
    g_autofree char *language = NULL; /* gcc's -x holds only for the files after it */
    bool passed_source = false;
    for (char **at = argv; *at; at++) {
        const char *argument = *at;
        if (word_among(argument, "-fopenmp -qopenmp -mp")) add(flags, "-D_OPENMP=201511");
        if (word_among(argument, "-march=native -mavx -mavx2 -mavx512f -mfma -ansi -pthread -fgnu89-inline"))
            add(flags, argument);
        if (source_name && !flags->nvcc && !passed_source && argument[0] != '-' &&
            g_str_has_suffix(argument, source_name)) {
            passed_source = true;
            language = g_strdup(flags->language);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
            if (!g_str_has_prefix(argument, options[i].name)) continue;
            const char *value = argument + strlen(options[i].name);
            if (*value == '\0' && at[1]) value = *++at;
            take(flags, options[i].name, options[i].clang, value + (*value == '='));
            break;
        }
    }
    if (passed_source) {
        g_free(flags->language);
        flags->language = g_steal_pointer(&language);
    }
}

static const char *language_of(const Flags *flags, const AmptCompileLine *line, const char *compiler)
{
    if (flags->language) return g_str_equal(flags->language, "cu") ? "cuda" : flags->language;
    if (g_str_has_suffix(line->source, ".cu")) return "cuda";
    return g_str_has_suffix(line->source, ".c") && !strstr(compiler, "++") ? "c" : "c++";
}

static void add_toolkit(Flags *flags, const char *nvcc, bool cuda)
{
    g_autofree char *real = realpath(nvcc, NULL);
    g_autofree char *toolkit = g_canonicalize_filename("../..", real ? real : nvcc);
    g_autofree char *header = g_build_filename(toolkit, "include", "cuda_runtime.h", NULL);
    if (!g_file_test(header, G_FILE_TEST_EXISTS)) return; /* a distribution's layout, which clang knows */
    if (cuda) g_ptr_array_add(flags->arguments, g_strconcat("--cuda-path=", toolkit, NULL));
    g_ptr_array_add(flags->arguments, g_strconcat("-isystem", toolkit, "/include", NULL));
    g_ptr_array_add(flags->arguments, g_strconcat("-isystem", toolkit, "/include/cccl", NULL));
}

/* Some headers, such as omp.h, come with gcc and not with the system or with libclang. */
static void add_compiler_headers(Flags *flags, const char *compiler)
{
    g_autofree char *beside = g_canonicalize_filename("../../lib/gcc/*/*/include", compiler);
    glob_t found = {0};
    if (glob(beside, 0, NULL, &found) == 0 || glob("/usr/lib/gcc/*/*/include", 0, NULL, &found) == 0)
        g_ptr_array_add(flags->arguments,
                        g_strconcat("-idirafter", found.gl_pathv[found.gl_pathc - 1], NULL));
    globfree(&found);
}

GPtrArray *import_flags(const AmptCompileLine *line, bool *cuda)
{
    g_autofree char *compiler = g_path_get_basename(line->argv[0]);
    Flags flags = {.arguments = g_ptr_array_new_with_free_func(g_free),
                   .directory = line->directory,
                   .nvcc = g_str_has_prefix(compiler, "nvcc")};
    read_arguments(&flags, line->argv + 1, line->source);
    const char *language = language_of(&flags, line, compiler);
    *cuda = g_str_equal(language, "cuda");

    /* No spell checking: it would turn an unknown name into a use of a similar one. */
    const char *fixed[] = {"-x",
                           language,

                           "-resource-dir",
                           AMPT_CLANG_RESOURCE_DIR,
                           "-Wno-everything",
                           "-ferror-limit=0",
                           "-fno-spell-checking"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) add(&flags, fixed[i]);
    if (flags.standard && (strstr(flags.standard, "++") != NULL) != g_str_equal(language, "c"))
        g_ptr_array_add(flags.arguments, g_strconcat("-std=", flags.standard, NULL));
    add_compiler_headers(&flags, line->argv[0]);
    if (flags.nvcc) add_toolkit(&flags, line->argv[0], *cuda);
    if (*cuda) {
        g_ptr_array_add(flags.arguments,
                        g_strdup_printf("--cuda-gpu-arch=sm_%d",
                                        flags.architecture ? flags.architecture : DEFAULT_ARCHITECTURE));
        /* Nothing is linked, and <<< >>> means what it has meant since CUDA 9.2. */
        add(&flags, "-nocudalib");
        add(&flags, "-Xclang");
        add(&flags, "-target-sdk-version=11.0");
        add(&flags, "--no-cuda-version-check");
    }
    g_free(flags.language);
    g_free(flags.standard);
    return flags.arguments;
}
