// The module recapture._core. Python has checked the arguments and made the output arrays;
// this file only unpacks them and releases the GIL. _model/engine.py lists the calls.
#include <chrono>
#include <deque>
#include <string>

#include "python/arguments.hpp"
#include "python/gil.hpp"

namespace recapture {

static py::handle check_cancelled;  // Never released, since it may outlive the interpreter.

// Every 50 ms, lets Python handle signals and cancel this thread's task.
void heartbeat(Index work) {
  using Clock = std::chrono::steady_clock;
  thread_local struct {
    Index work = 0;
    Clock::time_point time = Clock::now();
  } since;
  if ((since.work += work) < 200'000) return;
  since.work = 0;
  if (Clock::now() - since.time < std::chrono::milliseconds(50)) return;
  since.time = Clock::now();
  Unlocked::interrupt(check_cancelled.ptr());
}

namespace {

// NumPy's own copy would release the GIL, without the care that `Unlocked` takes.
template <class T>
Array<T> copy_of(const T* values, std::vector<Index> shape) {
  Array<T> array(shape);
  std::copy_n(values, array.size(), array.mutable_data());
  return array;
}

void tally(py::handle reviews, Index start, Index stop, bool grouped, py::handle counts,
           py::handle missed, py::handle total) {
  const OpenSource open(reviews, {start, stop});
  const TallyOutput out{read_counts({counts}), data<Index>(missed), data<Index>(total)};
  const Needs needs{out.counts.alone != nullptr, out.counts.overlap != nullptr,
                    out.counts.distinct != nullptr, out.counts.pairs != nullptr, grouped};
  const Unlocked unlocked;
  kernels(stop - start).tally(open.source, {start, stop}, needs, out);
}

EstimateOutput read_output(Fields f) {
  return {data<Index>(f[0]),  data<double>(f[1]), data<double>(f[2]),
          data<double>(f[3]), data<double>(f[4]), data<std::uint8_t>(f[5])};
}

void fit(py::handle reviews, Index start, Index stop, py::handle spec, py::handle columns) {
  Evidence evidence({reviews});
  const Method method = read_method(spec);
  const EstimateOutput out = read_output({columns});
  const Unlocked unlocked;
  const auto fitter = method.make_fitter();
  for (Index i = 0; i < stop - start; ++i) {
    const Review& review = evidence[start + i];
    const Fitted fitted = fitter->estimate(review, 0);
    out.found[i] = Index(review.found());
    out.remaining[i] = fitted.remaining;
    out.standard_error[i] = fitted.standard_error;
    out.lower[i] = fitted.lower;
    out.upper[i] = fitted.upper;
    out.status[i] = std::uint8_t(fitted.status);
  }
}

void estimate(py::handle reviews, Index start, Index stop, py::handle spec, py::handle columns) {
  const OpenSource open(reviews, {start, stop});
  const Method method = read_method(spec);
  const EstimateOutput out = read_output({columns});
  const Unlocked unlocked;
  kernels(stop - start).estimate(open.source, {start, stop}, method, out);
}

template <bool small = false>
py::tuple estimate_one(py::handle review, py::handle spec) {
  const OpenSource open(review, {0, 1});
  const Method method = read_method(spec);
  Index found;
  double remaining, standard_error, lower, upper;
  std::uint8_t status;
  {
    std::optional<Unlocked> unlocked;  // Not worth it for a microsecond.
    if (!small || method.make_fitter) unlocked.emplace();
    kernels(1).estimate(open.source, {0, 1}, method,
                        {&found, &remaining, &standard_error, &lower, &upper, &status});
  }
  return py::make_tuple(found, remaining, standard_error, lower, upper, status);
}

// For the commonest call, where checking the array in Python would take as long as the estimate.
// Returns None for anything but a small, valid matrix.
py::object estimate_small(py::handle array, py::handle spec) {
  const py::array cells = array_of(array);
  const bool small =
      cells.ndim() == 2 && cells.size() > 0 && cells.size() <= 16384 && cells.shape(1) <= 1000;
  try {
    if (small && is_readable(cells)) return estimate_one<true>(array, spec);
  } catch (const NotZeroOrOne&) {
  }
  return py::none();
}

py::tuple survey(const py::tuple& items, py::handle review_type, bool typed, py::handle keys,
                 py::handle rows) {
  const auto name = [](const char* text) { return py::handle(PyUnicode_InternFromString(text)); };
  static const py::handle seen = name("seen"), groups = name("groups"), matrix = name("matrix");
  auto* const key = data<std::uint16_t>(keys);
  auto* const height = data<std::int32_t>(rows);
  // Waiting for memory is most of the work, so each loop follows one pointer and fetches ahead.
  const Index count = Index(items.size());
  py::tuple matrices(count);
  for (Index i = 0; i < count; ++i) {
    if (i + 16 < count) {
      const auto* const next = reinterpret_cast<const char*>(Fields{items}[i + 16].ptr());
      __builtin_prefetch(next);
      __builtin_prefetch(next - 32);  // Where an object points to its attributes.
    }
    const py::handle item = Fields{items}[i];
    height[i] = py::type::handle_of(item).is(review_type) && item.attr(seen).is_none() &&
                (!typed || item.attr(groups).is_none());
    py::object cells = height[i] ? item.attr(matrix) : py::reinterpret_borrow<py::object>(item);
    PyTuple_SET_ITEM(matrices.ptr(), i, cells.release().ptr());
  }
  for (Index i = 0; i < count; ++i) {
    if (i + 16 < count) prefetch_shape(Fields{matrices}[i + 16]);
    key[i] = 0;
    if (!is_plain_array(Fields{matrices}[i])) continue;
    const py::array cells = array_of(Fields{matrices}[i]);
    if (cells.ndim() != 2 || !is_readable(cells)) continue;
    const Index defects = cells.shape(0), reviewers = cells.shape(1);
    if (defects > 10'000'000 || reviewers < 1 || reviewers > 1000) continue;
    key[i] = size_classes * reviewers + std::min<Index>(defects / 2, size_classes - 1);
    height[i] *= defects;
  }
  return matrices;
}

// `baseline` is None, True for the first method, or an array.
Details read_details(bool detailed, py::handle baseline) {
  if (!py::isinstance<py::array>(baseline)) return {detailed, !baseline.is_none(), {}};
  const double* const first = data<double>(baseline);
  const Index count = array_of(baseline).shape(1);
  return {detailed, false, {first, first + count, first + 2 * count}};
}

// All the parts under one release of the GIL, which threads would otherwise queue for.
py::list summarise(const py::list& parts, const py::sequence& specs, double effectiveness,
                   bool detailed, py::handle baseline, const py::sequence& errors) {
  struct Part {
    Range range;
    bool relative;
    OpenSource open;
  };
  std::deque<Part> opened;
  for (const py::handle entry : parts) {
    const Fields f{entry};
    const py::handle span = f[PartField::span];
    const Range range{span.attr("start").cast<Index>(), span.attr("stop").cast<Index>()};
    opened.push_back({range, f.get<bool>(PartField::relative), {f[PartField::source], range}});
  }
  const Details details = read_details(detailed, baseline);
  const std::vector<Method> methods = read_methods(specs);
  std::vector<double*> errors_out;
  for (const py::object array : errors) errors_out.push_back(data<double>(array));
  std::vector<Packed> summaries(opened.size() * methods.size());
  {
    const Unlocked unlocked;
    for (Packed* out = summaries.data(); const auto& [range, relative, open] : opened) {
      kernels(range.stop - range.start)
          .summarise(open.source, range, methods, {effectiveness, relative}, details,
                     {out, methods.size()}, errors_out);
      out += methods.size();
    }
  }
  py::list result;
  for (const Packed& summary : summaries) result.append(py::bytes(summary));
  return result;
}

py::bytes score(const Array<double>& columns, double effectiveness, bool relative, bool detailed,
                py::handle baseline) {
  const Details details = read_details(detailed, baseline);
  const Index count = columns.shape(1);
  const auto row = [&](int i) {
    return i < columns.shape(0) ? columns.data() + i * count : nullptr;
  };
  const Outcomes outcomes{count, row(0), row(1), row(2), row(3), row(4), row(5), row(6)};
  Packed summary;
  {
    const Unlocked unlocked;
    summary = kernels(count).score(outcomes, {effectiveness, relative}, details);
  }
  return summary;
}

py::bytes pack_bins(const Array<Index>& bins) {
  static_assert(sizeof(Bin) == 3 * sizeof(Index));
  return pack({reinterpret_cast<const Bin*>(bins.data()), std::size_t(bins.shape(0))});
}

py::bytes merge_summaries(const std::vector<std::string_view>& summaries) {
  Packed total;
  {
    const Unlocked unlocked;
    total = merge(summaries);
  }
  return total;
}

Array<double> describe_summaries(const std::vector<std::string_view>& summaries,
                                 bool keep_infinite) {
  Array<double> rows({summaries.size(), sizeof(Description) / sizeof(double)});
  auto* const out = reinterpret_cast<Description*>(rows.mutable_data());
  {
    const Unlocked unlocked;
    describe(summaries, keep_infinite, out);
  }
  return rows;
}

// The bytes of a `Scenario` for a GPU. `upload(bytes)` copies those there and returns the address.
py::bytes lay_out(py::handle simulation, const py::function& upload) {
  ScenarioTables tables;
  const Scenario s = read_scenario({simulation}, tables, [&]<class T>(const T* first, Index count) {
    const auto view = py::memoryview::from_memory(first, count * Index(sizeof(T)));
    return reinterpret_cast<const T*>(py::cast<std::uintptr_t>(upload(view)));
  });
  return {reinterpret_cast<const char*>(&s), sizeof s};
}

void draw_matrices(py::handle simulation, Index start, Index stop, py::handle cells) {
  const OpenSource open(simulation, {start, stop});
  const Index rows = array_of(cells).shape(1);
  bool* out = data<bool>(cells);
  const Unlocked unlocked;
  kernels(stop - start).draw_matrices(open.source, {start, stop}, rows, out);
}

void profile(py::handle counts, bool equal_reviewers, py::handle values) {
  const CountArrays arrays = read_counts({counts});
  const std::span<double> remainders = values_of(values);
  const Unlocked unlocked;
  kernels(Index(remainders.size())).profile(arrays, equal_reviewers, remainders);
}

void compare(py::handle counts, const py::sequence& specs, py::handle rows) {
  const CountArrays arrays = read_counts({counts});
  const std::vector<Method> methods = read_methods(specs);
  double* const out = data<double>(rows);
  const Unlocked unlocked;
  kernels(1).compare(arrays, methods, out);
}

void rarefy(py::handle counts, py::handle sizes, py::handle curves) {
  const CountArrays arrays = read_counts({counts});
  const std::span<double> reviewers = values_of(sizes);
  const Index reviews = array_of(curves).shape(0);
  double* const out = data<double>(curves);
  const Unlocked unlocked;
  kernels(reviews).rarefy(arrays, reviews, reviewers, out);
}

void ask(py::handle reviews, Index start, Index stop, py::handle spec, int question,
         py::handle answers) {
  Evidence evidence({reviews});
  const auto make = read_bayes({spec});
  double* const rows = data<double>(answers);
  const Unlocked unlocked;
  const auto model = make();
  for (Index i = start; i < stop; ++i) {
    double* const row = rows + i * answer_size;
    std::ranges::copy(model->answer(evidence[i], Question(question), *row), row);
  }
}

// Calls one of the model's members on the first review.
template <auto member>
auto of_first(py::handle review, py::handle spec) {
  Evidence evidence({review});
  const auto make = read_bayes({spec});
  const Unlocked unlocked;
  return std::invoke(member, make(), evidence[0]);
}

py::tuple posterior(py::handle review, py::handle spec) {
  const bayes::Table table = of_first<&bayes::Model::posterior>(review, spec);
  const Index size = table.counts.size();
  return py::make_tuple(copy_of(table.counts.data(), {size}),
                        copy_of(table.chances.data(), {size}));
}

Array<double> explanations(py::handle review, py::handle spec) {
  const auto rows = of_first<&bayes::Model::explanations>(review, spec);
  return copy_of(&rows.data()->weight, {Index(rows.size()), sizeof rows[0] / sizeof(double)});
}

void special(const std::string& name, py::handle values) {
  kernels(array_of(values).size()).special(name.c_str(), values_of(values));
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Kernels* build : supported_kernels()) names.emplace_back(build->name);
  return names;
}

void force_instruction_set(const std::optional<std::string>& name) {
  const Kernels* chosen = nullptr;
  for (const Kernels* build : supported_kernels()) {
    if (name == build->name) chosen = build;
  }
  if (name && !chosen) throw py::value_error("this processor cannot run " + *name);
  forced = chosen;
}

}  // namespace
}  // namespace recapture

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace recapture;
  py::dtype::of<double>();  // The first use of NumPy releases the GIL too.
  py::register_local_exception<NotZeroOrOne>(module, "NotZeroOrOne", PyExc_ValueError);
  module.def("tally", tally);
  module.def("estimate", estimate);
  module.def("estimate_one", estimate_one<>);
  module.def("estimate_small", estimate_small);
  module.def("summarise", summarise);
  module.def("score", score);
  module.def("pack", pack_bins);
  module.def("merge", merge_summaries);
  module.def("lay_out", lay_out);
  module.def("survey", survey);
  module.def("describe", describe_summaries);
  module.def("draw_matrices", draw_matrices);
  module.def("ask", ask);
  module.def("posterior", posterior);
  module.def("explanations", explanations);
  module.def("fit", fit);
  module.def("profile", profile);
  module.def("compare", compare);
  module.def("rarefy", rarefy);
  module.def("on_heartbeat", [](py::function check) { check_cancelled = check.release(); });
  module.def("special", special);
  module.def("instruction_sets", instruction_sets);
  module.def("force_instruction_set", force_instruction_set);
}
