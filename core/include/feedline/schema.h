#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/export.h"
#include "feedline/graph.h"

namespace feedline {

class Arguments;
class Operator;

/// An integer is accepted for a float, a whole float for an integer, and a scalar for a list.
enum class ArgumentType : std::uint8_t {
  kBool,
  kInt,
  kFloat,
  kString,
  kInts,
  kFloats,
  kStrings,
  kDType,
  kColorSpace,
  kInterpolation,
  kTensor,
  kOrder,
  kDTypes,
  kTable,
  kFunction,
};

/// Such as "list of float".
FEEDLINE_EXPORT std::string_view name_of(ArgumentType type);

struct ArgumentSchema {
  std::string name;
  ArgumentType type = ArgumentType::kInt;
  std::string doc;
  /// Empty if there is none.
  Value default_value;
  bool required = false;
  /// Whether a Node may be passed, for one value per sample.
  bool per_sample = false;
  /// An older name for the same argument.
  std::string alias;
  /// Whether it only says where the data is, or which share is this rank's. It may then differ when
  /// a checkpoint is restored.
  bool locates = false;
};

/// All that is known of an operator: validation, the Python functions and classes, and their help
/// come from here. Schemas are immutable and live as long as the program.
struct Schema {
  /// Such as "decoders.image".
  std::string name;
  std::string doc;
  /// Older names, spelt as functions: "image_decoder" also gives `ops.ImageDecoder`.
  std::vector<std::string> aliases;
  std::size_t min_inputs = 1;
  std::size_t max_inputs = 1;
  /// Whether its inputs are all the outputs of each of some readers. It runs those itself.
  bool takes_readers = false;
  /// Whether its inputs are pairs of a branch's guard and a value from within that branch.
  bool joins_branches = false;
  /// Beside `device` and `name`, which every operator takes, and `seed` for a random one.
  std::vector<ArgumentSchema> arguments;
  /// Tuning arguments of DALI's that cannot change a result: accepted and ignored.
  std::vector<std::string> hints;
  /// Whether the operator draws random numbers.
  bool random = false;
  /// Whether its output equals its input, so that adding a call leaves checkpoints valid.
  bool is_identity = false;
  /// The number of outputs of a call. Null means one.
  std::size_t (*count_outputs)(const Arguments&) = nullptr;
  std::unique_ptr<Operator> (*create)(const Arguments&) = nullptr;
};

/// Every operator, sorted by name.
FEEDLINE_EXPORT std::vector<const Schema*> schemas();

/// By name or alias. Throws Error, suggesting the nearest name, if there is none.
FEEDLINE_EXPORT const Schema& find_schema(std::string_view name);

}  // namespace feedline
