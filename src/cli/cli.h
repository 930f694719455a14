#pragma once

#include "ampt/archive.h"
#include "ampt/error.h"

typedef struct AmptSubcommand AmptSubcommand;
struct AmptSubcommand {
    const char *name, *operand, *summary, *example;
    /* argv[0] is the subcommand's name. */
    bool (*run)(const AmptSubcommand *self, char **argv, GError **error);
};

extern const AmptSubcommand ampt_init_command, ampt_analyze_command, ampt_apply_command, ampt_tune_command,
    ampt_sweep_command, ampt_report_command;

/* Reads the options, and returns the one operand. */
char *ampt_cli_parse(const AmptSubcommand *command, const GOptionEntry *options, char **argv, GError **error);
bool ampt_cli_parse_count(const char *option, const char *text, guint64 least, guint64 *count,
                          GError **error);

bool ampt_cli_print(const char *text, gssize length, GError **error);

/* Starts the process helper, and turns the signals that end a job into an interruption. */
bool ampt_cli_start_helper(GError **error);

/* Builds a private copy of the project and analyzes it. */
AmptProgram *ampt_cli_analyze(const char *path, GError **error);

/* Writes result.json, best.patch and report.html, and prints the summary. */
bool ampt_cli_report(const AmptArchive *archive, const char *folder, GError **error);
