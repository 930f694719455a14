/* Rarer C constructs. Most can only be pinned, and none may be miscompiled. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>
typedef double real;
typedef real *vec;
typedef real mat[2][2];
struct node {
    struct node *next;
    real w;
    real data[];
};
struct ctx {
    void *user;
    double k;
    struct {
        double in;
    } nest;
};
extern double table[];
extern double old();
double shared_k;
static double vsum(int n, ...)
{
    va_list ap;
    va_start(ap, n);
    double s = 0;
    while (n--) s += va_arg(ap, double);
    va_end(ap);
    return s;
}
static double first(int n, ...)
{
    va_list ap;
    va_start(ap, n);
    double *p = va_arg(ap, double *);
    va_end(ap);
    return p[1];
}
static double **alloc2(int r, int c)
{
    double **a = malloc(r * sizeof(double *) + r * c * sizeof(double));
    double *d = (double *)(a + r);
    for (int i = 0; i < r; i++) a[i] = d + i * c;
    return a;
}
static double **alloc3(int r, int c)
{
    double **a = malloc(r * sizeof *a);
    a[0] = calloc(r * c, sizeof(double));
    for (int i = 1; i < r; i++) a[i] = a[0] + i * c;
    return a;
}
static void getmem(void **p, size_t n)
{
    *p = malloc(n);
    memset(*p, 0, n);
}
static double cb(void *u)
{
    return ((double *)u)[1];
}
static void swapb(void *a, void *b, size_t n)
{
    char t[16];
    memcpy(t, a, n);
    memcpy(a, b, n);
    memcpy(b, t, n);
}
static void *pool(size_t n)
{
    static char mem[256] __attribute__((aligned(16)));
    static size_t used;
    used += n;
    return mem + used - n;
}
static void zero(void *p, int n, size_t size)
{
    memset(p, 0, n * size);
}
static double tr(mat m)
{
    return m[0][0] + m[1][1];
}
#define SHOW(x) printf("value = %.17g\n", (double)(x))
#define SQ(x)                                                                                                \
    ({                                                                                                       \
        typeof(x) t = (x);                                                                                   \
        t *t;                                                                                                \
    })
int main(int argc, char **argv)
{
    real s = 1 + atol(argv[1]) / 64.0;
    register double u = 2 * s;
    volatile double vv = s;
    vec a = malloc(8 * 4), b = a + 1;
    for (int i = 0; i < 4; i++) a[i] = s + i;
    SHOW(*b + vv);
    struct node *n = malloc(sizeof *n + 3 * sizeof(real));
    n->w = s;
    memcpy(n->data, a, 3 * sizeof(real));
    SHOW(n->data[2] + n->w);
    double k[2] = {s, u};
    struct ctx c = {k, s, {u}};
    SHOW(cb(c.user) + c.k + c.nest.in);
    double e[2] = {s, u};
    SHOW(vsum(2, s, u) + first(1, e) + table[1] + old(s) + shared_k);
    double **g = alloc2(2, 2), **h = alloc3(2, 2);
    g[1][1] = h[1][1] = s;
    SHOW(g[1][1] + h[1][1]);
    double *z;
    getmem((void **)&z, 4 * sizeof(double));
    z[3] += u;
    SHOW(z[3]);
    double p = s, q = u;
    swapb(&p, &q, sizeof p);
    SHOW(p - 3 * q);
    double *p1 = pool(16), *p2 = pool(16);
    p1[1] = s;
    p2[0] = u;
    SHOW(p1[1] + p2[0]);
    double zz[4] = {1, 2, 3, 4};
    zero(zz, 3, sizeof(double));
    SHOW(zz[2] + zz[3]);
    mat m = {{s, 0}, {0, u}};
    SHOW(tr(m) + sqrt(s) + pow(s, u) + SQ(u));
    double sp[6] = {[2] = s, [4] = u};
    size_t nb;
    nb = 6 * sizeof(double);
    double *cp = malloc(nb);
    memcpy(cp, sp, nb);
    SHOW(cp[2] + cp[4] + nb);
    double w[4] = {1, 2, 3, 4}, w2[4];
    memcpy((char *)w2 + 8, w, 16);
    SHOW(w2[2]);
    double cmp[2] = {s, s};
    SHOW(memcmp(cmp, cmp + 1, sizeof(double)) + (argc ? cmp : w)[1] + (&cmp[1] - cmp));
    double tt[2] = {s, u};
    double *opt = argc > 5 ? NULL : tt;
    SHOW(opt ? opt[1] : 0);
    return 0;
}
