#include "runner/file_sets.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace feedline::conformance {
namespace {

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
}

}  // namespace

FileSets::FileSets() {
  std::string name = std::filesystem::temp_directory_path() / "feedline-check-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  root_ = name;
}

FileSets::~FileSets() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::filesystem::path FileSets::list_for(const Workload& workload) {
  const Field& field = workload.fields.back();
  const bool ids_only = workload.fields.size() == 1;
  const Id missing = workload.mishap == Mishap::kUnreadable ? workload.mishap_at : -1;
  const auto folder =
      root_ / fmt::format("{}-{}-{}-{}-{}-{}", workload.size, name_of(field.dtype),
                          fmt::join(field.shape, "x"), field.ragged, ids_only, missing);
  auto list = folder / (workload.coco ? "instances.json" : "list.txt");
  const std::scoped_lock lock(mutex_);
  if (std::filesystem::exists(list)) return list;
  std::filesystem::create_directory(folder);
  std::string entries;
  for (Id id = 0; id < workload.size; ++id) {
    const Id file = ids_only ? 0 : id;
    const auto name = fmt::format("sample {}.bin", file);
    // A COCO file is listed backwards, since the ids are what orders it.
    entries = workload.coco
                  ? fmt::format(R"({{"id": {}, "file_name": "{}", "width": 1, "height": 1}}{}{})",
                                id, name, id == 0 ? "" : ",", entries)
                  : std::move(entries) + fmt::format("{} {}\n", name, id);
    if (file != id || id == missing || std::filesystem::exists(folder / name)) continue;
    const auto bytes = Payload(field, id).bytes;
    write_file(folder / name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  if (workload.coco)
    entries = fmt::format(R"({{"images": [{}], "annotations": [], "categories": []}})", entries);
  write_file(list, entries);
  return list;
}

}  // namespace feedline::conformance
