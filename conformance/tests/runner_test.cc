#include "runner/runner.h"

#include <gmock/gmock.h>

#include "runner/process.h"

namespace feedline::conformance {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

/// Runs $1 when asked to open two samples, and agrees to everything.
constexpr auto kShellTestee = R"(
  echo '{"protocol":1,"name":"shell","features":["size","call=open","call=pool","call=close"]}' >&3
  while read -r request <&3; do
    case $request in *'"size":2,'*) eval "$1" ;; esac
    echo "{\"outcome\":\"ok\",\"workers\":[$workers]}" >&3
  done)";

const Scenario& opening() {
  static const Scenario kScenario{
      .name = "open",
      .script = [](Session& session, const Workload& workload) { Loader(session, workload); }};
  return kScenario;
}

/// The result of a case in which the testee runs `mischief`, between two cases that must pass.
CaseResult amid_good_cases(const std::string& mischief, Seconds deadline = Seconds(30),
                           const Workload& workload = {.size = 2}) {
  const Case good{&opening(), "good", {.size = 1}};
  const Report report =
      run({good, {&opening(), "bad", workload}, good},
          {.command = {"sh", "-c", kShellTestee, "sh", mischief}, .deadline = deadline});
  const auto& cases = report.scenarios.at(0).cases;
  EXPECT_EQ(cases.at(0).verdict, Verdict::kPass);
  EXPECT_EQ(cases.at(2).verdict, Verdict::kPass);
  EXPECT_EQ(report.scenarios[0].verdict, std::max(Verdict::kPass, cases[1].verdict));
  return cases[1];
}

TEST(Runner, StandardOutputIsTheLoadersOwn) {
  EXPECT_EQ(amid_good_cases("seq 100000").verdict, Verdict::kPass);
}

TEST(Runner, AHangCostsOneVerdictAndTheWholeGroupIsKilled) {
  const CaseResult result = amid_good_cases("sleep 600 & echo $!; wait", Seconds(3));
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_EQ(result.anomalies.at(0).kind, "worker-hang");
  EXPECT_THAT(survivors({std::stoi(result.output)}, Seconds(30)), IsEmpty());
}

TEST(Runner, ACrashIsSeenThoughAChildHoldsTheSocket) {
  const CaseResult result = amid_good_cases("echo last words; sleep 600 & kill -9 $$");
  EXPECT_EQ(result.anomalies.at(0).kind, "loader-crash");
  EXPECT_THAT(result.anomalies[0].sentence, HasSubstr("signal 9"));
  EXPECT_EQ(result.output, "last words\n");
}

TEST(Runner, RubbishIsInconclusive) {
  for (const char* mischief :
       {"echo rubbish >&3", "echo '{}' >&3", R"(printf '\377\n' >&3)",
        R"(printf '{"outcome":"ok"}\n{"outcome":"ok"}\n' >&3)", "cat /dev/zero >&3"}) {
    const CaseResult result = amid_good_cases(mischief);
    EXPECT_EQ(result.verdict, Verdict::kInconclusive) << mischief;
    EXPECT_THAT(result.reason, HasSubstr("line 2: the testee did not answer 'open'"));
  }
}

TEST(Runner, AWorkerThatOutlivesItsLoaderIsFound) {
  const CaseResult result = amid_good_cases("sleep 600 & workers=$!", Seconds(3));
  EXPECT_EQ(result.anomalies.at(0).kind, "orphan-workers");
}

TEST(Runner, AProcessIsKeptAfterAWrongAnswerButNotAfterAnError) {
  const Scenario asking{.name = "pool", .script = [](Session& session, const Workload& workload) {
                          session.call({Call::kOpen, 0, workload});
                          session.call({Call::kPool, 0});
                        }};
  const auto is_kept = [&](const std::string& mischief) {
    const Case bad{&asking, "bad", {.size = 2}};
    const Report report =
        run({bad, bad}, {.command = {"sh", "-c", kShellTestee, "sh", "echo $$; " + mischief}});
    const auto& cases = report.scenarios.at(0).cases;
    EXPECT_THAT(cases, testing::Each(testing::Field(&CaseResult::verdict, Verdict::kFail)));
    return cases.at(0).output == cases.at(1).output;
  };
  EXPECT_TRUE(is_kept(""));
  EXPECT_FALSE(is_kept(R"(echo '{"outcome":"error"}' >&3; continue)"));
}

TEST(Runner, AnUndeclaredSettingIsUnsupported) {
  const CaseResult result =
      amid_good_cases("exit", Seconds(30), {.size = 2, .workers = 1, .start = Start::kSpawn});
  EXPECT_EQ(result.verdict, Verdict::kUnsupported);
  EXPECT_EQ(result.reason, "the testee lacks workers, start=spawn");
}

TEST(Runner, ATesteeThatDoesNotStartEndsTheRun) {
  const auto starting = [](const std::vector<std::string>& command) {
    return [=] { run({{&opening(), "any", {.size = 1}}}, {.command = command}); };
  };
  EXPECT_THAT(starting({"no-such-testee"}),
              ThrowsMessage<std::runtime_error>(HasSubstr("cannot run no-such-testee")));
  EXPECT_THAT(starting({"sh", "-c", R"(echo '{"protocol":2}' >&3)"}),
              ThrowsMessage<std::runtime_error>(HasSubstr("it speaks protocol 2, not 1")));
}

}  // namespace
}  // namespace feedline::conformance
