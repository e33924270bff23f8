#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "feedline/batch_function.h"
#include "feedline/export.h"
#include "feedline/order.h"
#include "feedline/table.h"
#include "feedline/tensor.h"
#include "feedline/types.h"

namespace feedline {

struct OperatorCall;

/// One output of one operator call: an edge of the graph. A node shares ownership of everything
/// upstream of it and is immutable, so any number of threads and pipelines may use it.
class FEEDLINE_EXPORT Node {
 public:
  Node(std::shared_ptr<const OperatorCall> call, std::size_t output, bool on_gpu)
      : call_(std::move(call)), output_(output), on_gpu_(on_gpu) {}

  const OperatorCall& call() const { return *call_; }
  std::size_t output() const { return output_; }
  /// The call's `name` argument, or empty.
  const std::string& name() const;

  bool on_gpu() const { return on_gpu_; }
  /// The same data, moved to the GPU or to the CPU.
  Node gpu() const { return {call_, output_, true}; }
  Node cpu() const { return {call_, output_, false}; }

 private:
  std::shared_ptr<const OperatorCall> call_;
  std::size_t output_;
  bool on_gpu_;
};

/// An argument's value. A Node gives one value per sample, where the schema allows it.
using Value =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                 std::vector<double>, std::vector<std::string>, DType, ColorSpace, Interpolation,
                 Tensor, Node, Order, std::vector<DType>, Table, BatchFunction>;

/// A call's arguments by name. An empty Value counts as not given.
using ArgumentMap = std::map<std::string, Value, std::less<>>;

/// Adds a call of operator `name` to the graph and returns its outputs:
///
///     auto files = call("readers.file", {}, {{"file_root", "train"}, {"name", "Reader"}});
///     Node images = call("decoders.image", {files[0]})[0];
///
/// With the argument "when", an output of "_branches", the call runs only for the samples that take
/// that branch, and its outputs leave the branch through "_merge". A reader ignores it.
///
/// Throws Error, naming the culprit, for an unknown operator or argument, a value of the wrong
/// type, or a wrong number of inputs. Nothing is opened or read until a pipeline is built.
FEEDLINE_EXPORT std::vector<Node> call(std::string_view name, std::vector<Node> inputs = {},
                                       ArgumentMap arguments = {});

/// Adds one call for each set of inputs, and returns the outputs of each. The calls draw the same
/// random numbers, so an image and its mask get the same crop:
///
///     auto crops = call_each("random_resized_crop", {{images}, {masks}}, {{"size", 224}});
///
/// Throws as `call` does. With a `name`, the calls after the first are named "name[1]" and so on.
FEEDLINE_EXPORT std::vector<std::vector<Node>> call_each(std::string_view name,
                                                         std::vector<std::vector<Node>> input_sets,
                                                         const ArgumentMap& arguments = {});

}  // namespace feedline
