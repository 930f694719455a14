#include "report/page.h"

#include <math.h>

enum { WIDTH = 520, HEIGHT = 290, LEFT = 58, RIGHT = 505, TOP = 18, BOTTOM = 245, MOST_TICKS = 7 };

/* Source and logs come in any encoding. */
void ampt_page_add(GString *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(markup, -1);
    g_string_append(page, valid);
}

static double scaled(const AmptAxis *axis, double value)
{
    return axis->logarithmic ? log10(value) : value;
}

static double share_of(const AmptAxis *axis, double value)
{
    const double least = scaled(axis, axis->least);
    return (scaled(axis, fmin(fmax(value, axis->least), axis->greatest)) - least) /
           (scaled(axis, axis->greatest) - least);
}

static AmptPoint place(const AmptChart *chart, AmptPoint point)
{
    return (AmptPoint){LEFT + (RIGHT - LEFT) * share_of(&chart->x, point.x),
                       BOTTOM - (BOTTOM - TOP) * share_of(&chart->y, point.y)};
}

/* Widens the axis to round numbers, and returns the step between them. */
static double round_out(AmptAxis *axis)
{
    double least = scaled(axis, axis->least), greatest = scaled(axis, axis->greatest);
    if (!(greatest > least)) greatest = least + 1;
    double step = axis->logarithmic ? 1 : pow(10, floor(log10((greatest - least) / MOST_TICKS)));
    for (guint i = 0; (greatest - least) / step > MOST_TICKS; i++) step *= i % 3 == 1 ? 2.5 : 2;
    least = floor(least / step) * step;
    greatest = ceil(greatest / step) * step;
    axis->least = axis->logarithmic ? pow(10, least) : least;
    axis->greatest = axis->logarithmic ? pow(10, greatest) : greatest;
    return step;
}

static void draw_ticks(const AmptChart *chart, const AmptAxis *axis, double step)
{
    const double least = scaled(axis, axis->least);
    for (int i = 0; i <= lround((scaled(axis, axis->greatest) - least) / step); i++) {
        const double value = axis->logarithmic ? pow(10, least + i * step) : least + i * step;
        const AmptPoint at = place(chart, (AmptPoint){value, value});
        if (axis == &chart->x)
            ampt_page_add(chart->page, "<path class=grid d='M%.1f %dV%d'/><text x=%.1f y=%d>%g</text>", at.x,
                          TOP, BOTTOM, at.x, BOTTOM + 16, value);
        else
            ampt_page_add(chart->page,
                          "<path class=grid d='M%d %.1fH%d'/><text class=end x=%d y=%.1f>%g</text>", LEFT,
                          at.y, RIGHT, LEFT - 6, at.y + 4, value);
    }
}

AmptChart ampt_chart_open(GString *page, const char *title, AmptAxis x, AmptAxis y)
{
    const double x_step = round_out(&x), y_step = round_out(&y);
    const AmptChart chart = {page, x, y};
    ampt_page_add(page,
                  "<svg viewBox='0 0 %d %d' role=img aria-label='%s'><text x=%d y=%d>%s</text>"
                  "<text transform='translate(14 %d) rotate(-90)'>%s</text>",
                  WIDTH, HEIGHT, title, (LEFT + RIGHT) / 2, HEIGHT - 8, x.title, (TOP + BOTTOM) / 2, y.title);
    draw_ticks(&chart, &chart.x, x_step);
    draw_ticks(&chart, &chart.y, y_step);
    return chart;
}

void ampt_chart_close(const AmptChart *chart)
{
    ampt_page_add(chart->page, "</svg>\n");
}

void ampt_chart_dot(const AmptChart *chart, AmptPoint point, const char *style, const char *label)
{
    const AmptPoint at = place(chart, point);
    ampt_page_add(chart->page, "<circle class='%s' cx=%.1f cy=%.1f r=3.5><title>%s</title></circle>", style,
                  at.x, at.y, label);
}

void ampt_chart_bar(const AmptChart *chart, double from, double to, double height, const char *style)
{
    const AmptPoint left = place(chart, (AmptPoint){from, height}),
                    right = place(chart, (AmptPoint){to, height});
    ampt_page_add(chart->page, "<path class='%s' d='M%.1f %dV%.1fH%.1fV%dz'/>", style, left.x, BOTTOM, left.y,
                  right.x, BOTTOM);
}

void ampt_chart_line(const AmptChart *chart, const GArray *points, bool in_steps, const char *style,
                     const char *label)
{
    ampt_page_add(chart->page, "<path class='line %s' d='", style);
    for (guint i = 0; i < points->len; i++) {
        const AmptPoint at = place(chart, g_array_index(points, AmptPoint, i));
        ampt_page_add(chart->page, "%s%.1f%s%.1f",
                      !i         ? "M"
                      : in_steps ? "H"
                                 : "L",
                      at.x, i && in_steps ? "V" : " ", at.y);
    }
    ampt_page_add(chart->page, "'><title>%s</title></path>", label);
}

void ampt_chart_mark(const AmptChart *chart, double x, const char *label)
{
    const double at = place(chart, (AmptPoint){x, chart->y.least}).x;
    ampt_page_add(chart->page, "<path class=mark d='M%.1f %dV%d'/><text x=%.1f y=%d>%s</text>", at, TOP,
                  BOTTOM, fmin(at, RIGHT - 20), TOP - 5, label);
}
