/* Packed loops that compute on two neighbouring elements at once, in 16 bits. */
namespace packed
{
template <class Value> struct Both {
    PACKED_DEVICE auto operator()(float x, float y) const
    {
        return typename Value::pair{Value(x).bits, Value(y).bits};
    }
    PACKED_DEVICE auto operator()(float x) const { return (*this)(x, x); }
    /* For a value that depends on the index. */
    template <class Index, class Function> PACKED_DEVICE auto of(Index i, Function value) const
    {
        return (*this)(value(i), value(i + 1));
    }

    template <class T> PACKED_DEVICE auto get(const T *at) const { return (*this)(at[0], at[1]); }
    PACKED_DEVICE auto get(const Value *at) const { return typename Value::pair{at[0].bits, at[1].bits}; }
    template <class T, class Pair> PACKED_DEVICE void put(T *at, Pair pair) const
    {
        at[0] = (float)pair.x, at[1] = (float)pair.y;
    }
    template <class Pair> PACKED_DEVICE void put(Value *at, Pair pair) const
    {
        at[0].bits = pair.x, at[1].bits = pair.y;
    }
};

template <class Value, class T, bool reads, bool writes> struct Lanes {
    T *at;
    typename Value::pair pair;

    PACKED_DEVICE Lanes(T *first) : at(first)
    {
        if (reads) pair = Both<Value>().get(at);
    }
    PACKED_DEVICE ~Lanes()
    {
        if (writes) Both<Value>().put(at, pair);
    }
    PACKED_DEVICE Lane<typename Value::pair> lane() { return {&pair}; }
};

template <class Value, class Body> struct Pairwise {
    Body body;
    template <class... T, bool... reads, bool... writes>
    PACKED_DEVICE void operator()(long long first, Pack<T, reads, writes> &&...packs) const
    {
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane += 2)
            body(first + lane, Both<Value>(), Lanes<Value, T, reads, writes>(packs.at + lane).lane()...);
    }
};

/* `pairs` does what `body` does, for the elements i and i + 1. */
template <class Value, class Body, class Pairs, class... Arrays>
PACKED_DEVICE void for_each_pair(long long thread, long long count, long long threads, Body body, Pairs pairs,
                                 Arrays... arrays)
{
    run(thread, count, threads, body, Pairwise<Value, Pairs>{pairs}, arrays...);
}
} // namespace packed
