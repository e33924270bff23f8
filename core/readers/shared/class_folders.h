#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/shared/listing.h"

namespace feedline {

/// Shell patterns that names must match one of. An empty list lets every name through.
struct Filters {
  /// Patterns for the top-level folders, which are the classes.
  std::vector<std::string> folders;
  /// Patterns for the files. Without them, every image and sound file is a sample.
  std::optional<std::vector<std::string>> files;
  bool case_sensitive = false;
};

bool matches(const std::string& name, const std::vector<std::string>& patterns,
             bool case_sensitive);

/// The contents of a folder with a subfolder per class, without hidden files and system junk.
struct ClassFolders {
  /// The class names in byte order. A class's label is its index.
  std::vector<std::string> classes;
  /// The files at any depth in the classes' folders, ordered by class, by folder and by name, as
  /// torchvision's ImageFolder orders them. Links are followed unless they lead round a loop.
  Listing samples;
  /// The files that are not samples, including every file directly in the root.
  Listing others;
};

/// Throws Error if a folder cannot be listed, as it may hold samples.
ClassFolders list_class_folders(const std::string& root, const Filters& filters);

/// Lists the samples as checkpoints of format 1 number them: only files directly in a class's
/// folder, chosen by name. This must never change, or those checkpoints would not restore.
Listing list_as_format_1(const std::string& root, const Filters& filters);

}  // namespace feedline
