/* Roundings in different places are nearly independent, so their squared errors add up. Those span many
 * orders of magnitude, and few runs leave them open, so each guess is a Markov chain over their logarithms. A
 * run with a large error says that one of its roundings, here called sites, is to blame, and the guesses
 * differ on which. */
#include "ampt/model.h"
#include "model/blame.h"
#include "model/roundings.h"

#include <math.h>

enum {
    MOST_RUNS = 512,
    SWEEPS = 6,
    MOST_WORK = 400000,
    RELOCATIONS = 6,
    MOST_PASSES = 25,
    MOST_SHARPNESS = 5,
    SITES_A_TURN = 2000
};
/* Of the squared error over the tolerance. Nothing below the first matters, and a fault counts as the second.
 */
static const double floor_error = 1e-4, fault_error = 1e6, greatest_log = 60;
/* Of the logarithms: sites around their family's mean, and families around the program's. */
static const double site_spread = 2, family_spread = 2.5;
/* Of the same logarithms: how far runs scatter around any sum, and how much more for each step from the
 * tolerance. */
static const double typical_noise = 0.1, far_slack = 0.05;
/* Blame goes only by passing and failing, and the guesses hold much of the same risk. */
static const double hazard_scale = 0.05;

typedef struct {
    double *logs, *errors; /* for each site; the last is the original's own error, which every run has */
    double *family_means;
    double mean;
    double noise; /* of the logarithms of runs near the tolerance, which it cannot explain */
    double sums[MOST_RUNS];
    guint fitted_runs;
} Guess;

struct AmptErrorModel {
    const AmptWorkload *workload;
    GArray *roundings;
    guint count, family_count; /* with the original as one more of each */
    guint *families;
    GRand *random;
    guint runs;
    bool current;    /* `parts` reflects every run */
    guint8 *lowered; /* for each site, a row with one for each run */
    double measured[MOST_RUNS],
        slack[MOST_RUNS]; /* the logarithm, and how much less closely it need be met */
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

/* Heavy-tailed: a few sites are far worse than their neighbours. */
static double draw_from_family(const AmptErrorModel *model, const Guess *guess, guint site)
{
    const double tail = draw_below(model, 8) ? 1 : 3;
    return fmin(greatest_log,
                guess->family_means[model->families[site]] + tail * site_spread / 2 * draw_logistic(model));
}

static double log_prior(const AmptErrorModel *model, const Guess *guess, guint site, double value)
{
    const double distance = (value - guess->family_means[model->families[site]]) / site_spread;
    return -2 * log1p(distance * distance / 3);
}

static const guint8 *row_of(const AmptErrorModel *model, guint site)
{
    return model->lowered + (gsize)site * MOST_RUNS;
}

static double log_fit(const AmptErrorModel *model, const Guess *guess, guint run, double sum)
{
    const double miss =
        (log(fmax(sum, 0) + floor_error) - model->measured[run]) / (guess->noise + model->slack[run]);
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
    for (guint site = 0; site < model->count; site++) {
        const guint8 *row = row_of(model, site);
        const double error = guess->errors[site];
        for (guint run = 0; run < model->runs; run++) guess->sums[run] += row[run] * error;
    }
}

static void set_log(const AmptErrorModel *model, Guess *guess, guint site, double value)
{
    const guint8 *row = row_of(model, site);
    const double change = exp(value) - guess->errors[site];
    guess->logs[site] = value;
    guess->errors[site] = exp(value);
    for (guint run = 0; run < model->runs; run++) guess->sums[run] += row[run] * change;
    if (change < -1e9) add_up(model, guess);
}

static void move_site(const AmptErrorModel *model, Guess *guess, guint site)
{
    const bool afresh = g_rand_boolean(model->random);
    const double old = guess->logs[site];
    const double value =
        afresh ? draw_from_family(model, guess, site) : fmin(greatest_log, old + 0.5 * draw_logistic(model));
    const double change = exp(value) - guess->errors[site];
    double gain = afresh ? 0 : log_prior(model, guess, site, value) - log_prior(model, guess, site, old);
    const guint8 *row = row_of(model, site);
    for (guint run = 0; run < model->runs; run++)
        if (fabs(change) * row[run] > 0.003 * (guess->sums[run] + floor_error))
            gain += log_fit(model, guess, run, guess->sums[run] + change) -
                    log_fit(model, guess, run, guess->sums[run]);
    if (accepts(model, gain)) set_log(model, guess, site, value);
}

/* In lanes that the compiler can vectorise. */
static float sum_over_runs(const AmptErrorModel *model, guint site, const float *values)
{
    enum { LANES = 16 };
    const guint8 *row = row_of(model, site);
    float sums[LANES] = {0}, sum = 0;
    for (gsize run = 0; run < model->runs; run += LANES)
        for (gsize lane = 0; lane < LANES; lane++) sums[lane] += values[run + lane] * (float)row[run + lane];
    for (guint lane = 0; lane < LANES; lane++) sum += sums[lane];
    return sum;
}

/* Adds an error of this size to one site or to none, each as likely as it makes the runs. */
static void place_error(const AmptErrorModel *model, Guess *guess, double size)
{
    float gains[MOST_RUNS] = {0};
    for (guint run = 0; run < model->runs; run++)
        gains[run] = (float)(log_fit(model, guess, run, guess->sums[run] + exp(size)) -
                             log_fit(model, guess, run, guess->sums[run]));
    g_autofree double *priors = g_new0(double, model->family_count);
    guint chosen = model->count;
    double highest = -log(-log(g_rand_double_range(model->random, 1e-12, 1)));
    for (guint site = 0; site < model->count; site++) {
        if (guess->logs[site] > size) continue;
        double *prior = &priors[model->families[site]];
        if (*prior == 0) *prior = log_prior(model, guess, site, size) - 2;
        const float gain = sum_over_runs(model, site, gains);
        if (gain + *prior + 12 < highest) continue;
        /* The largest of the gains plus Gumbel noise is a draw by their exponentials. */
        const double drawn = gain + *prior - log(-log(g_rand_double_range(model->random, 1e-12, 1)));
        if (drawn > highest) highest = drawn, chosen = site;
    }
    if (chosen < model->count)
        set_log(model, guess, chosen, fmin(greatest_log, log(exp(size) + guess->errors[chosen])));
}

/* Small steps cannot move the blame for a run from one site to another, or explain a run that is far off. */
static void relocate(const AmptErrorModel *model, Guess *guess, guint run)
{
    const double missing = exp(model->measured[run]) - guess->sums[run];
    if (missing > guess->sums[run] + floor_error) {
        place_error(model, guess, log(missing));
        return;
    }
    double left = guess->sums[run] * g_rand_double(model->random);
    guint site = 0;
    while (site + 1 < model->count && (left -= row_of(model, site)[run] * guess->errors[site]) > 0) site++;
    const double size = guess->logs[site];
    set_log(model, guess, site, fmin(size, draw_from_family(model, guess, site)));
    place_error(model, guess, size);
}

/* Moves one family, or for `family_count` all sites, together with their mean. */
static void shift(const AmptErrorModel *model, Guess *guess, guint family, double step)
{
    const bool all = family == model->family_count;
    double inside[MOST_RUNS] = {0}, gain = 0;
    for (guint site = 0; site + 1 < model->count; site++) {
        if (!all && model->families[site] != family) continue;
        if (guess->logs[site] + step > greatest_log) return;
        for (guint run = 0; run < model->runs; run++)
            inside[run] += row_of(model, site)[run] * guess->errors[site];
    }
    for (guint run = 0; run < model->runs; run++)
        gain += log_fit(model, guess, run, guess->sums[run] + inside[run] * expm1(step)) -
                log_fit(model, guess, run, guess->sums[run]);
    const double apart = all ? guess->mean + log(model->count) : guess->family_means[family] - guess->mean;
    const double spread = all ? 3 * family_spread : family_spread;
    if (!accepts(model, gain - step * (2 * apart + step) / (2 * spread * spread))) return;
    for (guint site = 0; site + 1 < model->count; site++)
        if (all || model->families[site] == family) guess->errors[site] = exp(guess->logs[site] += step);
    for (guint each = 0; each + 1 < model->family_count; each++)
        guess->family_means[each] += all || each == family ? step : 0;
    guess->mean += all ? step : 0;
    for (guint run = 0; run < model->runs; run++) guess->sums[run] += inside[run] * expm1(step);
}

/* Each family's mean is drawn again from its sites, of which outliers count for little. */
static void center_families(const AmptErrorModel *model, Guess *guess)
{
    const guint count = model->family_count - 1;
    g_autofree double *sums = g_new0(double, count), *weights = g_new0(double, count);
    for (guint site = 0; site + 1 < model->count; site++) {
        const guint family = model->families[site];
        const double apart = guess->logs[site] - guess->family_means[family];
        const double weight = 4 / (3 * site_spread * site_spread + apart * apart);
        sums[family] += weight * guess->logs[site];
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

static double log_evidence(const AmptErrorModel *model, const Guess *guess)
{
    const double apart = log(guess->noise / typical_noise);
    double sum = -apart * apart / 2;
    for (guint run = 0; run < model->runs; run++)
        sum += log_fit(model, guess, run, guess->sums[run]) -
               (model->at_least[run] ? 0 : log(guess->noise + model->slack[run]));
    return sum;
}

/* A chaotic program's errors scatter widely around any sum, and a smooth one's hardly at all. */
static void move_noise(const AmptErrorModel *model, Guess *guess)
{
    const double old = guess->noise, before = log_evidence(model, guess);
    guess->noise *= exp(0.2 * draw_logistic(model));
    if (!accepts(model, log_evidence(model, guess) - before)) guess->noise = old;
}

/* The work is bounded, so with many sites and runs each call takes the chain only a little further. */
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
        for (guint i = 0; i <= moves / rounds; i++) move_site(model, guess, draw_below(model, model->count));
        center_families(model, guess);
        move_noise(model, guess);
    }
}

/* In a large program the guesses take turns. */
static void catch_up(const AmptErrorModel *model, Guess *guess)
{
    const guint news = model->runs - MIN(guess->fitted_runs, model->runs),
                turn = 1 + model->count / SITES_A_TURN;
    if (news < turn && (model->runs + (guess - model->guesses)) % turn) return;
    for (guint pass = 0; pass < MIN((news + 3) / 4, MOST_PASSES); pass++) refine(model, guess);
    guess->fitted_runs = model->runs;
}

AmptErrorModel *ampt_error_model_new(const AmptWorkload *workload, const guint *families, AmptRandom random)
{
    AmptErrorModel *model = g_new0(AmptErrorModel, 1);
    model->workload = workload;
    model->roundings = ampt_roundings_list(workload, families);
    model->count = model->roundings->len + 1;
    model->families = g_new(guint, model->count);
    for (guint site = 0; site + 1 < model->count; site++) {
        model->families[site] = g_array_index(model->roundings, AmptRounding, site).family;
        model->family_count = MAX(model->family_count, model->families[site] + 1);
    }
    model->families[model->count - 1] = model->family_count++;
    model->random = g_rand_new_with_seed(ampt_random_below(&random, G_MAXUINT32));
    model->lowered = g_malloc0((gsize)model->count * MOST_RUNS);
    model->parts = g_new(AmptErrors, model->count);
    for (Guess *guess = model->guesses; guess < model->guesses + AMPT_GUESSES; guess++) {
        *guess = (Guess){g_new(double, model->count), g_new0(double, model->count),
                         g_new0(double, model->family_count), .mean = -log(model->count) - site_spread,
                         .noise = typical_noise};
        for (guint family = 0; family < model->family_count; family++)
            guess->family_means[family] = guess->mean + family_spread / 2 * draw_logistic(model);
        guess->family_means[model->family_count - 1] = log(floor_error);
        for (guint site = 0; site < model->count; site++)
            set_log(model, guess, site, draw_from_family(model, guess, site));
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
    g_array_unref(model->roundings);
    g_rand_free(model->random);
    g_free(model->families);
    g_free(model->lowered);
    g_free(model->parts);
    g_free(model);
}

void ampt_error_model_learn(AmptErrorModel *model, const guint8 *vector, double excess)
{
    const guint run = model->runs < MOST_RUNS ? model->runs++ : draw_below(model, MOST_RUNS);
    g_autofree bool *holds = ampt_workload_conditions(model->workload, vector);
    const AmptRounding *roundings = (const AmptRounding *)(void *)model->roundings->data;
    for (guint site = 0; site < model->count; site++)
        model->lowered[(gsize)site * MOST_RUNS + run] =
            site + 1 == model->count || (holds[roundings[site].condition] && !holds[roundings[site].unless]);
    model->excesses[run] = excess;
    model->at_least[run] = !(excess * excess < exp(greatest_log));
    model->measured[run] = log((model->at_least[run] ? fault_error : excess * excess) + floor_error);
    model->slack[run] = far_slack * fabs(model->measured[run]);
    model->current = false;
    for (guint i = 0; i < AMPT_GUESSES; i++)
        model->guesses[i].fitted_runs = MIN(model->guesses[i].fitted_runs, model->runs - 1);
}

const GArray *ampt_error_model_roundings(const AmptErrorModel *model)
{
    return model->roundings;
}

static void update_parts(AmptErrorModel *model)
{
    for (guint i = 0; i < AMPT_GUESSES; i++) {
        catch_up(model, &model->guesses[i]);
        /* The cap keeps sums exact enough when a part is taken out of them again. */
        for (guint site = 0; site < model->count; site++)
            model->parts[site].of[i] = fmin(model->guesses[i].errors[site], fault_error);
    }
    const guint genes = model->workload->gene_count;
    g_autofree double *blame =
        ampt_blame(&(AmptRuns){genes, model->runs, model->lowered, MOST_RUNS, model->excesses});
    for (guint site = 0; site < model->count; site++)
        model->parts[site].hazard = site < genes ? -hazard_scale * log1p(-blame[site]) : 0;
    model->current = true;
}

AmptErrorEstimate ampt_error_model_estimate(AmptErrorModel *model)
{
    if (!model->current) update_parts(model);
    double sharpness = 0;
    for (guint i = 0; i < AMPT_GUESSES; i++) sharpness -= log2(model->guesses[i].noise) / AMPT_GUESSES;
    return (AmptErrorEstimate){model->parts, (guint)fmin(fmax(round(sharpness), 1), MOST_SHARPNESS)};
}

/* A logistic curve in the logarithm of the error. */
double ampt_errors_pass_chances(const AmptErrors *errors, guint sharpness, double chances[AMPT_GUESSES])
{
    double sum = 0;
    for (guint i = 0; i < AMPT_GUESSES; i++) chances[i] = MIN(errors->of[i], fault_error);
    while (sharpness--)
        for (guint i = 0; i < AMPT_GUESSES; i++) chances[i] *= chances[i];
    for (guint i = 0; i < AMPT_GUESSES; i++) chances[i] = 1 / (1 + chances[i]);
    for (guint i = 0; i < AMPT_GUESSES; i++) sum += chances[i];
    return sum / AMPT_GUESSES;
}

double ampt_errors_pass_chance(const AmptErrors *errors, guint sharpness)
{
    return ampt_errors_pass_chances(errors, sharpness, (double[AMPT_GUESSES]){0}) * exp(-errors->hazard);
}
