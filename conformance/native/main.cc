// The testee for the engine's C++ interface.

#include <dlfcn.h>

#include <iostream>
#include <map>

#include "feedline/error.h"
#include "history/json.h"
#include "history/mishap.h"
#include "history/serve.h"
#include "native/engine_loader.h"
#include "native/sources.h"

namespace feedline::conformance {
namespace {

constexpr auto kFeatures = R"(
  call=open call=start_workers call=build call=next call=reset call=length call=pool
  call=stop_workers call=close call=init_cuda call=abandon call=set_epoch call=save call=restore
  call=rehash call=skipped call=gather
  source=batch source=batch_index source=iterable source=generator_function source=one_shot
  source=generator source=files
  size fields layouts shuffle seed echo batch_size batched uneven cycle=quiet cycle=raise
  mishap=raise mishap=change_rank mishap=change_type mishap=delay mishap=die mishap=stall
  mishap=unreadable mishap_at draws=source draws=loader recycle stacked longer_by
  exact rank ranks shuffle_all skip_bad resumable hold
  workers force_parallel start=spawn depth source_depth on_gpu
  shards stick_to_shard pad_last_batch epoch_end=size epoch_end=reader epoch_end=samples
  policy=drop policy=partial count_padding coco
  defaults call=peek source=rewinding epoch_end=untold sets_epoch filing=suffixes filing=subfolders
  pairing=seeds pairing=readers pairing=pipelines pairing=outputs one_state
  rank_invariant elastic weights source_sizes source_weights)";

void init_cuda() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) throw Error(dlerror());
  reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0);
}

Reply failure(std::string type, const std::exception& error) {
  return {.outcome = Outcome::kError, .type = std::move(type), .message = error.what()};
}

class EngineTestee {
 public:
  Reply operator()(const Request& request) {
    try {
      return answer(request);
    } catch (const SourceFailure& error) {
      return failure("SourceFailure", error);
    } catch (const WorkerError& error) {
      const std::string& qualified = error.type_name();
      return failure(qualified.substr(qualified.rfind(':') + 1), error);
    } catch (const Error& error) {
      constexpr std::array kTypes{"RuntimeError", "ValueError",   "TypeError",     "IndexError",
                                  "KeyError",     "TimeoutError", "AssertionError"};
      return failure(kTypes.at(static_cast<std::size_t>(error.kind())), error);
    }
  }

 private:
  Reply answer(const Request& request) {
    if (!request.loader) {
      init_cuda();
      return {};
    }
    if (request.workload) loaders_.try_emplace(*request.loader, *request.workload);
    Reply reply = loaders_.at(*request.loader).answer(request);
    if (request.call == Call::kClose) loaders_.erase(*request.loader);
    return reply;
  }

  std::map<int, EngineLoader> loaders_;
};

}  // namespace
}  // namespace feedline::conformance

int main() {
  using namespace feedline::conformance;
  try {
    feedline::serve_if_worker(
        [](const std::string& recipe) { return make_source(decode<Workload>(recipe)); });
    EngineTestee testee;
    serve("native", FEEDLINE_VERSION, kFeatures, std::ref(testee));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
