#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#include "fixtures/photographs.h"
#include "fixtures/stand_in_gpu.h"
#include "sources_for_tests.h"

namespace feedline::test {

/// While it lasts, pipelines are built on the stand-in GPU.
class StandIn {
 public:
  StandIn() { setenv("FEEDLINE_GPU_BACKEND", STAND_IN_GPU, 1); }
  ~StandIn() {
    unsetenv("FEEDLINE_GPU_BACKEND");
    stand_in_set("capacity", INT64_MAX);
    stand_in_set("has_decoder", 1);
    stand_in_set("decoder_fails", 0);
  }
};

/// Ten JPEGs of different sizes, of which one is grey and half are 4:2:0.
inline std::vector<File> small_photographs() {
  std::vector<File> files(10);
  for (int i = 0; i < 10; ++i) {
    files[i] = fixtures::encode_jpeg(fixtures::paint(90 + 11 * i, 140 - 5 * i, i == 8 ? 1 : 3, i),
                                     {.subsample_x = 1 + i % 2, .subsample_y = 1 + i % 2});
  }
  return files;
}

}  // namespace feedline::test
