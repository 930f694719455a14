/* A first project file, from building and running a private copy of a program. */
#pragma once

#include "ampt/project.h"

/* Each line to fill in ends in AMPT_TODO, and the comment above it says why. */
char *ampt_draft_project(const char *folder, GError **error);
