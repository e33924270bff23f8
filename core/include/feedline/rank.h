#pragma once

#include <cstdint>

#include "feedline/export.h"

namespace feedline {

/// This process's place in a job of many. The default is a process that is alone.
struct JobRank {
  std::int64_t rank = 0;
  std::int64_t world_size = 1;
  /// The ranks that share this machine's cores, or 1 where the launcher does not say.
  std::int64_t local_size = 1;
};

/// Reads the place from what torchrun, Lightning's launcher, Open MPI, a PMI launcher (MPICH, Intel
/// MPI) or srun has put in the environment. Where one launcher has started another, the inner one
/// counts. A batch script or an interactive shell in a Slurm allocation is alone.
///
/// Throws Error, naming the variables, if they are malformed, contradict each other, or give a rank
/// without a size or a size without a rank. Thread-safe while nothing changes the environment.
FEEDLINE_EXPORT JobRank job_rank();

/// The rank that `job_rank` gives. Where that would throw, the innermost launcher's rank, or 0. It
/// serves to keep the ranks' random streams apart, and must not be used to share out data.
FEEDLINE_EXPORT std::int64_t likely_rank();

}  // namespace feedline
