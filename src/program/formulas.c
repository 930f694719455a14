/* The instructions are those that nvcc's --use_fast_math chooses. The intrinsics, such as __expf, would add
 * scaling for subnormal values. */
#include "program/description.h"

#define INSTRUCTION(name) "asm(\"" name ".approx.ftz.f32 %0, %0;\" : \"+f\"(x));"
#define FORMULA(exact, work, result, rest)                                                                   \
    {                                                                                                        \
        exact, AMPT_APPROXIMATE exact, work, result " " AMPT_APPROXIMATE exact rest, NULL                    \
    }
#define UNARY(exact, work, before, name, after)                                                              \
    FORMULA(exact "f", work, "float", "(float x) { " before INSTRUCTION(name) " return x" after "; }")

static const AmptFormula formulas[] = {
    UNARY("exp", AMPT_EXPONENTIAL, "x *= 1.44269504f; ", "ex2", ""),
    UNARY("exp2", AMPT_EXPONENTIAL, "", "ex2", ""),
    UNARY("exp10", AMPT_EXPONENTIAL, "x *= 3.32192809f; ", "ex2", ""),
    UNARY("log", AMPT_EXPONENTIAL, "", "lg2", " * 0.693147181f"),
    UNARY("log2", AMPT_EXPONENTIAL, "", "lg2", ""),
    UNARY("log10", AMPT_EXPONENTIAL, "", "lg2", " * 0.301029996f"),
    UNARY("sqrt", AMPT_SQUARE_ROOT, "", "sqrt", ""),
    UNARY("rsqrt", AMPT_SQUARE_ROOT, "", "rsqrt", ""),
    UNARY("sin", AMPT_OTHER_CALL, "", "sin", ""),
    UNARY("cos", AMPT_OTHER_CALL, "", "cos", ""),
    FORMULA("tanf", AMPT_OTHER_CALL, "float", "(float x) { return __tanf(x); }"),
    FORMULA("sincosf", AMPT_OTHER_CALL, "void", "(float x, float *s, float *c) { __sincosf(x, s, c); }"),
    FORMULA("powf", AMPT_POWER, "float", "(float x, float y) { return __powf(x, y); }"),
    {NULL, AMPT_APPROXIMATE "rcp", AMPT_DIVISION,
     "float " AMPT_APPROXIMATE "rcp(float x) { " INSTRUCTION("rcp") " return x; }",
     "double " AMPT_APPROXIMATE "rcp(double x) { return 1 / x; }"},
};

const AmptFormula *const ampt_reciprocal = &formulas[G_N_ELEMENTS(formulas) - 1];

const AmptFormula *ampt_formula_named(const char *name)
{
    const size_t length = strlen(name);
    for (const AmptFormula *formula = formulas; formula->exact; formula++)
        if (g_str_has_prefix(formula->exact, name) && strlen(formula->exact) <= length + 1) return formula;
    return NULL;
}
