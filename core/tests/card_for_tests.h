#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "gpu/driver.h"
#include "gpu/pool.h"

namespace feedline::test {

/// For tests that need a card. With FEEDLINE_DEVICE=cuda they fail without one, and do not skip.
class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    auto opened = gpu::open_device(0, [](const std::string& /*warning*/) {});
    if (!opened) GTEST_SKIP() << "this machine has no GPU, or FEEDLINE_DEVICE=cpu";
    pool_ = std::make_shared<gpu::Pool>(std::move(opened));
  }

  gpu::Pool& pool() const { return *pool_; }
  gpu::Device& device() const { return pool_->device(); }

 private:
  std::shared_ptr<gpu::Pool> pool_;
};

}  // namespace feedline::test
