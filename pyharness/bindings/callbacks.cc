#include <cxxabi.h>
#include <unistd.h>

#include <string>
#include <utility>

#include "bindings.h"
#include "feedline/error.h"
#include "samples.h"

namespace feedline::python {
namespace {

/// At exit, Python ends a daemon thread that wants the GIL by unwinding its stack, which would run
/// our destructors without the GIL. Such a thread is parked instead.
template <typename Function>
auto parked_at_exit(const Function& function) {
  try {
    return function();
  } catch (abi::__forced_unwind&) {
    for (;;) pause();
  }
}

/// A callback's exception, waiting for its turn. The Callback keeps the object: see WeakObject.
struct HeldException : std::exception {
  HeldException(WeakObject holder, std::int64_t number)
      : callback(std::move(holder)), ticket(number) {}
  const char* what() const noexcept override { return "a Python callback raised an exception"; }

  WeakObject callback;
  std::int64_t ticket;
};

/// Ctrl-C and the like. Not a std::exception, so that the engine lets it through at once.
struct Interruption {
  py::error_already_set error;
};

void translate(std::exception_ptr pending) {
  try {
    std::rethrow_exception(std::move(pending));
  } catch (const HeldException& held) {
    const py::object original = held.callback.get().attr("release")(held.ticket);
    py::set_error(py::type::handle_of(original), original);
  } catch (Interruption& interruption) {
    interruption.error.restore();
  }
}

void attach_traceback(const py::error_already_set& error) {
  if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
}

/// Runs `use` on the Callback, and turns what it raises into what the engine expects.
template <typename Use>
bool guarded(const WeakObject& weak, py::handle info, const Use& use) {
  const py::object callback = weak.get();
  try {
    use(callback);
    return true;
  } catch (py::error_already_set& error) {
    if (error.matches(PyExc_StopIteration)) return false;
    if (callback.attr("in_worker").cast<bool>()) throw_to_parent(error);
    attach_traceback(error);
    if (!error.matches(PyExc_Exception)) throw Interruption{std::move(error)};
    throw HeldException(weak, callback.attr("hold")(error.value(), info).cast<std::int64_t>());
  }
}

py::object invoke(const py::object& function, py::handle argument = {}) {
  PyObject* result = parked_at_exit([&] {
    return argument ? PyObject_CallOneArg(function.ptr(), argument.ptr())
                    : PyObject_CallNoArgs(function.ptr());
  });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

/// Calls a `callbacks.Source` and writes what it returns.
class SourceCaller {
 public:
  explicit SourceCaller(py::handle source)
      : source_(source),
        batched_(source.attr("batched").cast<bool>()),
        parallel_(source.attr("parallel").cast<bool>()),
        stream_(source.attr("stream").cast<std::optional<Stream>>()),
        outputs_(source.attr("num_outputs").cast<std::optional<std::size_t>>()) {}

  template <typename Info>
  bool operator()(const Info& info, SampleWriter& out) const {
    const py::gil_scoped_acquire gil;
    const py::object argument = to_python(info);
    return guarded(source_, argument, [&](const py::object& source) {
      static const py::handle kFunction = PyUnicode_InternFromString("function");
      write(invoke(source.attr(kFunction), argument), out);
    });
  }

  bool operator()(SampleWriter& out) const {
    const py::gil_scoped_acquire gil;
    return guarded(source_, py::none(),
                   [&](const py::object& source) { write(invoke(source.attr("next")), out); });
  }

 private:
  void write(const py::object& result, SampleWriter& out) const {
    if (outputs_ && PySequence_Check(result.ptr()) != 0 && py::len(result) < *outputs_) {
      throw Error("`num_outputs` is " + std::to_string(*outputs_) + ", but the source returned " +
                      std::to_string(py::len(result)),
                  ErrorKind::kIndex);
    }
    for (std::size_t output = 0; output < outputs_.value_or(1); ++output) {
      const py::object data = outputs_ ? py::object(result[py::int_(output)]) : result;
      if (const auto plain = batched_ ? std::nullopt : direct_view(data)) {
        out.add(output, *plain);
        continue;
      }
      Samples samples = parallel_ ? Samples() : Samples(stream_);
      batched_ ? samples.add_batch(data) : samples.add_sample(data);
      for (const TensorView& sample : samples.views()) out.add(output, sample);
    }
  }

  WeakObject source_;
  bool batched_;
  bool parallel_;
  std::optional<Stream> stream_;
  /// Empty if the source returns its one output bare.
  std::optional<std::size_t> outputs_;
};

Source source_from(py::handle object) {
  if (object.is_none()) return {};
  const SourceCaller caller(object);
  const bool batched = object.attr("batched").cast<bool>();
  Source source{.recipe = object.attr("recipe").cast<std::string>()};
  if (const py::object seed = object.attr("seed"); !seed.is_none()) {
    source.seed = [weak = WeakObject(seed)](std::uint64_t value) {
      const py::gil_scoped_acquire gil;
      invoke(weak.get(), py::int_(value));
    };
  }
  if (const py::object cycle = object.attr("cycle"); !cycle.is_none()) {
    const auto start = [caller, weak = WeakObject(object)] {
      const py::gil_scoped_acquire gil;
      call_back(weak, "start");
      return Iterable::Next(caller);
    };
    source.callback = Iterable{start, batched, static_cast<Iterable::Cycle>(cycle.cast<int>())};
  } else if (batched) {
    source.callback = BatchCallback(caller);
  } else {
    source.callback = SampleCallback(caller);
  }
  return source;
}

}  // namespace

WeakObject::WeakObject(py::handle object)
    : reference_(new py::weakref(object), [](const py::weakref* reference) {
        const py::gil_scoped_acquire gil;
        delete reference;
      }) {}

py::object WeakObject::get() const {
  py::object object = invoke(*reference_);
  if (object.is_none()) throw Error("the pipeline that owned this callback has been collected");
  return object;
}

void throw_to_parent(const py::error_already_set& error) {
  attach_traceback(error);
  const auto [message, type_name, payload] =
      py::module_::import("feedline._engine.exceptions")
          .attr("pack")(error.value())
          .cast<std::tuple<std::string, std::string, std::string>>();
  throw WorkerError(message, type_name, payload);
}

bool call_back(const WeakObject& callback, const char* method) {
  return guarded(callback, py::none(),
                 [&](const py::object& target) { invoke(target.attr(method)); });
}

void wait_without_gil(const std::function<void()>& wait) {
  PyThreadState* thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    wait();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  parked_at_exit([&] { PyEval_RestoreThread(thread); });
  if (failure) std::rethrow_exception(failure);
  if (PyErr_CheckSignals() != 0) throw Interruption{py::error_already_set()};
}

void bind_sources(py::module_& module) {
  py::register_local_exception_translator(translate);

  py::class_<BatchFunction>(module, "BatchFunction").def(py::init([](py::handle callback) {
    return BatchFunction{
        [weak = WeakObject(callback)](const BatchFunction::Columns& inputs, std::size_t rows) {
          const py::gil_scoped_acquire gil;
          const py::object results =
              invoke(weak.get().attr("function"),
                     py::make_tuple(py::cast(inputs, py::return_value_policy::copy), rows));
          return results.cast<BatchFunction::Columns>();
        }};
  }));

  py::class_<SampleSpec>(module, "SampleSpec")
      .def(py::init<std::string, std::optional<DType>, std::optional<std::size_t>>());

  module.def(
      "external_source",
      [](py::handle source, std::string name, std::size_t num_outputs, bool parallel, int depth,
         std::optional<bool> drop_last, bool blocking, bool on_gpu, std::vector<SampleSpec> outputs,
         std::optional<Order> order, std::int64_t samples) {
        return external_source(source_from(source),
                               {std::move(name), num_outputs, parallel, depth, drop_last, blocking,
                                on_gpu, std::move(outputs), std::move(order), samples});
      },
      py::arg("source"), py::kw_only(), py::arg("name"), py::arg("num_outputs"),
      py::arg("parallel"), py::arg("prefetch_queue_depth"), py::arg("drop_last"),
      py::arg("blocking"), py::arg("on_gpu"), py::arg("outputs"), py::arg("order"),
      py::arg("samples"));

  module.def("serve_sources", [](int socket, py::handle find) {
    const WeakObject finder(find);
    const py::gil_scoped_release unlocked;  // A callback may have threads of its own.
    serve_sources(socket, [&](const std::string& recipe) {
      const py::gil_scoped_acquire gil;
      Source source;
      guarded(finder, py::none(), [&](const py::object& callback) {
        source = source_from(callback.attr("function")(recipe));
      });
      return source;
    });
  });
}

}  // namespace feedline::python
