#pragma once
#include <cstddef>
#include <vector>

#define FLOAT_TYPE double
namespace units
{
typedef double Length;
}
using Series = std::vector<double>;
typedef double Triple[3];

extern double scale, offset;
units::Length perimeter(units::Length, FLOAT_TYPE width = 2.0);
void extremes(const Series &series, double &low, double *high);
double length_of(const Triple sides);

struct Point {
    double x, y;
    Point &operator+=(const Point &other);
};
Point operator*(double factor, const Point &point);

class Shape
{
  public:
    virtual ~Shape() = default;
    virtual double area() const = 0;
};

class Disc : public Shape
{
  public:
    explicit Disc(double radius) : radius_{radius}, weight_(0.5 * radius)
    {
    }
    double area() const override;
    double &weight()
    {
        return weight_;
    }

  private:
    double radius_, weight_, rim_ = 0.125;
};

template <class T> class Buffer
{
  public:
    typedef T value_type;
    explicit Buffer(std::size_t count) : values_(new T[count]()), count_(count)
    {
    }
    Buffer(const Buffer &) = delete;
    ~Buffer()
    {
        delete[] values_;
    }
    value_type &operator[](std::size_t i)
    {
        return values_[i];
    }
    T *raw()
    {
        return bytes() > 0 ? values_ : nullptr;
    }
    std::size_t bytes() const
    {
        return count_ * sizeof(T);
    }
    T mean() const;
    template <class Other> void fill_from(const Other &other)
    {
        for (std::size_t i = 0; i < count_; i++) values_[i] = other[i];
    }

  private:
    T *values_;
    std::size_t count_;
};

template <class T> T Buffer<T>::mean() const
{
    T sum = 0;
    for (std::size_t i = 0; i < count_; i++) sum += values_[i];
    return sum / T(count_);
}
