/* The static count says what each item should change. Runs correct that for each part apart, by factors for
 * each kind of work, each block and each item. So a kernel that is bound by memory or latency soon has a
 * factor of zero for its arithmetic, and a loop that was underrated a large one. */
#include "ampt/model.h"
#include "model/regression.h"

#include <math.h>

/* In float multiply-adds on a GPU whose FP64 has half that rate. An access is mostly served by a cache. */
const AmptPrices ampt_gpu_prices = {{[AMPT_ARITHMETIC] = {1.4, 0.7},
                                     [AMPT_DIVISION] = {22, 14},
                                     [AMPT_SQUARE_ROOT] = {23, 9},
                                     [AMPT_EXPONENTIAL] = {32, 8},
                                     [AMPT_POWER] = {230, 87},
                                     [AMPT_OTHER_CALL] = {52, 26},
                                     [AMPT_ACCESS] = {12, 6},
                                     [AMPT_CONVERSION] = {0, 6}}};
/* Rough, and left to the runs to correct. */
const AmptPrices ampt_cpu_prices = {{[AMPT_ARITHMETIC] = {1, 0.8},
                                     [AMPT_DIVISION] = {8, 5},
                                     [AMPT_SQUARE_ROOT] = {12, 7},
                                     [AMPT_EXPONENTIAL] = {30, 18},
                                     [AMPT_POWER] = {60, 30},
                                     [AMPT_OTHER_CALL] = {45, 22},
                                     [AMPT_ACCESS] = {2, 1.4},
                                     [AMPT_CONVERSION] = {0, 1.5}}};

enum { MOST_RUNS = 512, SHARED_FACTORS = 1 + AMPT_WORK_COUNT };
/* Before any run, a change is expected to count this much, give or take these. */
static const double trust = 0.8, part_spread = 0.3, kind_spread = 0.4, block_spread = 0.5, item_spread = 0.5;

/* What a factor multiplies. Its index counts within the part. */
typedef struct {
    guint index;
    double size;
} Term;
enum { BY_PART, BY_KIND, BY_BLOCK, BY_ITEM, TERMS };

typedef struct {
    double change; /* of its part's time, by the static count */
    Term terms[TERMS];
} Item;

typedef struct {
    guint first, end; /* of its items */
    guint factor_count;
    double share;
    AmptRegression *regression;
} Part;

struct AmptTimeModel {
    const AmptWorkload *workload;
    Item *items;
    Part *parts;
    bool *original;
    double noise;
    guint runs;
};

/* How often something runs is a guess, so what seems rare is given room to be more. */
static double room(double cost, double typical)
{
    return cost > 0 ? fmax(1, sqrt(typical / cost)) : 0;
}

static void describe_part(AmptTimeModel *model, Part *part, const AmptPrices *prices)
{
    const AmptWorkItem *items = (const AmptWorkItem *)(void *)model->workload->items->data;
    const guint count = part->end - part->first;
    g_autofree double *block_costs = g_new0(double, count);
    guint blocks = 0;
    double total = 0;
    for (guint i = part->first; i < part->end; i++) {
        blocks += i == part->first || items[i].block != items[i - 1].block;
        model->items[i].terms[BY_BLOCK].index = blocks - 1;
        const double *price = prices->of[items[i].work];
        total += items[i].times * price[model->original[i]];
        block_costs[blocks - 1] += items[i].times * price[0];
    }
    for (guint i = part->first; i < part->end && total > 0; i++) {
        Item *item = &model->items[i];
        const double *price = prices->of[items[i].work];
        const guint block = item->terms[BY_BLOCK].index;
        const double change = item->change = items[i].times * (price[1] - price[0]) / total;
        item->terms[BY_PART] = (Term){0, part_spread * change};
        item->terms[BY_KIND] = (Term){1 + items[i].work, kind_spread * change};
        item->terms[BY_BLOCK] = (Term){
            SHARED_FACTORS + block, block_spread * change * room(block_costs[block] / total, 0.3 / blocks)};
        item->terms[BY_ITEM] = (Term){SHARED_FACTORS + blocks + i - part->first,
                                      item_spread * change * room(fabs(change), 0.3 / count)};
    }
    part->factor_count = SHARED_FACTORS + blocks + count;
    part->regression = ampt_regression_new(part->factor_count);
}

AmptTimeModel *ampt_time_model_new(const AmptWorkload *workload, const AmptPrices *prices,
                                   const double *shares, double noise)
{
    AmptTimeModel *model = g_new(AmptTimeModel, 1);
    *model = (AmptTimeModel){workload, g_new0(Item, workload->items->len), g_new(Part, workload->part_count),
                             ampt_workload_states(workload, NULL), .noise = noise};
    for (guint number = 0, next = 0; number < workload->part_count; number++) {
        Part *part = &model->parts[number];
        *part = (Part){.first = next, .share = fmax(0, shares[number])};
        while (next < workload->items->len &&
               g_array_index(workload->items, AmptWorkItem, next).part == number)
            next++;
        part->end = next;
        describe_part(model, part, prices);
    }
    return model;
}

void ampt_time_model_free(AmptTimeModel *model)
{
    for (guint number = 0; number < model->workload->part_count; number++)
        ampt_regression_free(model->parts[number].regression);
    g_free(model->parts);
    g_free(model->items);
    g_free(model->original);
    g_free(model);
}

void ampt_time_model_learn(AmptTimeModel *model, const guint8 *vector, const double *parts)
{
    if (model->runs++ >= MOST_RUNS) return;
    g_autofree bool *states = ampt_workload_states(model->workload, vector);
    for (const Part *part = model->parts; part < model->parts + model->workload->part_count; part++) {
        if (part->share < 1e-6) continue;
        float *features = g_new0(float, part->factor_count);
        const double ratio = parts[part - model->parts] / part->share;
        double expected = 1;
        for (guint i = part->first; i < part->end; i++) {
            const int direction = states[i] - model->original[i];
            expected += direction * trust * model->items[i].change;
            for (const Term *term = model->items[i].terms; direction && term < model->items[i].terms + TERMS;
                 term++)
                features[term->index] += (float)(direction * term->size);
        }
        /* What is far slower than the original is of less interest, and often slow for reasons of its own. */
        ampt_regression_add(part->regression, features, ratio - expected,
                            model->noise * fmax(1, ratio * ratio));
    }
}

double *ampt_time_model_weights(const AmptTimeModel *model, double daring, AmptRandom *random)
{
    double *weights = g_new(double, model->workload->items->len);
    for (const Part *part = model->parts; part < model->parts + model->workload->part_count; part++) {
        g_autofree double *factors = ampt_regression_draw(part->regression, daring, random);
        for (guint i = part->first; i < part->end; i++) {
            double change = trust * model->items[i].change;
            for (const Term *term = model->items[i].terms; term < model->items[i].terms + TERMS; term++)
                change += factors[term->index] * term->size;
            weights[i] = part->share * change;
        }
    }
    return weights;
}

double ampt_weights_ratio(const AmptWorkload *workload, const double *weights, const guint8 *vector)
{
    g_autofree bool *states = ampt_workload_states(workload, vector),
                    *original = ampt_workload_states(workload, NULL);
    double ratio = 1;
    for (guint i = 0; i < workload->items->len; i++) ratio += (states[i] - original[i]) * weights[i];
    return ratio;
}
