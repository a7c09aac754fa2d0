// From the bindings' Python arguments, which are already checked, to the kernels' plain data.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <string_view>

#include "cpu/api.hpp"

namespace recapture {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

inline std::atomic<const Kernels*> forced = nullptr;

// A single vector finishes a review or two sooner than a pack of four does.
inline const Kernels& kernels(Index reviews) {
  if (const Kernels* build = forced) return *build;
  return *(reviews <= 2 ? supported_kernels().front() : supported_kernels().back());
}

// Never converts, since a converted copy would not outlive this call.
template <class T>
T* data(py::handle array) {
  if (array.is_none()) return nullptr;
  if (!py::isinstance<Array<T>>(array)) throw py::type_error("expected a contiguous array");
  return const_cast<T*>(py::reinterpret_borrow<Array<T>>(array).data());
}

inline py::array array_of(py::handle object) { return py::reinterpret_borrow<py::array>(object); }

// One of the named tuples in python/recapture/_model/declarations.py.
struct Fields {
  py::handle tuple;
  py::handle operator[](Index i) const { return PyTuple_GET_ITEM(tuple.ptr(), i); }
  template <class T>
  T get(int i) const {
    return (*this)[i].cast<T>();
  }
};

inline bayes::Kind read_kind(Fields f) {
  using F = KindField;
  return {f.get<double>(F::weight),
          f.get<double>(F::detection),
          f.get<double>(F::detection_sd),
          f.get<double>(F::difficulty_sd),
          f.get<double>(F::difficulty_sd_spread),
          f.get<double>(F::blind_share),
          f.get<double>(F::blind_share_spread)};
}

// Returns a function that makes the model, which takes time and needs no GIL.
inline auto read_bayes(Fields spec) {
  using F = BeliefField;
  const Fields f{spec[SpecField::prior]};
  bayes::Belief belief{{},
                       f.get<double>(F::reviewer_sd),
                       f.get<double>(F::misfit),
                       f.get<double>(F::defects),
                       f.get<double>(F::defects_spread)};
  for (const py::handle kind : f[F::kinds]) belief.kinds.push_back(read_kind({kind}));
  // Even one review fills the widest vectors.
  const bayes::MakeModel make = bayes_for(forced ? *forced : *supported_kernels().back());
  return [=, level = spec.get<double>(SpecField::level)] { return make(belief, level); };
}

// Each method that fits one review at a time reads its own settings here.
inline MakeFitter read_fitter(Estimator estimator, Fields spec) {
  switch (estimator) {
    case Estimator::bayes:
      return read_bayes(spec);
    default:
      return {};
  }
}

inline Method read_method(py::handle spec) {
  using F = SpecField;
  const Fields f{spec};
  const auto estimator = Estimator(f.get<int>(F::estimator));
  using Pairs = decltype(Method::interactions);
  const bool interacts = py::len(f[F::interactions]) > 0;
  return {
      {estimator, Bound(f.get<int>(F::bound)), f.get<int>(F::option), f.get<bool>(F::grouped),
       f.get<double>(F::z), f.get<double>(F::radius), f.get<bool>(F::equal_reviewers), interacts},
      f.get<int>(F::every_column_below),
      read_fitter(estimator, f),
      interacts ? f.get<Pairs>(F::interactions) : Pairs{}};
}

inline std::vector<Method> read_methods(const py::sequence& specs) {
  std::vector<Method> methods;
  for (const py::object spec : specs) methods.push_back(read_method(spec));
  return methods;
}

inline CountArrays read_counts(Fields f) {
  using F = CountArraysField;
  const py::array frequencies = array_of(f[F::frequencies]);
  return {int(frequencies.shape(2)),       int(frequencies.shape(1)), data<Index>(frequencies),
          data<Index>(f[F::per_reviewer]), data<Index>(f[F::alone]),  data<double>(f[F::overlap]),
          data<Index>(f[F::distinct]),     data<Index>(f[F::pairs])};
}

inline Matrices read_matrices(const py::array& cells) {
  const auto rows = cells.ndim() - 2;
  return {static_cast<const char*>(cells.data()),
          int(cells.itemsize()),
          cells.dtype().kind() == 'f',
          cells.dtype().kind() == 'b',
          rows ? cells.shape(0) : 1,
          cells.shape(rows),
          int(cells.shape(rows + 1)),
          rows ? cells.strides(0) : 0,
          cells.strides(rows),
          cells.strides(rows + 1)};
}

inline bool is_readable(const py::array& cells) {
  const py::dtype type = cells.dtype();
  return std::strchr("biuf", type.kind()) && std::strchr("=|", type.byteorder()) &&
         type.itemsize() <= 8;
}

inline bool is_plain_array(py::handle item) {
  return Py_TYPE(item.ptr()) == py::detail::npy_api::get().PyArray_Type_;
}

inline void prefetch_shape(py::handle item) {
  if (is_plain_array(item)) __builtin_prefetch(py::detail::array_proxy(item.ptr())->dimensions);
}

inline MatrixList read_list(Fields f, Range range, std::vector<Matrices>& items) {
  using F = ListedField;
  const Fields reviews{f[F::matrices]};
  const Index* const places = data<Index>(f[F::places]);
  MatrixList list{{}, range.start, 0, f.get<int>(F::reviewers)};
  items.reserve(range.stop - range.start);
  for (Index i = range.start; i < range.stop; ++i) {
    // The places jump about, and an array keeps its shape elsewhere again.
    if (i + 16 < range.stop) {
      __builtin_prefetch(reviews[places[i + 16]].ptr());
      prefetch_shape(reviews[places[i + 8]]);
    }
    const py::array cells = array_of(reviews[places[i]]);
    if (cells.ndim() != 2 || cells.shape(1) != list.reviewers || !is_readable(cells))
      throw py::value_error("a review in the list has changed its shape");
    list.most_defects =
        std::max(list.most_defects, items.emplace_back(read_matrices(cells)).defects);
  }
  list.items = items;
  return list;
}

// What a `Scenario` points to.
struct ScenarioTables {
  std::vector<DefectType> types;
  std::vector<Chance> finds;
  std::vector<Rough> rough;
};

// `place(items, count)` returns the address at which the kernels will find those items.
template <class Place>
Scenario read_scenario(Fields f, ScenarioTables& tables, Place place) {
  using F = SimulationField;
  Scenario s{};
  std::ranges::copy(f.get<std::array<std::uint64_t, 3>>(F::key), s.key);
  s.reviewers = f.get<int>(F::reviewers);
  s.difficulty = Difficulty(f.get<int>(F::difficulty));
  s.random_count = f.get<bool>(F::random_count);
  s.shape = f.get<std::array<double, 2>>(F::shape);
  s.dependence = Chance(f.get<double>(F::dependence));
  s.undetectable = Chance(f.get<double>(F::undetectable));
  for (const py::handle entry : f[F::types]) {
    using T = DefectTypeField;
    const Fields type{entry};
    const py::array probabilities = array_of(type[T::probabilities]);
    const double* const p = data<double>(probabilities);
    const bool per_defect = probabilities.ndim() == 2;
    s.has_unequal |= per_defect || s.difficulty != Difficulty::equal;
    tables.types.push_back({type.get<Index>(T::size),
                            per_defect ? place(p, probabilities.size()) : nullptr,
                            type.get<bool>(T::direct), type.get<double>(T::false_alarms)});
    for (int j = 0; j < s.reviewers; ++j) {
      tables.finds.emplace_back(per_defect ? 0 : p[j]);
      tables.rough.push_back(prepare_rough(s, j, tables.finds.back().p));
    }
  }
  s.type_count = int(tables.types.size());
  s.types = place(tables.types.data(), tables.types.size());
  s.finds = place(tables.finds.data(), tables.finds.size());
  s.rough = place(tables.rough.data(), tables.rough.size());
  return s;
}

inline Panels read_panels(Fields f) {
  using F = PanelsField;
  const py::array columns = array_of(f[F::columns]), groups = array_of(f[F::groups]);
  return {data<std::uint64_t>(columns),
          data<std::uint64_t>(f[F::subsets]),
          data<Index>(f[F::members]),
          data<std::uint64_t>(groups),
          columns.shape(1),
          f.get<Index>(F::panels),
          f.get<Index>(F::total),
          int(columns.shape(0)),
          f.get<int>(F::reviewers),
          int(groups.shape(0)),
          f.get<int>(F::cut)};
}

// A source, with the memory that it points into.
struct OpenSource {
  OpenSource(py::handle object, Range range) {
    if (!PyTuple_Check(object.ptr())) {
      source = read_matrices(array_of(object));
      return;
    }
    const std::string_view kind = Py_TYPE(object.ptr())->tp_name;
    if (kind == "CountArrays")
      source = read_counts({object});
    else if (kind == "Simulation")
      source = read_scenario({object}, tables, [](const auto* first, Index) { return first; });
    else if (kind == "Listed")
      source = read_list({object}, range, items);
    else if (kind == "Panels")
      source = read_panels({object});
    else
      throw py::type_error("expected a source of reviews");
  }

  ScenarioTables tables;
  std::vector<Matrices> items;
  Source source;
};

inline std::span<double> values_of(py::handle array) {
  return {data<double>(array), std::size_t(array_of(array).size())};
}

// Reviews for a `Fitter`, which may differ in their reviewers, rounds and known misses.
class Evidence {
 public:
  explicit Evidence(Fields f)
      : groups(array_of(f[F::panels]).shape(1)),
        rounds(array_of(f[F::panels]).shape(2)),
        columns(array_of(f[F::frequencies]).shape(2)),
        panels(data<Index>(f[F::panels])),
        frequencies(data<Index>(f[F::frequencies])),
        squares(data<double>(f[F::squares])),
        known(data<Index>(f[F::known])),
        reviewers(data<Index>(f[F::reviewers])) {}

  // It lasts until the next call.
  const Review& operator[](Index i) {
    review.squares = squares[i];
    review.known = double(known[i]);
    review.reviewers = int(reviewers[i]);
    review.groups.resize(groups);
    for (Index row = i * groups; Group& group : review.groups) {
      group.panels.assign(panels + row * rounds, panels + (row + 1) * rounds);
      std::erase(group.panels, 0);
      const Index* const first = frequencies + row++ * columns;
      group.frequencies.assign(first,
                               first + std::reduce(group.panels.begin(), group.panels.end()));
    }
    heartbeat(200 * groups);
    return review;
  }

 private:
  using F = EvidenceField;
  Index groups, rounds, columns;
  const Index *panels, *frequencies;
  const double* squares;
  const Index *known, *reviewers;
  Review review;
};

}  // namespace recapture
