#include "feedline/rank.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"

namespace feedline {
namespace {

/// Slurm gives the batch, external and interactive steps ids above this.
constexpr std::int64_t kLastOrdinarySlurmStep = 0xfffffff0;

/// What one launcher's variables say.
struct RankClaim {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> size;
  std::int64_t local_size = 1;
  /// For messages: "RANK=1 WORLD_SIZE=4".
  std::string variables;

  bool complete() const { return rank && size; }
};

bool is_set(const char* variable) {
  const std::string_view text = setting(variable);
  return !text.empty() && text != "-1";  // Some launchers say "not distributed" with -1.
}

std::optional<std::int64_t> number_in(const char* variable, std::int64_t least = 0) {
  if (!is_set(variable)) return std::nullopt;
  const auto value = parse_integer<std::int64_t>(setting(variable));
  if (!value || *value < least) {
    fail<ErrorKind::kValue>("the environment variable {} must be a whole number from {}, not {:?}",
                            variable, least, setting(variable));
  }
  return value;
}

std::string quote_variables(std::initializer_list<const char*> variables) {
  std::vector<std::string> words;
  for (const char* variable : variables) {
    if (is_set(variable)) words.push_back(fmt::format("{}={}", variable, setting(variable)));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

[[noreturn]] void refuse_to_guess(const std::string& reason) {
  fail<ErrorKind::kValue>(
      "cannot tell which rank this process is: {}. Correct or unset the variables, or ask once the "
      "process group exists",
      reason);
}

RankClaim claim_of(const char* rank, const char* size, const char* local_size = nullptr) {
  return {.rank = number_in(rank),
          .size = number_in(size, 1),
          .local_size = local_size != nullptr ? number_in(local_size, 1).value_or(1) : 1,
          .variables = quote_variables({rank, size})};
}

/// Whether this process was started from the shell of `srun --pty bash`, which is task 0 of a step
/// whose other tasks exit at once. Steps started from that shell inherit SLURM_PTY_PORT, but their
/// tasks have no terminal.
bool is_under_slurm_terminal() {
  if (!is_set("SLURM_PTY_PORT") || number_in("SLURM_PROCID") != 0) return false;
  const auto task = number_in("SLURM_TASK_PID");
  if (!task) return true;
  if (*task == getpid()) return false;
  std::error_code error;
  const auto input = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", *task), error);
  return error || input.native().starts_with("/dev/pts/");
}

/// Whether this process was started by a batch script. One that was submitted from within a step
/// inherits that step's variables.
bool is_under_batch_script() {
  const auto task = number_in("SLURM_TASK_PID");
  if (!task || number_in("SLURM_PROCID") != 0) return false;
  std::ifstream command(fmt::format("/proc/{}/cmdline", *task));
  for (std::string word; std::getline(command, word, '\0');) {
    if (word.ends_with("/slurm_script")) return true;
  }
  return false;
}

/// A batch script also has SLURM_PROCID=0 and SLURM_NTASKS, so only a step's variables prove that
/// task 0 is one of several. Slurm gives each task its own cores, so the local size stays 1.
RankClaim slurm_claim() {
  const auto step = number_in(is_set("SLURM_STEP_ID") ? "SLURM_STEP_ID" : "SLURM_STEPID");
  if (!is_set("SLURM_PROCID") || step > kLastOrdinarySlurmStep) return {};
  if (is_under_slurm_terminal() || is_under_batch_script()) return {};
  if (is_set("SLURM_STEP_NUM_TASKS")) return claim_of("SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
  if (step || number_in("SLURM_PROCID") > 0) return claim_of("SLURM_PROCID", "SLURM_NTASKS");
  return {};
}

/// Whether a PMI or PMIx rank only repeats Slurm's, as under `srun --mpi=pmi2`.
bool repeats_slurm(const RankClaim& claim) {
  return is_set("SLURM_PROCID") && claim.rank == number_in("SLURM_PROCID") &&
         (!claim.size || claim.size == number_in("SLURM_STEP_NUM_TASKS")) &&
         !is_set("MPI_LOCALNRANKS");
}

RankClaim pmi_claim() {
  // With `mpiexec -pmi-port`, and under PMIx, only the MPI library learns the size.
  for (const char* rank : {"PMI_RANK", "PMI_ID", "PMIX_RANK"}) {
    if (!is_set(rank)) continue;
    RankClaim claim = claim_of(rank, "PMI_SIZE", "MPI_LOCALNRANKS");
    return repeats_slurm(claim) ? RankClaim{} : claim;
  }
  return claim_of("PMI_RANK", "PMI_SIZE");
}

/// Lightning does not export how many ranks a node has, but often only one number fits.
std::optional<std::int64_t> ranks_per_node(std::int64_t node, std::int64_t local,
                                           std::int64_t size) {
  std::vector<std::int64_t> fitting;
  const auto given = number_in("LOCAL_WORLD_SIZE", 1);
  for (std::int64_t divisor = 1; divisor <= size / divisor; ++divisor) {
    if (size % divisor != 0) continue;
    for (const std::int64_t count : {divisor, size / divisor}) {
      if (local < count && node < size / count && given.value_or(count) == count) {
        fitting.push_back(count);
      }
    }
  }
  if (fitting.empty() || fitting.front() != fitting.back()) return std::nullopt;
  return fitting.front();
}

/// torchrun sets RANK and WORLD_SIZE, as do many scripts and clusters. Lightning's launcher sets
/// WORLD_SIZE, NODE_RANK and LOCAL_RANK, and no RANK.
RankClaim torch_claim(bool has_outer_launcher) {
  RankClaim claim = claim_of("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE");
  const auto local = number_in("LOCAL_RANK");
  if (!local || claim.size == 1) return claim;
  const auto node = number_in("NODE_RANK");
  claim.variables = quote_variables({"RANK", "WORLD_SIZE", "NODE_RANK", "LOCAL_RANK"});
  if (claim.rank) {
    // Lightning's children all inherit a RANK that was meant for their node.
    if (!is_set("TORCHELASTIC_RUN_ID") && *claim.rank - *local < node.value_or(0)) {
      refuse_to_guess(claim.variables + " contradict each other");
    }
  } else if (!claim.size) {
    if (*local > 0 && !has_outer_launcher) refuse_to_guess(claim.variables + " gives no size");
  } else if (node > 0) {
    if (const auto count = ranks_per_node(*node, *local, *claim.size)) {
      claim.rank = *node * *count + *local;
    }
  } else if (node || !has_outer_launcher) {
    claim.rank = local;
  }
  return claim;
}

/// Chooses which of two launchers to believe. `nested` means that the outer launcher's tasks
/// started the inner one's ranks, in which case the two need not agree.
RankClaim reconcile(RankClaim inner, RankClaim outer, bool nested) {
  if (!inner.rank && !inner.size) return outer;
  if (outer.size == 1 && inner.size) return inner;  // A lone task may start a job of any size.
  if (nested && inner.complete()) return inner;
  if ((inner.rank && outer.rank && inner.rank != outer.rank) ||
      (inner.size && outer.size && inner.size != outer.size)) {
    refuse_to_guess(fmt::format("{} contradicts {}", inner.variables, outer.variables));
  }
  return outer.complete() && !inner.complete() ? std::move(outer) : std::move(inner);
}

RankClaim innermost_claim() {
  RankClaim mpi = reconcile(
      claim_of("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"),
      pmi_claim(), false);

  // In an allocation, mpirun has srun start one daemon on each node.
  RankClaim slurm = slurm_claim();
  const auto nodes = number_in("SLURM_STEP_NUM_NODES");
  const bool under_daemons = nodes ? nodes == slurm.size : mpi.size > slurm.size;
  RankClaim outer = reconcile(std::move(mpi), std::move(slurm), under_daemons);

  // torchrun numbers its nodes as they arrive, so its ranks may differ from any outer ones.
  RankClaim torch = torch_claim(outer.size > 1);
  const bool several_per_task = is_set("LOCAL_RANK") && outer.size && torch.size > outer.size &&
                                torch.size.value_or(0) % outer.size.value_or(1) == 0;
  return reconcile(std::move(torch), std::move(outer),
                   several_per_task || is_set("TORCHELASTIC_RUN_ID"));
}

}  // namespace

JobRank job_rank() {
  const RankClaim claim = innermost_claim();
  if (!claim.rank) {
    if (claim.size > 1) refuse_to_guess(claim.variables + " gives no rank");
    return {};
  }
  if (!claim.size) refuse_to_guess(claim.variables + " gives no size");
  if (*claim.rank >= *claim.size) refuse_to_guess(claim.variables + " puts it outside the job");
  return {.rank = *claim.rank, .world_size = *claim.size, .local_size = claim.local_size};
}

std::int64_t likely_rank() {
  try {
    return job_rank().rank;
  } catch (const Error&) {
    for (const char* variable :
         {"RANK", "LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
      const std::int64_t rank = parse_integer<std::int64_t>(setting(variable)).value_or(-1);
      if (rank >= 0) return rank;
    }
    return 0;
  }
}

}  // namespace feedline
