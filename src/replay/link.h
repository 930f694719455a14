/* One link of the build, repeated on other objects. */
#pragma once

#include "ampt/replay.h"
#include "replay/view.h"

/* In a place's folder: the object of the unit with this number, and the one with all detached device code. */
#define AMPT_UNIT_OBJECT "%s/%u.o"
#define AMPT_FATBIN_OBJECT "%s/fatbins.o"

typedef struct AmptLink AmptLink;

/* Fails if the line links a file of the project that no compile line made. */
AmptLink *ampt_link_new(const AmptOriginal *original, const AmptCompileLine *line, GError **error);
void ampt_link_free(AmptLink *link);

bool ampt_link_run(const AmptLink *link, const AmptPlace *place, AmptLinkKind kind, GError **error);

/* See ampt_replay_guest_runtime. */
char *ampt_link_guest_runtime(const AmptLink *link, const char *root, GError **error);

/* Whether a compile line makes device code that has to be linked. */
bool ampt_is_relocatable(const AmptCompileLine *line);
