#ifdef __CUDACC__
#include <FORMAT_HEADER>

/* A number that is stored in 16 bits, and computes as a float. */
struct FORMAT_value {
    typedef FORMAT_BITS2 pair;
    FORMAT_BITS bits;

    FORMAT_value() = default;
    __host__ __device__ explicit FORMAT_value(float x) : bits(x) {}
    __host__ __device__ operator float() const { return bits; }
    __host__ __device__ FORMAT_value &operator=(float x) { return *this = FORMAT_value(x); }
    template <class T> __host__ __device__ FORMAT_value &operator+=(T x) { return *this = *this + x; }
    template <class T> __host__ __device__ FORMAT_value &operator-=(T x) { return *this = *this - x; }
    template <class T> __host__ __device__ FORMAT_value &operator*=(T x) { return *this = *this * x; }
    template <class T> __host__ __device__ FORMAT_value &operator/=(T x) { return *this = *this / x; }

    friend __device__ float __ldg(const FORMAT_value *from) { return __ldg(&from->bits); }
    friend __device__ float atomicAdd(FORMAT_value *to, float x) { return atomicAdd(&to->bits, x); }
};
#else
typedef float FORMAT_value;
#endif
