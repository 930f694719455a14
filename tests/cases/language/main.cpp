// Each function prints what one family of C++ constructs computes.
#include "shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>

#define GAMMA 1.4
#define SQUARE(v) ((v) * (v))
#define HALVE(v) (0.5 * (v))
#define LARGER(a, b) std::max(a, b)
#define DECAY(v) exp(-(v) / 3.0)
#define SWAP(type, a, b)                                                                                     \
    {                                                                                                        \
        type kept = a;                                                                                       \
        a = b;                                                                                               \
        b = kept;                                                                                            \
    }

static void show(const char *name, double value)
{
    std::printf("%s = %.17g\n", name, value);
}

static int chosen(float)
{
    return 1;
}
static int chosen(double)
{
    return 2;
}
static int chosen(double, int count)
{
    return 3 + count;
}

static void overloads(double seed)
{
    const double small = seed / 8;
    const float single = 2.5F;
    show("double", chosen(small * 2.0));
    show("float", chosen(single));
    show("promoted", chosen(single * 2.0));
    show("pair", chosen(small, 4));
}

static void declarations(double seed)
{
    FLOAT_TYPE first = seed, *alias = &first, second = 2 * seed, table[2] = {first, second};
    double const third = first + second, fourth(third / 3);
    for (double step = 0.25, sum = 1; step < 1; step += 0.25) second += step * sum;
    const auto deduced = first * fourth;
    auto &same = table[1];
    same += deduced;
    double low, high;
    extremes(Series{first, second, 3.0}, low, &high);
    Triple sides = {low, high, *alias};
    show("declarations", table[0] + table[1] + length_of(sides) + perimeter(low) + perimeter(high, low));
}

static void macros(double seed)
{
    double a = seed, b = 3 * seed, c = 0.5;
    SWAP(double, a, b)
    show("macros",
         (GAMMA - 1.0) * SQUARE(a + 1.0) + HALVE(b) + HALVE(c) + LARGER(a, c) + DECAY(b) + HALVE(3));
}

static double twice(double value)
{
    return 2 * value;
}
static double third_of(double value)
{
    return value / 3;
}

template <class F> static double integrate(F f, double end)
{
    double sum = 0;
    for (int i = 0; i < 8; i++) sum += f(end * i / 8);
    return sum;
}

static void functions(double seed)
{
    double (*const table[])(double) = {twice, third_of};
    double gain = seed;
    auto pick = [&](double value) {
        if (value > gain) return gain;
        return value * 0.5;
    };
    const auto grow = [gain](double &value) -> double { return value += gain; };
    const std::function<double(double)> stored = [](double value) { return value + 1.0; };
    double state = 1;
    show("functions",
         table[0](seed) + table[1](seed) + integrate(pick, 4 * seed) + grow(state) + stored(seed));
}

template <class T> static T dot(const T *a, const T *b, int count);

template <class T, int Count> static T norm(T seed)
{
    T values[Count], *copy = static_cast<T *>(std::malloc(Count * sizeof(T)));
    for (int i = 0; i < Count; i++) copy[i] = values[i] = seed + T(i) / 2;
    const auto raise = [](T &value) { value += 1; };
    const auto halve = [](T value) { return value / 2; };
    raise(values[0]);
    values[1] = halve(values[2]);
    const T result = std::max(dot(values, copy, Count), std::numeric_limits<T>::min());
    std::free(copy);
    return result;
}

template <class T> static T dot(const T *a, const T *b, int count)
{
    T sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

template <class T> static T first_of(const T *values, const T *others)
{
    return values[0] + others[0];
}

template <> int first_of<int>(const int *values, const int *)
{
    return -values[0];
}

template <class... Values> static double total(Values... values)
{
    return (values + ...);
}

static void templates(double seed)
{
    const double half = seed / 2;
    show("templates", norm<double, 4>(seed) + norm<double, 6>(half) + norm<float, 4>(2) + norm<int, 3>(2) +
                          total(seed, half, 1));
    Buffer<double> kept(5), other(5);
    Buffer<int> counts(5);
    std::memset(kept.raw(), 0, kept.bytes());
    for (int i = 0; i < 5; i++) kept[i] += seed * (counts[i] = i);
    other.fill_from(std::vector<double>(5, half));
    show("buffers", kept.mean() + other.mean() + counts.mean());
    show("first", first_of(kept.raw(), other.raw()) + 3 * first_of(counts.raw(), counts.raw()));
    show("bytes", static_cast<double>(other.bytes()));
}

static void classes(double seed)
{
    const double wide = seed * 3;
    Point corners[] = {{seed, wide}, {1, 2}}, sum{0, wide};
    std::vector<Point> more = {{wide, seed}};
    more.push_back({seed, 0.5});
    for (const Point &corner : corners) sum += 0.5 * corner;
    Disc disc{wide};
    disc.weight() += more[1].x;
    const std::unique_ptr<Shape> shape = std::make_unique<Disc>(seed);
    show("classes", sum.x + sum.y + disc.area() + shape->area());
}

static void containers(double seed)
{
    std::vector<std::vector<double>> grid(2, std::vector<double>(3, seed));
    std::array<double, 3> row{{seed, 2 * seed, 1.0}};
    auto owned = std::make_unique<double[]>(3);
    double *plain = new double[3]{seed, seed, 4};
    std::copy(row.begin(), row.end(), owned.get());
    std::sort(plain, plain + 3, [](double a, double b) { return a > b; });
    std::swap(grid[0], grid[1]);
    show("containers", std::accumulate(grid[0].begin(), grid[0].end(), 0.0) + owned[1] + plain[0] +
                           std::min({seed, row[1]}));
    delete[] plain;
}

int main(int, char **argv)
{
    const double seed = 1 + std::atol(argv[1]) % 100 / 128.0;
    for (auto run : {overloads, declarations, macros, functions, templates, classes, containers}) run(seed);
}
