#include "ampt/error.h"

#include <errno.h>

gboolean ampt_fail_errno(GError **error, const char *action, const char *path)
{
    const char *cause = g_strerror(errno);
    return ampt_fail(error, AMPT_ERROR_SYSTEM, "cannot %s %s: %s", action, path, cause);
}

AmptError ampt_error_status(const GError *error)
{
    return error->domain == AMPT_ERROR ? (AmptError)error->code : AMPT_ERROR_SYSTEM;
}
