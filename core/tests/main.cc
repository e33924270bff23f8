#include <gtest/gtest.h>

#include "sources_for_tests.h"

int main(int argc, char** argv) {
  feedline::serve_if_worker(
      [](const std::string& recipe) { return feedline::test::counting(std::stoll(recipe)); });
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
