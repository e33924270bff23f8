#include "checker/checkpoint.h"

#include <algorithm>

namespace feedline::conformance {
namespace {

/// Ranks that save on a signal may be a step apart. One whose own state is not restored, or that
/// does not save, is taken to be where the first is.
std::vector<std::int64_t> steps_at(const JobRun& run, const SavePoint& save, const JobRun& next) {
  std::vector<std::int64_t> steps(run.ranks.size(), save.step);
  for (std::size_t rank = 1; rank < run.ranks.size(); ++rank) {
    const Outline& own = run.ranks[rank];
    if (save.follows_stop && save.loop < own.loops.size()) steps[rank] = own.loops[save.loop].steps;
    if (is_bare(save.state) || rank >= next.ranks.size()) continue;
    for (const SavePoint& other : own.saves) {
      if (other.loop == save.loop && other.state == next.ranks[rank].restored) {
        steps[rank] = other.step;
      }
    }
  }
  return steps;
}

/// The steps in an epoch, if a loop has shown them by its end or its length.
std::optional<std::int64_t> steps_in_epoch(const Past& past) {
  const auto ended = std::find_if(past.starts.rbegin(), past.starts.rend(), [](const Stretch& s) {
    return s.outline().stopped || s.loop + 1 < s.run->loops().size();
  });
  if (ended != past.starts.rend()) return ended->outline().steps;
  return past.head.front().outline().length;
}

}  // namespace

Checkpoint::Checkpoint(const JobRun& saver, const Past& before, const SavePoint* point,
                       const JobRun& next)
    : run(saver), save(point), past(before) {
  const std::size_t saved = save ? save->loop : run.loops().size() - 1;
  for (std::size_t loop = past.head.empty() ? 0 : 1; loop <= saved; ++loop) {
    past.starts.push_back({&run, loop});
  }
  past.epoch += static_cast<std::int64_t>(saved);
  if (saved > 0) {
    past.head.clear();
    past.is_uncertain = false;
  }
  past.head.push_back({&run, saved});
  if (save) past.head.back().limits = steps_at(run, *save, next);

  const LoopOutline& loop = run.loops()[saved];
  follows_stop = save ? save->follows_stop : loop.stopped;
  if (save && save->step < loop.steps) return;
  // A script may end its epochs by itself, always after the same number of steps.
  const bool was_left = saved + 1 < run.loops().size();
  const bool next_ends_alike = next.loops().size() > 1 && !next.loops()[0].stopped &&
                               next.loops()[0].steps == steps() && !loop.length;
  is_at_end = loop.stopped || was_left || loop.length == loop.steps || next_ends_alike ||
              steps_in_epoch(past) == steps();
}

std::int64_t Checkpoint::steps() const {
  std::int64_t steps = 0;
  for (const Stretch& part : past.head) steps += part.steps_of(0);
  return steps;
}

bool Checkpoint::is_followed_by_new_epoch(const JobRun& next) const {
  if (!is_at_end || next.loops().empty()) return is_at_end;
  const LoopOutline& first = next.loops()[0];
  const auto told = past.head.back().outline().told;
  if (told && first.told > told) return true;
  // A loader that was saved before its stop may owe just that, and so may one that is told so.
  if (first.stopped && first.steps == 0) return follows_stop && !(told && first.told == told);
  const bool is_short =
      next.finishes(0) && next.ranks.size() == run.ranks.size() && first.steps < steps();
  return !is_short || (follows_stop && save != nullptr);
}

Past Checkpoint::past_of(const JobRun& next) const {
  if (is_followed_by_new_epoch(next)) return {past.epoch + 1, {}, past.starts};
  return {past.epoch, past.head, past.starts, past.is_uncertain || save == nullptr};
}

}  // namespace feedline::conformance
