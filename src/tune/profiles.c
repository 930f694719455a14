#include "tune/profiles.h"

#include <math.h>

static bool is_known(const AmptJob *job, const char *digest)
{
    const GPtrArray *known = ampt_history_rows(job->history, AMPT_PROFILE_TABLE);
    for (guint i = 0; i < known->len; i++)
        if (g_str_equal(((const AmptProfile *)known->pdata[i])->digest, digest)) return true;
    return false;
}

bool ampt_profiles_record(AmptJob *job, const AmptTrial *trial, const char *digest, GError **error)
{
    const AmptEvaluation *baseline = ampt_history_totals(job->history)->first_baseline;
    const AmptRun *run = baseline ? baseline->runs->pdata[0] : NULL;
    if (!run || !run->launches || is_known(job, digest)) return true;
    ampt_job_show(job, "profiling the kernels", NAN);
    g_autoptr(GPtrArray) profiles =
        ampt_profile_kernels(&job->bench, trial ? ampt_trial_workspace(trial) : NULL, digest, run->input,
                             !is_known(job, ""), !job->options->no_counters, error);
    for (guint i = 0; profiles && i < profiles->len && !*error; i++)
        ampt_archive_append(job->archive, AMPT_PROFILE_TABLE, profiles->pdata[i], error);
    return !*error;
}
