#pragma once

#include <span>
#include <vector>

#include "scan/data_set.h"
#include "scan/findings.h"
#include "scan/inspection.h"

// What shows only when the samples' contents are set beside each other, or beside their
// annotations.
namespace feedline::scan {

/// Returns, for each sample, whether it belongs in a clean list.
std::vector<bool> find_copies(const DataSet& data, std::span<const Content> contents,
                              Findings& findings);
void find_empty_classes(const DataSet& data, std::span<const Content> contents, Findings& findings);
/// Sizes, annotations and unused categories.
void check_coco(const CocoFile& coco, std::span<const Content> contents, Findings& findings);

}  // namespace feedline::scan
