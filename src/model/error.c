/* Roundings in different places are nearly independent, so their squared errors add up. Those span many
 * orders of magnitude, and few runs leave them open, so each guess is a Markov chain over their logarithms. A
 * run with a large error says that one of its genes is to blame, and the guesses differ on which. */
#include "ampt/model.h"
#include "model/blame.h"

#include <math.h>

enum {
    MOST_RUNS = 512,
    SWEEPS = 6,
    MOST_WORK = 400000,
    RELOCATIONS = 6,
    MOST_PASSES = 25,
    GENES_A_TURN = 2000
};
/* Of the squared error over the tolerance. Nothing below the first matters, and a fault counts as the second.
 */
static const double floor_error = 1e-4, fault_error = 1e6, greatest_log = 60;
/* Of the logarithms: genes around their family's mean, and families around the program's. */
static const double gene_spread = 2, family_spread = 2.5;
/* Blame goes only by passing and failing, and the guesses hold much of the same risk. */
static const double hazard_scale = 0.15;

typedef struct {
    double *logs, *errors; /* for each gene; the last is the original's own error, which every run has */
    double *family_means;
    double mean;
    double sums[MOST_RUNS];
    guint fitted_runs;
} Guess;

struct AmptErrorModel {
    guint count, family_count; /* with the original as one more of each */
    guint *families;
    GRand *random;
    guint runs;
    bool current;                                 /* `parts` reflects every run */
    guint8 *lowered;                              /* for each gene, a row with one for each run */
    double measured[MOST_RUNS], slack[MOST_RUNS]; /* the logarithm, and how closely it should be met */
    double excesses[MOST_RUNS];
    bool at_least[MOST_RUNS];
    Guess guesses[AMPT_GUESSES];
    AmptErrors *parts;
};

static guint draw_below(const AmptErrorModel *model, guint count)
{
    return g_rand_int_range(model->random, 0, (int)count);
}

static double draw_logistic(const AmptErrorModel *model)
{
    const double chance = g_rand_double_range(model->random, 1e-12, 1);
    return log(chance / (1 - chance));
}

/* Heavy-tailed: a few genes are far worse than their neighbours. */
static double draw_from_family(const AmptErrorModel *model, const Guess *guess, guint gene)
{
    const double tail = draw_below(model, 8) ? 1 : 3;
    return fmin(greatest_log,
                guess->family_means[model->families[gene]] + tail * gene_spread / 2 * draw_logistic(model));
}

static double log_prior(const AmptErrorModel *model, const Guess *guess, guint gene, double value)
{
    const double distance = (value - guess->family_means[model->families[gene]]) / gene_spread;
    return -2 * log1p(distance * distance / 3);
}

static const guint8 *row_of(const AmptErrorModel *model, guint gene)
{
    return model->lowered + (gsize)gene * MOST_RUNS;
}

static double log_fit(const AmptErrorModel *model, guint run, double sum)
{
    const double miss = (log(fmax(sum, 0) + floor_error) - model->measured[run]) / model->slack[run];
    return model->at_least[run] && miss > 0 ? 0 : 1 - sqrt(1 + miss * miss);
}

static bool accepts(const AmptErrorModel *model, double gain)
{
    return gain >= 0 || g_rand_double(model->random) < exp(gain);
}

/* Sums are made afresh whenever a large part leaves them, since its rounding would outweigh what remains. */
static void add_up(const AmptErrorModel *model, Guess *guess)
{
    memset(guess->sums, 0, sizeof guess->sums);
    for (guint gene = 0; gene < model->count; gene++) {
        const guint8 *row = row_of(model, gene);
        const double error = guess->errors[gene];
        for (guint run = 0; run < model->runs; run++) guess->sums[run] += row[run] * error;
    }
}

static void set_log(const AmptErrorModel *model, Guess *guess, guint gene, double value)
{
    const guint8 *row = row_of(model, gene);
    const double change = exp(value) - guess->errors[gene];
    guess->logs[gene] = value;
    guess->errors[gene] = exp(value);
    for (guint run = 0; run < model->runs; run++) guess->sums[run] += row[run] * change;
    if (change < -1e9) add_up(model, guess);
}

static void move_gene(const AmptErrorModel *model, Guess *guess, guint gene)
{
    const bool afresh = g_rand_boolean(model->random);
    const double old = guess->logs[gene];
    const double value =
        afresh ? draw_from_family(model, guess, gene) : fmin(greatest_log, old + 0.5 * draw_logistic(model));
    const double change = exp(value) - guess->errors[gene];
    double gain = afresh ? 0 : log_prior(model, guess, gene, value) - log_prior(model, guess, gene, old);
    const guint8 *row = row_of(model, gene);
    for (guint run = 0; run < model->runs; run++)
        if (fabs(change) * row[run] > 0.003 * (guess->sums[run] + floor_error))
            gain += log_fit(model, run, guess->sums[run] + change) - log_fit(model, run, guess->sums[run]);
    if (accepts(model, gain)) set_log(model, guess, gene, value);
}

/* Adds an error of this size to one gene or to none, each as likely as it makes the runs. */
static void place_error(const AmptErrorModel *model, Guess *guess, double size)
{
    float gains[MOST_RUNS];
    for (guint run = 0; run < model->runs; run++)
        gains[run] = (float)(log_fit(model, run, guess->sums[run] + exp(size)) -
                             log_fit(model, run, guess->sums[run]));
    g_autofree double *priors = g_new0(double, model->family_count);
    guint chosen = model->count;
    double highest = -log(-log(g_rand_double_range(model->random, 1e-12, 1)));
    for (guint gene = 0; gene < model->count; gene++) {
        if (guess->logs[gene] > size) continue;
        double *prior = &priors[model->families[gene]];
        if (*prior == 0) *prior = log_prior(model, guess, gene, size) - 2;
        const guint8 *row = row_of(model, gene);
        float gain = 0;
        for (guint run = 0; run < model->runs; run++) gain += gains[run] * (float)row[run];
        if (gain + *prior + 12 < highest) continue;
        /* The largest of the gains plus Gumbel noise is a draw by their exponentials. */
        const double drawn = gain + *prior - log(-log(g_rand_double_range(model->random, 1e-12, 1)));
        if (drawn > highest) highest = drawn, chosen = gene;
    }
    if (chosen < model->count)
        set_log(model, guess, chosen, fmin(greatest_log, log(exp(size) + guess->errors[chosen])));
}

/* Small steps cannot move the blame for a run from one gene to another, or explain a run that is far off. */
static void relocate(const AmptErrorModel *model, Guess *guess, guint run)
{
    const double missing = exp(model->measured[run]) - guess->sums[run];
    if (missing > guess->sums[run] + floor_error) {
        place_error(model, guess, log(missing));
        return;
    }
    double left = guess->sums[run] * g_rand_double(model->random);
    guint gene = 0;
    while (gene + 1 < model->count && (left -= row_of(model, gene)[run] * guess->errors[gene]) > 0) gene++;
    const double size = guess->logs[gene];
    set_log(model, guess, gene, fmin(size, draw_from_family(model, guess, gene)));
    place_error(model, guess, size);
}

/* Moves one family, or for `family_count` all genes, together with their mean. */
static void shift(const AmptErrorModel *model, Guess *guess, guint family, double step)
{
    const bool all = family == model->family_count;
    double inside[MOST_RUNS] = {0}, gain = 0;
    for (guint gene = 0; gene + 1 < model->count; gene++) {
        if (!all && model->families[gene] != family) continue;
        if (guess->logs[gene] + step > greatest_log) return;
        for (guint run = 0; run < model->runs; run++)
            inside[run] += row_of(model, gene)[run] * guess->errors[gene];
    }
    for (guint run = 0; run < model->runs; run++)
        gain += log_fit(model, run, guess->sums[run] + inside[run] * expm1(step)) -
                log_fit(model, run, guess->sums[run]);
    const double apart = all ? guess->mean + log(model->count) : guess->family_means[family] - guess->mean;
    const double spread = all ? 3 * family_spread : family_spread;
    if (!accepts(model, gain - step * (2 * apart + step) / (2 * spread * spread))) return;
    for (guint gene = 0; gene + 1 < model->count; gene++)
        if (all || model->families[gene] == family) guess->errors[gene] = exp(guess->logs[gene] += step);
    for (guint each = 0; each + 1 < model->family_count; each++)
        guess->family_means[each] += all || each == family ? step : 0;
    guess->mean += all ? step : 0;
    for (guint run = 0; run < model->runs; run++) guess->sums[run] += inside[run] * expm1(step);
}

/* Each family's mean is drawn again from its genes, of which outliers count for little. */
static void center_families(const AmptErrorModel *model, Guess *guess)
{
    const guint count = model->family_count - 1;
    g_autofree double *sums = g_new0(double, count), *weights = g_new0(double, count);
    for (guint gene = 0; gene + 1 < model->count; gene++) {
        const guint family = model->families[gene];
        const double apart = guess->logs[gene] - guess->family_means[family];
        const double weight = 4 / (3 * gene_spread * gene_spread + apart * apart);
        sums[family] += weight * guess->logs[gene];
        weights[family] += weight;
    }
    const double pull = 1 / (family_spread * family_spread);
    double total = 0;
    for (guint family = 0; family < count; family++) {
        const double weight = weights[family] + pull;
        total += guess->family_means[family] =
            (sums[family] + pull * guess->mean) / weight + 0.55 * draw_logistic(model) / sqrt(weight);
    }
    if (count) guess->mean = total / count + 0.55 * draw_logistic(model) * family_spread / sqrt(count);
}

/* The work is bounded, so with many genes and runs each call takes the chain only a little further. */
static void refine(const AmptErrorModel *model, Guess *guess)
{
    const guint moves = MIN(SWEEPS * model->count, MOST_WORK / (model->runs + 100));
    const guint rounds =
        (guint)fmax(1, fmin(2.0 * MOST_WORK / model->count / (model->runs + 8), RELOCATIONS));
    const guint news = model->runs - MIN(guess->fitted_runs, model->runs - 1);
    add_up(model, guess);
    for (guint round = 0; round < rounds; round++) {
        if (rounds > 1 || model->runs % 4 == 0)
            shift(model, guess, model->family_count, draw_logistic(model));
        relocate(model, guess, model->runs - 1 - draw_below(model, round % 2 ? model->runs : news));
        for (guint i = 0; i < 4 && model->family_count > 1; i++)
            shift(model, guess, draw_below(model, model->family_count - 1), draw_logistic(model));
        for (guint i = 0; i <= moves / rounds; i++) move_gene(model, guess, draw_below(model, model->count));
        center_families(model, guess);
    }
}

/* In a large program the guesses take turns. */
static void catch_up(const AmptErrorModel *model, Guess *guess)
{
    const guint news = model->runs - MIN(guess->fitted_runs, model->runs),
                turn = 1 + model->count / GENES_A_TURN;
    if (news < turn && (model->runs + (guess - model->guesses)) % turn) return;
    for (guint pass = 0; pass < MIN((news + 3) / 4, MOST_PASSES); pass++) refine(model, guess);
    guess->fitted_runs = model->runs;
}

AmptErrorModel *ampt_error_model_new(guint gene_count, const guint *families, AmptRandom random)
{
    AmptErrorModel *model = g_new0(AmptErrorModel, 1);
    model->count = gene_count + 1;
    model->families = g_new(guint, model->count);
    for (guint gene = 0; gene < gene_count; gene++) {
        model->families[gene] = families[gene];
        model->family_count = MAX(model->family_count, families[gene] + 1);
    }
    model->families[gene_count] = model->family_count++;
    model->random = g_rand_new_with_seed(ampt_random_below(&random, G_MAXUINT32));
    model->lowered = g_malloc0((gsize)model->count * MOST_RUNS);
    model->parts = g_new(AmptErrors, model->count);
    for (Guess *guess = model->guesses; guess < model->guesses + AMPT_GUESSES; guess++) {
        *guess = (Guess){g_new(double, model->count), g_new0(double, model->count),
                         g_new0(double, model->family_count), .mean = -log(model->count) - gene_spread};
        for (guint family = 0; family < model->family_count; family++)
            guess->family_means[family] = guess->mean + family_spread / 2 * draw_logistic(model);
        guess->family_means[model->family_count - 1] = log(floor_error);
        for (guint gene = 0; gene < model->count; gene++)
            set_log(model, guess, gene, draw_from_family(model, guess, gene));
    }
    return model;
}

void ampt_error_model_free(AmptErrorModel *model)
{
    for (Guess *guess = model->guesses; guess < model->guesses + AMPT_GUESSES; guess++) {
        g_free(guess->logs);
        g_free(guess->errors);
        g_free(guess->family_means);
    }
    g_rand_free(model->random);
    g_free(model->families);
    g_free(model->lowered);
    g_free(model->parts);
    g_free(model);
}

void ampt_error_model_learn(AmptErrorModel *model, const guint8 *vector, double excess)
{
    const guint run = model->runs < MOST_RUNS ? model->runs++ : draw_below(model, MOST_RUNS);
    for (guint gene = 0; gene < model->count; gene++)
        model->lowered[(gsize)gene * MOST_RUNS + run] =
            gene + 1 == model->count || vector[gene] != AMPT_DOUBLE;
    model->excesses[run] = excess;
    model->at_least[run] = !(excess * excess < exp(greatest_log));
    model->measured[run] = log((model->at_least[run] ? fault_error : excess * excess) + floor_error);
    model->slack[run] = 0.15 + 0.05 * fabs(model->measured[run]);
    model->current = false;
    for (guint i = 0; i < AMPT_GUESSES; i++)
        model->guesses[i].fitted_runs = MIN(model->guesses[i].fitted_runs, model->runs - 1);
}

const AmptErrors *ampt_error_model_parts(AmptErrorModel *model)
{
    if (model->current) return model->parts;
    for (guint i = 0; i < AMPT_GUESSES; i++) {
        catch_up(model, &model->guesses[i]);
        /* The cap keeps sums exact enough when a part is taken out of them again. */
        for (guint gene = 0; gene < model->count; gene++)
            model->parts[gene].of[i] = fmin(model->guesses[i].errors[gene], fault_error);
    }
    g_autofree double *blame =
        ampt_blame(&(AmptRuns){model->count - 1, model->runs, model->lowered, MOST_RUNS, model->excesses});
    for (guint gene = 0; gene < model->count; gene++)
        model->parts[gene].hazard = gene + 1 < model->count ? -hazard_scale * log1p(-blame[gene]) : 0;
    model->current = true;
    return model->parts;
}

double ampt_errors_log_pass_chance(const AmptErrors *errors)
{
    double chance = 0;
    for (guint i = 0; i < AMPT_GUESSES; i++) {
        const double square = errors->of[i] * errors->of[i], fourth = square * square;
        chance += 1 / (1 + fourth * fourth);
    }
    return log(chance / AMPT_GUESSES) - errors->hazard;
}
