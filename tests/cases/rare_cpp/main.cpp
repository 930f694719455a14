// Rarer C++ constructs. Many can only be pinned, and none may be miscompiled.
#include <algorithm>
#include <cassert>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <numeric>
#include <omp.h>
#include <sstream>
#include <tuple>
#include <vector>
using namespace std;
#define REAL double
#define IDX(a, i, j) a[(i)*3 + (j)]
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ZERO (REAL)0.0
#define AXPY(y, a, x)                                                                                        \
    do {                                                                                                     \
        REAL t_ = (a) * (x);                                                                                 \
        y += t_;                                                                                             \
    } while (0)
#define FIELD(n) double n;
#define PTR double *
namespace phys
{
namespace
{
const double G = 9.81;
struct Params {
    double dt = 0.1, len;
    static double shared;
    static constexpr double c = 2.0;
    FIELD(extra)
};
double Params::shared = 3;
} // namespace
inline double energy(const Params &p, double m = G)
{
    return m * p.len * p.dt + Params::shared + p.c;
}
} // namespace phys
struct Vec {
    double v[3];
    double &operator[](int i)
    {
        return v[i];
    }
    const double &operator[](int i) const
    {
        return v[i];
    }
    friend Vec operator+(const Vec &a, const Vec &b)
    {
        return Vec{{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
    }
    operator double() const
    {
        return v[0];
    }
};
struct Base {
    double b;
    Base(double x = 1) : b(x)
    {
    }
    virtual ~Base()
    {
    }
    virtual void step(double *a)
    {
        a[0] += b;
    }
};
struct Der : Base {
    using Base::Base;
    vector<double> hist;
    void step(double *a) override
    {
        hist.push_back(a[0] *= b);
    }
};
template <typename T = double> struct Mat {
    vector<T> d;
    int n;
    Mat(int n) : d(n * n, T(1)), n(n)
    {
    }
    T &operator()(int i, int j)
    {
        return d[i * n + j];
    }
    Mat operator*(T s) const
    {
        Mat r(n);
        for (int i = 0; i < n * n; i++) r.d[i] = std::max(d[i] * s, T(0.5));
        return r;
    }
    static T unit()
    {
        return 1;
    }
};
template <typename T> struct Tr {
    typedef T type;
};
template <> struct Tr<float> {
    typedef int type;
};
template <typename A, typename B> auto mix(A a, B b) -> decltype(a + b)
{
    return a + b;
}
template <typename T> void fill(Mat<T> &m, T x)
{
    for (auto &e : m.d) e = x;
}
template <int N> double horner(const double (&c)[N], double x)
{
    double r = c[N - 1];
    for (int i = N - 2; i >= 0; --i) r = r * x + c[i];
    return r;
}
template <int N> double fact(double x)
{
    if constexpr (N == 0)
        return x;
    else
        return N * fact<N - 1>(x);
}
template <typename T, bool Real = is_floating_point_v<T>> double part(T x)
{
    T twice = x + x;
    if constexpr (Real)
        return twice;
    else
        return twice.real();
}
template <typename T> T early(T x)
{
    Mat<T> grid(1);
    grid(0, 0) = x * x;
    return late(grid);
}
template <typename T> T late(Mat<T> &grid)
{
    return grid(0, 0);
}
template <typename T> T running_sum(T x)
{
    static T sum;
    return sum += x;
}
double rec(double *a, int n)
{
    return n ? a[n - 1] + rec(a, n - 1) : 0;
}
const double &pick(const double &a, const double &b)
{
    return a > b ? a : b;
}
double *advance(double *p, int k)
{
    static int calls;
    calls++;
    return p + k;
}
pair<double, double> two(double x)
{
    return {x, 2 * x};
}
tuple<double, int> tup(double x)
{
    return make_tuple(x, 1);
}
typedef double (*Fn)(double);
struct Op {
    Fn f;
    double w;
};
double cube(double x)
{
    return x * x * x;
}
void apply(double *out, const double *in, int n, Fn f)
{
    for (int i = 0; i < n; i++) out[i] = f(in[i]);
}
static_assert(sizeof(Vec) == 24, "");
struct Sum {
    double s = 0;
    void operator()(double &x)
    {
        s += x;
        x = 0;
    }
};
#define SHOW(x) printf("value = %.17g\n", (double)(x))
int main(int, char **argv)
{
    auto t0 = chrono::steady_clock::now();
    double s = 1 + atol(argv[1]) / 64.0, u = s * 2, m[9] = {1, 2, 3, s}, *q = m + 1, **qq = &q;
    IDX(m, 1, 1) = MAX(s * 0.5, u) + ZERO;
    AXPY(u, s, m[0]);
    SHOW(IDX(m, 1, 1) + u + **qq);
    phys::Params p;
    p.len = s;
    p.extra = u;
    SHOW(phys::energy(p) + p.extra);
    Vec a{{s, u, 1}}, b = a + a;
    SHOW(b[1] + double(a));
    Der d(s);
    Base *bp = &d;
    double one[1] = {u};
    bp->step(one);
    SHOW(one[0] + d.hist[0]);
    Mat<> md(2);
    Mat<double> me(2);
    Mat<REAL> mf = me * s;
    fill(me, u);
    md(0, 0) = s;
    SHOW(md(0, 0) + mf(1, 1) + me(0, 1) + Mat<double>::unit());
    Tr<double>::type tt = s;
    SHOW(tt + mix(s, u) + mix(s, 2));
    double c[] = {1, s, 0.5};
    SHOW(horner(c, u) + fact<3>(s) + rec(c, 3) + pick(s, u) + *advance(c, 1));
    auto [x, y] = two(s);
    SHOW(x + y + get<0>(tup(u)));
    complex<double> z(s, u);
    z *= s;
    SHOW(abs(z * u) + z.real());
    SHOW(part(z) + part(u) + early(u));
    SHOW(running_sum(s));
    SHOW(running_sum(u));
    struct Local {
        double kept;
        double scaled(double *by) const { return kept * *by; }
    };
    double by = u;
    SHOW(Local{s}.scaled(&by));
    map<int, double> mp;
    mp[1] = s;
    mp[1] += u;
    SHOW(mp[1]);
    Op op{cube, s};
    double o[3];
    apply(o, c, 3, op.f);
    apply(o, o, 3, sqrt);
    SHOW(o[1] * op.w);
    vector<double> v(4, s), w(v);
    v.emplace_back(u);
    w.assign(v.begin(), v.end());
    v.insert(v.end(), w.begin(), w.end());
    SHOW(inner_product(w.begin(), w.end(), v.begin(), 0.0));
    SHOW(for_each(w.begin(), w.end(), Sum()).s);
    transform(v.begin(), v.end(), v.begin(), [&](double e) { return e * s; });
    SHOW(v.back());
    double acc = 0;
#pragma omp parallel for reduction(+ : acc)
    for (int i = 0; i < 9; i++) acc += m[i] * abs(s - i) + min<double>(s, i);
    SHOW(acc);
    assert(acc > 0);
    istringstream in("1.5 2.5");
    double r1, r2[1];
    in >> r1 >> r2[0];
    cout.precision(17);
    cout << "w = " << r1 * r2[0] << endl;
    PTR pp = c;
    SHOW(pp[1]);
    long double big = s;
    big += u;
    float f = s * 0.3;
    f *= 1.5;
    int k = s * 10;
    k += u;
    SHOW(big + f + k);
    if (double tmp = s * u; tmp > 1) SHOW(tmp);
    switch (k) {
    case 1:
        double cc, dd;
        cc = dd = 1;
        break;
    }
    double n1 = s, n2 = u;
    swap(n1, n2);
    (n1 > n2 ? n1 : n2) += 1;
    n1++;
    SHOW(n1 - n2 * 3 + (n1, n2) + !n1 + (n1 && n2));
    auto gen = [](auto e) { return e * 2; };
    SHOW(gen(s) + gen(2));
    double el = chrono::duration<double>(chrono::steady_clock::now() - t0).count();
    return el < 0;
}
