#pragma once

#include <complex>
#include <concepts>
#include <ostream>

namespace Kokkos {

/// Unlike std::complex, it converts between precisions and mixes with any real number.
template <class T>
class alignas(2 * sizeof(T)) complex {
 public:
  using value_type = T;

  complex() = default;
  constexpr complex(T re, T im = 0) : re_(re), im_(im) {}
  template <class U>
  complex(const complex<U>& other) : complex(T(other.real()), T(other.imag())) {}
  complex(const std::complex<T>& other) : complex(other.real(), other.imag()) {}
  operator std::complex<T>() const { return {re_, im_}; }

  constexpr T real() const { return re_; }
  constexpr T imag() const { return im_; }
  constexpr T& real() { return re_; }
  constexpr T& imag() { return im_; }

  complex operator-() const { return {-re_, -im_}; }
  complex& operator+=(complex z) { return *this = {re_ + z.re_, im_ + z.im_}; }
  complex& operator-=(complex z) { return *this += -z; }
  complex& operator*=(complex z) {
    return *this = {re_ * z.re_ - im_ * z.im_, re_ * z.im_ + im_ * z.re_};
  }
  complex& operator/=(complex z) { return *this = std::complex<T>(*this) / std::complex<T>(z); }

  friend std::ostream& operator<<(std::ostream& stream, complex z) {
    return stream << std::complex<T>(z);
  }

 private:
  T re_{};
  T im_{};
};

namespace Impl {

template <class T>
  requires std::is_arithmetic_v<T>
T part_of(T);
template <class T>
T part_of(complex<T>);

/// For two numbers of which one at least is complex.
template <class A, class B>
  requires(!std::is_arithmetic_v<A> || !std::is_arithmetic_v<B>)
using Common = complex<decltype(part_of(std::declval<A>()) + part_of(std::declval<B>()))>;

}  // namespace Impl

template <class A, class B, class Z = Impl::Common<A, B>>
Z operator+(A a, B b) {
  return Z(a) += Z(b);
}
template <class A, class B, class Z = Impl::Common<A, B>>
Z operator-(A a, B b) {
  return Z(a) -= Z(b);
}
template <class A, class B, class Z = Impl::Common<A, B>>
Z operator*(A a, B b) {
  return Z(a) *= Z(b);
}
template <class A, class B, class Z = Impl::Common<A, B>>
Z operator/(A a, B b) {
  return Z(a) /= Z(b);
}
template <class A, class B, class Z = Impl::Common<A, B>>
bool operator==(A a, B b) {
  return Z(a).real() == Z(b).real() && Z(a).imag() == Z(b).imag();
}

template <class T>
T abs(complex<T> z) {
  return std::hypot(z.real(), z.imag());
}
template <class T>
complex<T> polar(T radius, T angle) {
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

}  // namespace Kokkos
