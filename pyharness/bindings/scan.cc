#include "scan/scan.h"

#include <pybind11/native_enum.h>

#include <string>

#include "bindings.h"

namespace feedline::python {
namespace {

ScanOptions scan_options(std::size_t threads, py::handle on_progress) {
  return {.threads = threads,
          .around_wait = wait_without_gil,
          .on_progress = [=](std::size_t done, std::size_t total) { on_progress(done, total); }};
}

}  // namespace

void bind_scan(py::module_& module) {
  py::native_enum<Problem>(module, "Problem", "enum.Enum")
      .value("MISSING", Problem::kMissing)
      .value("CUT_OFF", Problem::kCutOff)
      .value("UNREADABLE", Problem::kUnreadable)
      .value("WRONG_SIZE", Problem::kWrongSize)
      .value("BOX_OUTSIDE", Problem::kBoxOutside)
      .value("BAD_ANNOTATION", Problem::kBadAnnotation)
      .value("CONFLICTING_LABELS", Problem::kConflictingLabels)
      .value("DUPLICATE", Problem::kDuplicate)
      .value("WRONG_SUFFIX", Problem::kWrongSuffix)
      .value("EMPTY_CLASS", Problem::kEmptyClass)
      .value("LEFT_OUT", Problem::kLeftOut)
      .finalize();

  py::class_<JpegIndex>(module, "JpegIndex").def(py::init<int>()).def("finish", &JpegIndex::finish);

  py::class_<Scan>(module, "Scan")
      .def(py::init([](std::string path, std::string root, std::string image, std::string python) {
        const py::gil_scoped_release released;
        return std::make_unique<Scan>(
            ScanSource{std::move(path), std::move(root), std::move(image), std::move(python)});
      }))
      .def("kind", &Scan::kind)
      .def("root", [](const Scan& scan) { return text_of(scan.root()); })
      .def("samples", &Scan::samples)
      .def("run",
           [](Scan& scan, std::size_t threads, std::optional<std::int64_t> max_pixels,
              bool finds_resaved, JpegIndex* index, py::handle on_progress) {
             ScanOptions options = scan_options(threads, on_progress);
             options.max_pixels = max_pixels;
             options.finds_resaved = finds_resaved;
             options.index = index;
             scan.run(options);
           })
      .def("find_leaks",
           [](Scan& scan, const Scan& later, std::size_t threads, py::handle on_progress) {
             py::list leaks;
             for (const Leak& leak : scan.find_leaks(later, scan_options(threads, on_progress))) {
               leaks.append(py::make_tuple(text_of(leak.name), text_of(leak.later_name),
                                           leak.has_same_bytes));
             }
             return leaks;
           })
      .def("bytes_read", &Scan::bytes_read)
      .def("count", &Scan::count)
      .def("finding",
           [](const Scan& scan, Problem problem, std::size_t index) {
             const Finding found = scan.finding(problem, index);
             return py::make_tuple(text_of(found.name), text_of(found.detail),
                                   text_of(found.same_as));
           })
      .def("write_clean_list", [](const Scan& scan, const std::string& path, py::handle write) {
        return scan.write_clean_list(path, [&](std::string_view line) { write(py::bytes(line)); });
      });
}

}  // namespace feedline::python
