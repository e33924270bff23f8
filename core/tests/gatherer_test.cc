#include "feedline/gatherer.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "engine/workers/launchers.h"
#include "feedline/error.h"

namespace feedline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::shared_ptr<Launcher> echoing() {
  return fork_launcher([](int socket) {
    serve_questions(socket, [](std::string_view question, Answer& answer) {
      answer.set_step(1);
      if (question == "die") kill(getpid(), SIGKILL);
      answer.append(question);
    });
  });
}

std::string answer_to(Gatherer& gatherer, const Gatherer::Ticket& ticket) {
  while (!gatherer.wait_for_any({&ticket, 1})) continue;
  const Tensor answer = Gatherer::take(ticket);
  return {reinterpret_cast<const char*>(answer.data()), answer.bytes()};
}

TEST(Gatherer, AnswersQuestionsOfAnyLengthAmongWithdrawnOnes) {
  Gatherer gatherer(2, echoing());
  std::vector<std::pair<std::string, Gatherer::Ticket>> asked;
  // Around the lengths at which a question takes another request.
  for (const std::size_t length : {1, 65'525, 65'526, 65'527, 131'060, 500'000}) {
    gatherer.ask({.bytes = std::string(400'000, '-')});
    const std::string question(length, static_cast<char>('a' + asked.size()));
    asked.emplace_back(question, gatherer.ask({.bytes = question}));
  }
  for (; !asked.empty(); asked.pop_back()) {
    EXPECT_TRUE(answer_to(gatherer, asked.back().second) == asked.back().first);
  }
}

TEST(Gatherer, ADeathNamesTheSampleAndSparesEarlierAnswers) {
  Gatherer gatherer(1, echoing());
  const auto earlier = gatherer.ask({.bytes = "live"});
  const auto fatal = gatherer.ask({.bytes = "die", .name = "batch 1", .samples = {70, 71}});
  EXPECT_THAT([&] { answer_to(gatherer, fatal); },
              ThrowsMessage<Error>(HasSubstr("sample 71 of the data set, in batch 1")));
  gatherer.close();
  EXPECT_EQ(answer_to(gatherer, earlier), "live");
}

}  // namespace
}  // namespace feedline::test
