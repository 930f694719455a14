#include <string.h>
#ifdef __CUDACC__
#define PACKED_DEVICE __device__
#else
#define PACKED_DEVICE
#endif

/* Loops in which a thread takes eight neighbouring elements at once, by loads and stores of 16 bytes. */
namespace packed
{
enum { WIDTH = 8 };

/* What a loop's body gets in place of an array: the one element that it indexes. */
template <class T> struct Lane {
    T *value;
    PACKED_DEVICE T &operator[](long long) const { return *value; }
};

template <class T, bool reads, bool writes> struct Array {
    T *data;
    PACKED_DEVICE Lane<T> lane(long long i) const { return {data + i}; }
};
template <class T> PACKED_DEVICE Array<const T, true, false> in(const T *data) { return {data}; }
template <class T> PACKED_DEVICE Array<T, false, true> out(T *data) { return {data}; }
template <class T> PACKED_DEVICE Array<T, true, true> inout(T *data) { return {data}; }

/* Holds the elements from its construction, and writes them back at its end. */
template <class T, bool reads, bool writes> struct Pack {
    struct alignas(sizeof(T) > 1 ? 16 : 8) Piece {
        unsigned words[sizeof(T) > 1 ? 4 : 2];
    };
    enum { PIECES = WIDTH * sizeof(T) / sizeof(Piece) };
    Piece *home;
    T at[WIDTH];

    PACKED_DEVICE Pack(const T *first) : home((Piece *)first)
    {
        for (int i = 0; reads && i < PIECES; i++) {
            const Piece piece = home[i];
            memcpy(at + i * WIDTH / PIECES, &piece, sizeof piece);
        }
    }
    PACKED_DEVICE ~Pack()
    {
        for (int i = 0; writes && i < PIECES; i++) {
            Piece piece;
            memcpy(&piece, at + i * WIDTH / PIECES, sizeof piece);
            home[i] = piece;
        }
    }
};

template <class Body> struct Singly {
    Body body;
    template <class... T, bool... reads, bool... writes>
    PACKED_DEVICE void operator()(long long first, Pack<T, reads, writes> &&...packs) const
    {
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++) body(first + lane, Lane<T>{packs.at + lane}...);
    }
};

template <class T, bool reads, bool writes>
PACKED_DEVICE Pack<T, reads, writes> pack_of(Array<T, reads, writes>);
template <class T> PACKED_DEVICE Pack<T, true, false> pack_of(Array<const T, true, false>);

/* Each array must be aligned, and none that is written may also come under another name. */
template <class... T, bool... reads, bool... writes>
PACKED_DEVICE bool can_pack(Array<T, reads, writes>... arrays)
{
    const void *const starts[] = {arrays.data...};
    const bool written[] = {writes...};
    bool can = true;
    for (unsigned i = 0; i < sizeof...(T); i++) {
        can &= (size_t)starts[i] % 16 == 0;
        for (unsigned j = 0; j < i; j++) can &= starts[i] != starts[j] || !(written[i] || written[j]);
    }
    return can;
}

/* Packs would idle most threads of a short loop, so it goes element by element, as every loop's end does. */
template <class Body, class Packed, class... Arrays>
PACKED_DEVICE void run(long long thread, long long count, long long threads, Body body, Packed packed,
                       Arrays... arrays)
{
    long long whole = 0;
#ifdef __CUDACC__
    if (count >= 2 * threads && can_pack(arrays...)) whole = count / WIDTH * WIDTH;
#pragma unroll 1
    for (long long first = thread * WIDTH; first < whole; first += threads * WIDTH)
        packed(first, decltype(pack_of(arrays))(arrays.data + first)...);
#pragma unroll 1
#endif
    for (long long i = whole + thread; i < count; i += threads) body(i, arrays.lane(i)...);
}

/* As `for (i = thread; i < count; i += threads) body(i, arrays...)`, over all threads together. */
template <class Body, class... Arrays>
PACKED_DEVICE void for_each(long long thread, long long count, long long threads, Body body, Arrays... arrays)
{
    run(thread, count, threads, body, Singly<Body>{body}, arrays...);
}

/* How many of `count` elements a launch covers, with one thread for each. */
PACKED_DEVICE inline long long covered(long long blocks, unsigned threads, long long count = -1ULL / 2)
{
    return count < blocks * threads ? count : blocks * threads;
}

/* A large launch needs only an eighth of its blocks. */
inline unsigned fewer(unsigned blocks)
{
    const unsigned enough = 1024;
    return blocks <= enough ? blocks : blocks <= enough * WIDTH ? enough : (blocks - 1) / WIDTH + 1;
}
inline unsigned across(unsigned blocks) { return blocks; }
#ifdef __CUDACC__
inline dim3 fewer(dim3 grid) { return dim3(fewer(grid.x), grid.y, grid.z); }
inline unsigned across(dim3 grid) { return grid.x; }
#endif
} // namespace packed
