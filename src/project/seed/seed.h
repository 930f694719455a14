/* libampt-seed.so, preloaded into a program, makes its random numbers and its clock follow this variable. */
#pragma once

#define AMPT_SEED "AMPT_SEED"

/* A process that runs several programs calls this before each. */
#define AMPT_SEED_BEGIN_FUNCTION "ampt_seed_begin"
