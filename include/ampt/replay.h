/* Builds candidates by repeating the compilers' own steps, and only those whose input is new. The project's
 * command is not run, so a caller must check that the original, built this way, behaves as it should. */
#pragma once

#include "ampt/workspace.h"

typedef struct AmptReplay AmptReplay;

/* Fails with AMPT_ERROR_BUILD, and the reason, for a build that cannot be repeated. */
AmptReplay *ampt_replay_new(const AmptOriginal *original, guint threads, GError **error);
void ampt_replay_free(AmptReplay *replay);

typedef enum {
    AMPT_LINK_PROGRAM,
    AMPT_LINK_GUEST, /* a library for ampt-host, and in the program's place a script that calls the host */
} AmptLinkKind;

/* Returns a checksum of the machine code. A NULL `rewrite` builds the original. The workspace must serve for
 * no other kind of build. Safe to call from several threads at once. */
char *ampt_replay_build(AmptReplay *replay, AmptWorkspace *workspace, const AmptRewrite *rewrite,
                        AmptLinkKind kind, GError **error);

/* The CUDA runtime library for the guests built in this workspace. Fails with AMPT_ERROR_BUILD if they make a
 * call whose effects a host could not undo. */
char *ampt_replay_guest_runtime(const AmptReplay *replay, const AmptWorkspace *workspace, GError **error);
