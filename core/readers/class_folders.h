#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/listing.h"

namespace feedline {

/// Shell patterns that names must match one of. An empty list lets every name through.
struct Filters {
  /// For the classes' own folders.
  std::vector<std::string> folders;
  /// Without it, the samples are the images and the sound files.
  std::optional<std::vector<std::string>> files;
  bool case_sensitive = false;
};

/// What a folder of classes holds, apart from hidden files and folders and the like.
struct ClassFolders {
  /// By label, which is their byte order.
  std::vector<std::string> classes;
  /// The files at any depth in the classes' folders, ordered by class, by folder and by name, as
  /// torchvision's ImageFolder orders them. Links are followed unless they lead round a loop.
  Listing samples;
  /// The files that are no samples, including all that lie beside the classes.
  Listing others;
};

/// Throws Error if a folder cannot be listed, as it may hold samples.
ClassFolders list_class_folders(const std::string& root, const Filters& filters);

/// The samples that a checkpoint of format 1 counts: those directly in the classes' folders, told
/// by name alone. It must never change.
Listing list_as_format_1(const std::string& root, const Filters& filters);

}  // namespace feedline
