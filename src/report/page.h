/* Writes HTML. Every string that goes in as an argument stays text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `format` is markup. */
G_GNUC_PRINTF(2, 3) void ampt_page_add(GString *page, const char *format, ...);

typedef struct {
    const char *title;
    double least, greatest;
    bool logarithmic;
} AmptAxis;

typedef struct {
    GString *page;
    AmptAxis x, y;
} AmptChart;

/* Opens an SVG picture, with its axes. */
AmptChart ampt_chart_open(GString *page, const char *title, AmptAxis x, AmptAxis y);
void ampt_chart_close(const AmptChart *chart);

typedef struct {
    double x, y;
} AmptPoint;

/* `style` is a class of the page's style sheet. What lies outside the axes is drawn at their edge. */
void ampt_chart_dot(const AmptChart *chart, AmptPoint point, const char *style, const char *label);
void ampt_chart_bar(const AmptChart *chart, double from, double to, double height, const char *style);
/* Through an array of AmptPoint. */
void ampt_chart_line(const AmptChart *chart, const GArray *points, bool in_steps, const char *style,
                     const char *label);
void ampt_chart_mark(const AmptChart *chart, double x, const char *label);
