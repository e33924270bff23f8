#include <algorithm>

#include "base/fail.h"
#include "base/spelling.h"
#include "engine/graph/reader.h"
#include "feedline/table.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

std::string_view bytes_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()), tensor.bytes()};
}

/// Throws Error unless each row lies within the values.
std::int64_t count_rows(const TableColumn& column) {
  if (column.values.shape().rank() == 0) fail("the column `{}` has no rows", column.name);
  const std::int64_t length = column.values.shape()[0];
  if (!column.offsets) return length;
  const auto offsets = column.offsets->values<std::int64_t>();
  if (offsets.empty() || offsets[0] < 0 || offsets.back() > length ||
      !std::ranges::is_sorted(offsets)) {
    fail("the offsets of the column `{}` must ascend from 0 to {}", column.name, length);
  }
  return std::ssize(offsets) - 1;
}

/// In the table's memory.
Tensor cell_of(const TableColumn& column, std::int64_t row) {
  const Tensor& values = column.values;
  if (!column.offsets) return values.row(row);
  const auto offsets = column.offsets->values<std::int64_t>();
  const Shape item = values.shape().row();
  std::byte* first = values.data() + offsets[row] * item.elements() * size_of(values.dtype());
  return {{values.storage(), first},
          values.dtype(),
          item.stacked(offsets[row + 1] - offsets[row]),
          values.layout()};
}

const TableColumn& column_named(const Table& table, const std::string& name) {
  const auto found = std::ranges::find(table, name, &TableColumn::name);
  if (found != table.end()) return *found;
  std::vector<std::string_view> names;
  for (const TableColumn& column : table) names.emplace_back(column.name);
  fail<ErrorKind::kValue>("no column `{}` is read{}", name, suggestion(name, names));
}

Table chosen_columns(const Arguments& arguments) {
  const auto& table = arguments.get<Table>("table");
  if (!arguments.has("columns")) return table;
  Table chosen;
  for (const std::string& name : arguments.get<std::vector<std::string>>("columns")) {
    chosen.push_back(column_named(table, name));
  }
  return chosen;
}

std::size_t count_columns(const Arguments& arguments) {
  const std::size_t count = chosen_columns(arguments).size();
  if (count == 0) fail<ErrorKind::kValue>("there is no column to read");
  return count;
}

class TableReader final : public Reader {
 public:
  explicit TableReader(const Arguments& arguments)
      : columns_(chosen_columns(arguments)),
        names_files_(columns_.size()),
        rows_(count_rows(columns_[0])) {
    if (rows_ == 0) fail("the table has no rows");
    for (const TableColumn& column : columns_) {
      if (const std::int64_t own = count_rows(column); own != rows_) {
        fail("the column `{}` has {} rows, and the first has {}", column.name, own, rows_);
      }
      fingerprint_ = hash_of({fingerprint_, hash_of_text(bytes_of(column.values)),
                              column.offsets ? hash_of_text(bytes_of(*column.offsets)) : 0});
    }
    if (arguments.has("file_root")) root_ = arguments.get<std::string>("file_root");
    if (!arguments.has("file_columns")) return;
    for (const std::string& name : arguments.get<std::vector<std::string>>("file_columns")) {
      const TableColumn& column = column_named(columns_, name);
      if (column.values.layout() != kTextLayout) {
        fail<ErrorKind::kValue>("the column `{}` is not text, so it names no files", name);
      }
      names_files_[&column - columns_.data()] = true;
    }
  }

  std::int64_t size() const override { return rows_; }

  std::vector<Part> locate(std::int64_t row) const override {
    std::vector<Part> parts;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!names_files_[i]) continue;
      parts.push_back({path_under(root_, bytes_of(cell_of(columns_[i], row)))});
    }
    return parts;
  }

  void unpack(std::int64_t row, Parts& parts, Sample& sample) const override {
    for (std::size_t i = 0, part = 0; i < columns_.size(); ++i) {
      if (names_files_[i]) {
        sample.forward(i, parts.take(part++));
        continue;
      }
      const Tensor cell = cell_of(columns_[i], row);
      const Tensor& copy = sample.allocate(i, cell.dtype(), cell.shape(), cell.layout());
      std::copy_n(cell.data(), cell.bytes(), copy.data());
    }
  }

  std::string describe(std::int64_t row) const override {
    std::string text = fmt::format("row {} of the table", row);
    for (const Part& part : locate(row)) text += ", " + shown(part.object);
    return text;
  }

  std::uint64_t fingerprint() const override { return fingerprint_; }

 private:
  Table columns_;
  std::vector<bool> names_files_;
  std::int64_t rows_;
  std::string root_;
  std::uint64_t fingerprint_ = 0;
};

const Registration kTableReader(reader_schema({
    .name = "readers.table",
    .doc = "Reads the rows of a table, and gives a dict with a node for each column. A number has "
           "no axes, a list has one for each level, and text reaches an iterator as a list of str.",
    .arguments =
        {{.name = "table",
          .type = ArgumentType::kTable,
          .doc = "A table of pyarrow, pandas or polars, or anything else with Arrow's C stream "
                 "interface. The columns that are read are copied.",
          .required = true,
          .locates = true},
         {.name = "columns",
          .type = ArgumentType::kStrings,
          .doc = "The columns to read, by default all. A struct's member is such as `image.bytes`.",
          .locates = true},
         {.name = "file_columns",
          .type = ArgumentType::kStrings,
          .doc = "The columns that hold paths or URLs. Each gives its file's bytes (uint8)."},
         {.name = "file_root",
          .type = ArgumentType::kString,
          .doc = "The folder that those paths are relative to.",
          .locates = true}},
    .count_outputs = count_columns,
    .create = make<TableReader>,
}));

}  // namespace
}  // namespace feedline
