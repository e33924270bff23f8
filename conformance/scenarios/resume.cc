#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

/// Runs the uninterrupted reference that the restored loaders are compared with.
void run_unbroken(Session& session, const Workload& workload, int epochs) {
  Loader loader(session, workload);
  loader.run_epochs(epochs);
  loader.call(Call::kClose);
}

/// Saves, ends `loader`, and puts a restored one in its place.
void restart(Session& session, const Workload& workload, Loader& loader) {
  const Request saved = loader.save();
  loader.call(Call::kClose);
  loader = Loader(session, workload);
  loader.restore(saved);
}

/// Saves in the second epoch, which exposes a checkpoint that omits the epoch.
void at_every_step(Session& session, const Workload& workload) {
  run_unbroken(session, workload, 2);
  Loader saver(session, workload);
  saver.finish_epoch();
  std::vector<Request> saves;
  for (std::int64_t step = 0; step <= full_steps(workload); ++step) {
    if (step > 0) saver.take(1);
    saves.push_back(saver.save());
  }
  saver.call(Call::kClose);
  for (const Request& saved : saves) {
    Loader restored(session, workload);
    restored.restore(saved);
    restored.finish_epoch();
    restored.call(Call::kClose);
  }
}

void twice_in_an_epoch(Session& session, const Workload& workload) {
  run_unbroken(session, workload, 3);
  Loader loader(session, workload);
  for (int restarts = 0; restarts < 2; ++restarts) {
    loader.take(1);
    restart(session, workload, loader);
  }
  loader.run_epochs(3);
}

/// Saves after the last step, before the loader has said that the epoch is over.
void at_the_end(Session& session, const Workload& workload) {
  run_unbroken(session, workload, 3);
  Loader loader(session, workload);
  loader.take(full_steps(workload));
  restart(session, workload, loader);
  loader.run_epochs(3);
}

void once_in_mid_epoch(Session& session, const Workload& workload) {
  run_unbroken(session, workload, 3);
  Loader loader(session, workload);
  loader.finish_epoch();
  loader.take(2);
  restart(session, workload, loader);
  loader.run_epochs(2);
}

void with_another_seed(Session& session, const Workload& workload) {
  std::vector<Request> saves;
  for (Loader& loader : open_ranks(session, workload)) {
    loader.take(2);
    saves.push_back(loader.save());
    loader.call(Call::kClose);
  }
  Workload reseeded = workload;
  reseeded.seed += 100;
  std::size_t rank = 0;
  for (Loader& loader : open_ranks(session, reseeded)) {
    const Request& saved = saves[workload.one_state ? 0 : rank++];
    if (!loader.restore(saved) || loader.take(workload.size) != Outcome::kStop) return;
  }
}

Scenario resuming(const char* name, const char* summary, decltype(Scenario::script) script) {
  const Axis data{"data",
                  {{"exact", [](Workload& workload) { workload = exact(workload); }},
                   {"rank",
                    [](Workload& workload) {
                      workload = exact(workload);
                      workload.size *= 2;
                      workload.rank = 1;
                      workload.ranks = 2;
                    }},
                   {"augmented",
                    [](Workload& workload) {
                      workload = exact(workload);
                      workload.draws = Draws::kLoader;
                    }},
                   {"source", [](Workload&) {}}}};
  return {
      .name = name,
      .summary = summary,
      .workload = {.size = 16, .shuffle = true, .resumable = true, .batch_size = 4},
      .axes = {data, vary("W", &Workload::workers, {0, 2})},
      .promises = {Promise::kResume},
      .script = script,
  };
}

std::vector<Scenario> resume() {
  const Workload plain =
      exact({.size = 40, .shuffle = true, .defaults = true, .resumable = true, .batch_size = 4});
  Workload told = plain;
  told.sets_epoch = true;
  Workload shared = plain;
  shared.ranks = 2;
  shared.one_state = true;
  const std::vector grid{vary("all", &Workload::shuffle_all, {false, true}),
                         vary("R", &Workload::ranks, {1, 2})};
  return {
      resuming("resume/every-step", "A loader restored at any step finishes the same epoch",
               at_every_step),
      resuming("resume/twice", "A second restore works, and so do the epochs after it",
               twice_in_an_epoch),
      resuming("resume/epoch-end",
               "A restore after the last step neither repeats nor loses an epoch", at_the_end),
      {
          .name = "resume/then-set-epoch",
          .summary = "Setting the epoch that it was restored in does not start that epoch over",
          .workload = told,
          .axes = grid,
          .promises = {Promise::kResume},
          .script = once_in_mid_epoch,
      },
      {
          .name = "resume/other-seed",
          .summary = "A loader with another seed completes the saved epoch, or refuses",
          .workload = plain,
          .axes = grid,
          .promises = {Promise::kCompletion},
          .script = with_another_seed,
      },
      {
          .name = "resume/other-seed-one-state",
          .summary = "So do ranks that are all restored from the first one's state",
          .workload = shared,
          .axes = {grid[0]},
          .promises = {Promise::kCompletion},
          .script = with_another_seed,
      },
  };
}

const Family kResume(resume);

}  // namespace
}  // namespace feedline::conformance
