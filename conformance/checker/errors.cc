// An expected error comes after every good batch, with the right type and text. No other occurs.

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

struct Expected {
  /// The anomaly to report if the error never comes.
  std::string_view kind;
  std::string cause;
  /// The exception's type. Empty if any type will do.
  std::string_view type;
  std::string words;
  /// Empty if the workload must be refused by the time the loader is built.
  std::optional<std::int64_t> step;
  /// The anomaly to report if the message lacks `words` or `more_words`.
  std::string_view if_unclear = "wrong-error";
  std::string more_words;
};

/// Means that the error may come at any step, as long as it comes before the epoch ends.
constexpr std::int64_t kAnyStep = std::numeric_limits<std::int64_t>::max();

Expected refused_fork() {
  return {"unsafe-fork", "a fork after CUDA was initialised", "RuntimeError",
          "Cannot fork a process when the CUDA has been initialized in the process."};
}

std::optional<Expected> due_to_settings(const Workload& workload) {
  constexpr std::string_view kKind = "bad-input-accepted";
  if (workload.workers > 0 && workload.source == SourceKind::kNullary) {
    return Expected{kKind, "a parallel function that takes no position", "TypeError",
                    "must accept exactly one argument"};
  }
  if (workload.workers > 0 && !is_indexed(workload) && workload.source != SourceKind::kFiles &&
      !workload.batched) {
    return Expected{kKind, "a parallel iterable of single samples", "TypeError",
                    "must be run in a batch mode"};
  }
  if (workload.pairing == Pairing::kReaders && workload.longer_by > 0) {
    const std::int64_t longer = workload.size + workload.longer_by;
    return Expected{.kind = kKind,
                    .cause = fmt::format("readers of {} and {} samples", longer, workload.size),
                    .words = std::to_string(longer),
                    .more_words = std::to_string(workload.size)};
  }
  for (std::size_t i = 0; i < std::min(workload.layouts.size(), workload.fields.size()); ++i) {
    const std::string& layout = workload.layouts[i];
    const std::size_t rank = workload.fields[i].shape.size();
    if (layout.empty() || layout.size() == rank) continue;
    return Expected{kKind, fmt::format("the layout '{}' on samples of rank {}", layout, rank),
                    "RuntimeError", "cannot describe", 0};
  }
  return std::nullopt;
}

std::optional<Expected> due_to_mishap(const Workload& workload) {
  const std::int64_t step = workload.mishap_at / workload.batch_size;
  const auto at = [&](std::string_view what) {
    return fmt::format("{} at sample {}", what, workload.mishap_at);
  };
  switch (workload.mishap) {
    case Mishap::kNone:
    case Mishap::kDelay:
    case Mishap::kStall:
      break;
    case Mishap::kUnreadable:
      if (workload.skip_bad) break;
      return Expected{"swallowed-error",
                      at("a failure to read"),
                      "",
                      fmt::format("sample {}", workload.mishap_at),
                      kAnyStep,
                      "poison-sample"};
    case Mishap::kDie:
      return Expected{"swallowed-error", at("a worker's death"), "", "", kAnyStep};
    case Mishap::kRaise:
      return Expected{"swallowed-error", at("the source's failure"), "SourceFailure",
                      fmt::format("cannot load sample {}", workload.mishap_at), step};
    case Mishap::kChangeRank:
      return Expected{"bad-input-accepted", at("a change of rank"), "RuntimeError", "", step};
    case Mishap::kChangeType:
      return Expected{"bad-input-accepted", at("a change of type"), "RuntimeError", "", step};
    case Mishap::kCudaArray:
    case Mishap::kCudaDlpack:
      return Expected{"bad-input-accepted", at("a worker's GPU tensor"), "", "GPU", step};
  }
  return std::nullopt;
}

class Errors final : public Check {
 public:
  void observe(const Moment& now) override {
    if (now.is(Call::kInitCuda)) cuda_ = true;
    Loader& loader = loaders_[now.at.loader];
    if (now.call == Call::kOpen) {
      const auto refusal = due_to_settings(now.workload);
      loader = {.due = refusal ? refusal : due_to_mishap(now.workload)};
    }
    const bool builds = now.call == Call::kBuild || now.call == Call::kNext;
    if ((builds || now.call == Call::kStartWorkers) && !std::exchange(loader.started, true)) {
      if (cuda_ && now.workload.workers > 0 && now.workload.start == Start::kFork) {
        loader.due = refused_fork();
      }
    }
    if (builds && now.workload.on_gpu) cuda_ = true;

    if (now.is(Call::kSave)) seeds_by_state_[now.reply.state] = now.workload.seed;
    if (now.call == Call::kRestore) {
      const auto saved = seeds_by_state_.find(now.request.saved);
      loader.may_refuse = saved != seeds_by_state_.end() && saved->second != now.workload.seed;
    }
    if (now.is(Call::kNext)) loader.may_refuse = false;

    if (loader.settled) return;
    if (now.reply.outcome == Outcome::kError) {
      loader.settled = true;
      if (!loader.may_refuse) observe_error(now, loader.due);
    } else if (const auto& due = loader.due) {
      loader.settled = due->step ? has_reached(now, *due->step) : builds;
      if (loader.settled) now.report(due->kind, "raised no error for " + due->cause);
    }
  }

 private:
  struct Loader {
    std::optional<Expected> due;
    bool started = false;
    /// True between restoring a state saved with another seed and the first step after that.
    bool may_refuse = false;
    /// What a loader does after its first error is not judged here.
    bool settled = false;
  };

  static bool has_reached(const Moment& now, std::int64_t step) {
    if (step == kAnyStep) return now.is(Call::kNext, Outcome::kStop);
    return now.call == Call::kNext && now.at.step >= step;
  }

  static void observe_error(const Moment& now, const std::optional<Expected>& due) {
    const Reply& error = now.reply;
    const auto raised = fmt::format("raised {} \"{}\"", error.type, error.message);
    if (!due && now.workload.skip_bad) {
      return now.report("poison-sample", raised + ", though it was told to skip bad samples");
    }
    if (!due) {
      return now.report("unexpected-error",
                        fmt::format("{} from '{}', with nothing wrong", raised, name_of(now.call)));
    }
    if (const std::int64_t step = due->step.value_or(0); step != kAnyStep && now.at.step < step) {
      now.report("early-error", fmt::format("raised {} ahead of good batches: {} is in step {}",
                                            error.type, due->cause, step));
    }
    if (!due->type.empty() && error.type != due->type) {
      return now.report("wrong-error", fmt::format("raised {}, not {}, for {}", error.type,
                                                   due->type, due->cause));
    }
    for (const std::string& words : {due->words, due->more_words}) {
      if (error.message.find(words) != std::string::npos) continue;
      now.report(due->if_unclear,
                 fmt::format("{} for {}, without the words \"{}\"", raised, due->cause, words));
    }
  }

  std::map<std::optional<int>, Loader> loaders_;
  std::map<std::string, std::int64_t> seeds_by_state_;
  bool cuda_ = false;
};

}  // namespace

std::unique_ptr<Check> check_errors() { return std::make_unique<Errors>(); }

}  // namespace feedline::conformance
