#pragma once

#include <functional>
#include <memory>

#include "feedline/launcher.h"

namespace feedline {

/// Workers are copies of this process that run `body` on their socket, then leave by _exit.
std::shared_ptr<Launcher> fork_launcher(std::function<void(int socket)> body);

/// Workers are this program run again, with its arguments; they call run_if_spawned.
std::shared_ptr<Launcher> spawn_launcher();

/// In a process started by spawn_launcher, runs `body` on its socket and exits. Elsewhere, returns.
void run_if_spawned(const std::function<void(int socket)>& body);

}  // namespace feedline
