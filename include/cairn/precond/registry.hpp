#pragma once

#include <cairn/precond/detail/lu.hpp>
#include <cairn/precond/dilu.hpp>
#include <cairn/precond/ilu.hpp>
#include <cairn/precond/jacobi.hpp>
#include <cairn/precond/sor.hpp>

namespace cairn {

namespace detail {

/// No preconditioning.
template <class Scalar, class Device>
class Identity : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Preconditioner<Scalar, Device>::Preconditioner;

  void apply(const Vector& x, Vector& y) const override { y.copy_from(x); }
  std::string description() const override { return "none"; }
};

template <class Scalar, class Device>
using PreconditionerPtr = std::shared_ptr<Preconditioner<Scalar, Device>>;
template <class Scalar, class Device>
using Maker = std::function<PreconditionerPtr<Scalar, Device>(const DistCsrMatrix<Scalar, Device>&,
                                                              const Options&)>;

/// The Maker of a class, which gets the options if it takes any.
template <class Method>
std::shared_ptr<Method> make(const typename Method::Matrix& matrix, const Options& options) {
  if constexpr (std::is_constructible_v<Method, decltype(matrix), const Options&>) {
    return std::make_shared<Method>(matrix, options);
  } else {
    return std::make_shared<Method>(matrix);
  }
}

/// Makes the preconditioners that need no other: the application's, and Cairn's that have one
/// level. Collective, and belongs inside Communicator::collectively().
template <class Scalar, class Device>
class Registry {
 public:
  static PreconditionerPtr<Scalar, Device> make_by_name(const DistCsrMatrix<Scalar, Device>& matrix,
                                                        const Options& options);
};

template <class Scalar, class Device>
PreconditionerPtr<Scalar, Device> Registry<Scalar, Device>::make_by_name(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options& options) {
  using Type = PreconditionerType;
  std::map<std::string, Maker<Scalar, Device>> makers{
      {Type::none, make<Identity<Scalar, Device>>},   {Type::jacobi, make<Jacobi<Scalar, Device>>},
      {Type::pbjacobi, make<Jacobi<Scalar, Device>>}, {Type::sor, make<Sor<Scalar, Device>>},
      {Type::ilu, make<Ilu<Scalar, Device>>},         {Type::dilu, make<Dilu<Scalar, Device>>},
      {Type::bjacobi, make<Ilu<Scalar, Device>>},     {Type::lu, make<Lu<Scalar, Device>>}};
  for (const auto& method : options.registered) {
    if (const auto* maker = std::any_cast<Maker<Scalar, Device>>(&method.make))
      makers[method.name] = *maker;
  }
  const auto found = makers.find(options.pc.type);
  if (found == makers.end())
    throw Error(text("no preconditioner '", options.pc.type,
                     "' is registered for this scalar type and device"));
  return found->second(matrix, options);
}

CAIRN_EXTERN(Registry, DefaultDevice)

}  // namespace detail

/// Makes `name` a value of -pc_type in `options`, under any prefix too. Call it on all ranks,
/// before the options are read.
///
/// `Method` derives from Preconditioner, and is made from a matrix and a `Method::Options`. That is
/// a struct whose declare(OptionTable&) adds its fields to the table.
template <class Method>
void register_preconditioner(Options& options, const std::string& name) {
  using Own = typename Method::Options;
  const auto& taken = PreconditionerType::all;
  if (std::count(taken.begin(), taken.end(), name) > 0)
    throw Error("the name '" + name + "' is that of one of Cairn's own preconditioners");
  const detail::Maker<typename Method::value_type, typename Method::device_type> make =
      [](const auto& matrix, const Options& given) {
        return std::make_shared<Method>(matrix, Options::Preconditioner(given.pc).of<Own>());
      };
  options.registered.push_back(
      {name, [](OptionTable& table, Options::Preconditioner& pc) { pc.of<Own>().declare(table); },
       make});
}

}  // namespace cairn
