// `ftrace view` as a command and as a server, and the exports that feed pprof and SQL.

#include <csignal>

#include "test/view/view_test.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::MatchesRegex;
using testing::StartsWith;

class Server : public ViewTest {
 protected:
  Server() { given(two_requests()); }

  // Returns the status, a space and the body.
  std::string get(const std::string& url, const std::string& options = "") const {
    const std::string curl = "curl -sg --noproxy '*' --path-as-is -o body -w '%{http_code} ' ";
    return shell(": >body; " + curl + options + " '" + url + "'; cat body").out;
  }

  static std::string origin_of(const std::string& url) { return url.substr(0, url.find('/', 7)); }
  static std::string port_of(const std::string& url) { return origin_of(url).substr(17); }
};

TEST_F(Server, PrintsAUrlWithANewTokenAndEndsAtCtrlC) {
  const std::string first = serve();
  EXPECT_THAT(first, MatchesRegex("http://127\\.0\\.0\\.1:[0-9]+/[0-9a-f]{32}/"));
  EXPECT_THAT(get(first), StartsWith("200 <!DOCTYPE html>"));
  kill(server->pid(), SIGINT);
  EXPECT_EQ(server->wait().exit_code, 0);
  EXPECT_EQ(work.read("err"), "");

  const std::string second = serve("--no-open --port=" + port_of(first));
  EXPECT_EQ(origin_of(second), origin_of(first));
  EXPECT_THAT(get(first), StartsWith("403 "));
}

TEST_F(Server, ListensOnLoopbackOnly) {
  const std::string port = port_of(serve());
  const std::string listening =
      "awk -v port=$(printf :%04X " + port +
      ") '$4 == \"0A\" && index($2, port) {print substr($2, 1, index($2, \":\"))}' /proc/net/tcp*";
  EXPECT_EQ(shell(listening).out, "0100007F:\n");
}

TEST_F(Server, NeedsItsToken) {
  const std::string url = serve();
  std::string wrong = url;
  wrong[wrong.size() - 2] ^= 1;
  for (const std::string& base :
       {origin_of(url) + "/", wrong, url.substr(0, url.size() - 2) + "/"}) {
    for (const char* path : {"", "overview", "source?function=5"}) {
      EXPECT_THAT(get(base + path), StartsWith("403 Open the whole URL")) << base << path;
    }
  }
}

TEST_F(Server, RefusesAForeignHost) {
  const std::string url = serve();
  for (const std::string host : {"example.test", "127.0.0.1.example.test", "localhost.test:80",
                                 "localhost:80.test", "127.0.0.12", ""}) {
    EXPECT_THAT(get(url + "overview", "-H 'Host: " + host + "'"), StartsWith("403 ")) << host;
  }
  for (const std::string host : {"localhost", "localhost:9000", "127.0.0.1:1", "[::1]:9000"}) {
    EXPECT_THAT(get(url + "overview", "-H 'Host: " + host + "'"), StartsWith("200 ")) << host;
  }
}

TEST_F(Server, ServesNoFileByName) {
  const std::string url = serve();
  for (const std::string& path : Lines{"run", "../run", "%2e%2e/run", work.path("run")}) {
    EXPECT_EQ(get(url + path), "404 There is no such page.\n") << path;
  }
  EXPECT_EQ(get(url + "source?function=5&path=run"), "200 null");
  EXPECT_THAT(get(url + "overview", "-d ''"), StartsWith("405 "));
}

TEST_F(Server, NamesWhatIsWrongWithAQuestionAndGoesOn) {
  const std::string url = serve();
  EXPECT_EQ(get(url + "call?thread=1&time=0"), "400 there is no such thread");
  EXPECT_EQ(get(url + "call?thread=0"), "400 time is missing");
  EXPECT_THAT(get(url + "source?function=-1"), StartsWith("400 function must be a whole number"));
  for (const char* rest : {"grain=0&lanes=0,0,1", "grain=1&lanes=0,0,1", "grain=999&lanes=0,0",
                           "grain=999&lanes=0,0,4294967295", "grain=999&lanes=5,0,1"}) {
    EXPECT_THAT(get(url + "spans?from=0&to=99999&" + rest), StartsWith("400 ")) << rest;
  }
  EXPECT_THAT(get(url + "summary?from=9&to=3"), HasSubstr(R"("functions":[])"));
  get(url + "overview", "-r 99999-999999");
  EXPECT_THAT(get(url + "status"), StartsWith("200 "));
}

TEST_F(Server, NeverMixesTwoVersionsOfTheFile) {
  const std::string bytes = random_recording(1).bytes();
  given(bytes);
  const std::string url = serve();
  const std::string figures = get(url + "summary");
  const auto expect_all = [&](const std::string& start) {
    for (const char* question :
         {"summary?from=9999&to=555555", "call?thread=1&time=400000", "calls?function=8&limit=99",
          "spans?from=0&to=999999&grain=99&lanes=0,0,30",
          "search?text=x&time=0&timeThread=0&row=0"}) {
      EXPECT_THAT(get(url + question), StartsWith(start)) << question;
    }
  };
  EXPECT_EQ(get(url + "changed"), "200 false");
  given(bytes.substr(0, 1000) + std::string(bytes.rbegin(), bytes.rend() - 1000));
  expect_all("200 ");
  given(std::string());
  expect_all("409 The file has been overwritten.");
  EXPECT_EQ(get(url + "changed"), "200 true");
  EXPECT_EQ(get(url + "reopen"), "500 run is empty");

  given(bytes);
  EXPECT_EQ(get(url + "reopen"), "200 2");
  EXPECT_THAT(get(url + "summary?version=1"), StartsWith("409 "));
  EXPECT_TRUE(get(url + "summary?version=2") == figures);

  // Another run of the same length differs in when it began.
  std::string later = bytes;
  later[offsetof(recording::FileHeader, origin_realtime_ns)] ^= 1;
  given(later);
  expect_all("409 ");
}

TEST_F(Server, OpensTheBrowserUnlessToldNotTo) {
  const std::string browser = work.write("browser", "#!/bin/sh\necho \"$@\" >>opened\n");
  shell("chmod +x browser");
  get(serve("--no-open", {"BROWSER=" + browser}));
  const std::string url = serve("", {"BROWSER=" + browser});
  EXPECT_EQ(await_line("opened"), url + "\n");

  std::filesystem::remove(work.path("opened"));
  const std::string again = serve("", {"BROWSER=./missing:" + browser + " --at=%s"});
  EXPECT_EQ(await_line("opened"), "--at=" + again + "\n");
}

TEST_F(Server, OverSshSaysHowToForwardThePort) {
  const std::string port = port_of(serve("--no-open", {"SSH_CONNECTION=a 1 b 22", "USER=me"}));
  EXPECT_THAT(await_line("err"), HasSubstr("ssh -N -L " + port + ":127.0.0.1:" + port + " me@"));
}

TEST_F(Server, SaysWhyItCannotStart) {
  const std::string port = port_of(serve());
  const Outcome taken = ftrace("view", {"--no-open", "--port=" + port});
  EXPECT_EQ(taken.exit_code, 1);
  EXPECT_EQ(taken.out, "");
  EXPECT_EQ(taken.err, "ftrace: cannot listen on 127.0.0.1:" + port + ": Address already in use\n");
  EXPECT_EQ(ftrace("view", {"--port=65536"}).exit_code, 2);
  EXPECT_EQ(ftrace("view", {"--port=1", "-o", "page.html"}).exit_code, 2);
  EXPECT_THAT(ftrace("view", {"-o", "run"}).err, HasSubstr("is the input"));
  given("nonsense\n");
  EXPECT_THAT(ftrace("view", {"--no-open"}).err, HasSubstr("neither an ftrace recording nor"));
}

class Pprof : public ViewTest {
 protected:
  // Returns what Go's own pprof prints for the exported profile.
  std::string pprof(const std::string& flags) const {
    const Outcome outcome = shell(
        "ftrace export run --format=pprof -o run.pb.gz && gzip -t run.pb.gz"
        " && go tool pprof -nodefraction=0 " +
        flags + " run.pb.gz");
    EXPECT_EQ(outcome.exit_code, 0);
    expect_no_warning(outcome);
    return outcome.out;
  }
};

TEST_F(Pprof, HasTheReportsSelfAndTotalTimes) {
  given(random_recording(5));
  const std::string top = pprof("-top -unit=ns");
  work.write("top", top);
  const Lines theirs = lines_of(
      shell(R"(awk '/%.*%.*% +[a-z]+$/ && !/flat/ {print $6 "," $4+0 "," $1+0}' top | sort)").out);
  ASSERT_EQ(theirs.size(), 7U) << top;
  EXPECT_EQ(
      theirs,
      lines_of(shell("ftrace report run --format=csv | sed 1d | cut -d, -f1,3,4 | sort").out));
}

TEST_F(Pprof, HasCallsStacksAndSourceLines) {
  has_many_calls = true;
  given_the_example_server();
  EXPECT_THAT(pprof("-top -sample_index=calls -lines"),
              ContainsRegex("\n +20000 [^\n]* hash_key [^\n]*examples/server\\.c:[0-9]+"));
  EXPECT_THAT(
      pprof("-traces"),
      ContainsRegex("rotate_journal\\s+append_to_journal\\s+store_value\\s+handle_request"));
}

TEST_F(Pprof, CountsCallsForALog) {
  given(two_requests());
  given(output("log"));
  EXPECT_THAT(pprof("-top"),
              AllOf(HasSubstr("Type: calls"), ContainsRegex("\n +2 [^\n]* 5 [^\n]* handle")));
}

using Manual = ViewTest;

TEST_F(Manual, TheSqlExampleRunsInSqlite) {
  // 1,000 quick requests, and one whose store_value takes 2 ms.
  Events events;
  uint64_t now = 0;
  for (int i = 0; i <= 1000; i++, now += 1000) {
    const uint64_t stall = i == 500 ? 2'000'000 : 0;
    events.enter(1, now).call(2, now + 100, now + 200).call(3, now + 300, now + 400 + stall);
    events.exit((now += stall) + 500);
  }
  work.write("run.ftrace",
             Recording({}, {.names = {"handle_request", "parse_request", "store_value"}})
                 .events(events)
                 .bytes());
  const std::string manual = read_file(source_path("docs/view.md"));
  const size_t start = manual.find("ftrace calls run.ftrace --format=csv");
  const Outcome outcome = shell(manual.substr(start, manual.find("```", start) - start));
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out, "store_value|1|2000100\nparse_request|1|100\n");
}

}  // namespace
}  // namespace ftrace::test
