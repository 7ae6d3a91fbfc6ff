// What the reader makes of a run's recording: its processes, and names that come later.

#include <arpa/inet.h>
#include <sys/socket.h>

#include <mutex>
#include <regex>
#include <thread>

#include "test/run/run_test.h"
#include "tool/system/descriptor.h"

namespace ftrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// The column of commands, in the table of processes.
std::vector<std::string> commands_in(const std::string& text) {
  const std::regex row(R"(\n *\d+ +[\d.]+[mun]?s +(?:[\d.]+[mun]?s|-)  (.*\]))");
  std::vector<std::string> commands;
  for (std::sregex_iterator match(text.begin(), text.end(), row), end; match != end; ++match) {
    commands.push_back(match->str(1));
  }
  return commands;
}

TEST_F(Run, InfoAndTreeShowEachProcessUnderItsParent) {
  provide_plain();
  provide("stiff", "gcc -static");
  write("job",
        "./plain vfork ./plain leaf\n./stiff leaf\n(exit 3)\nsh -c 'kill $$'\n"
        "exec ./plain spawn ./plain last\n");
  type("ftrace run --ftrace-record=r -- sh job");
  for (const std::string command : {"info", "tree"}) {
    EXPECT_THAT(
        commands_in(succeed("ftrace " + command + " r")),
        ElementsAre("sh job  [replaced by exec]",
                    "  ./plain vfork ./plain leaf  [exited with status 7]",
                    "    ./plain leaf  [exited with status 7]", "  ./stiff leaf  [not traced]",
                    "  sh job  [a fork, exited with status 3]",
                    "  sh -c 'kill $$'  [killed by signal 15 (SIGTERM)]",
                    "./plain spawn ./plain last  [exited with status 7]",
                    "  ./plain last  [exited with status 7]"));
  }
  EXPECT_THAT(succeed("ftrace tree r --only=leaf"),
              HasSubstr("; exited with status 7\n  ./plain last\n"));
  for (const int lines : {1, 2, 9, 10, 15, 16, 20, 40}) {
    const std::string outline = succeed("ftrace tree r --lines=" + std::to_string(lines));
    EXPECT_LE(std::ranges::count(outline, '\n'), lines) << outline;
    EXPECT_THAT(commands_in(outline), SizeIs(lines < 16 ? 0 : lines == 40 ? 8 : lines / 4 - 2));
  }
}

// A debuginfod server on loopback, which has one debug file.
class DebugServer {
 public:
  explicit DebugServer(std::string contents) : contents_(std::move(contents)) {
    address_.sin_family = AF_INET;
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    if (bind(socket_.get(), generic, size) != 0 || listen(socket_.get(), 4) != 0 ||
        getsockname(socket_.get(), generic, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    thread_ = std::jthread([this] { serve(); });
  }
  ~DebugServer() { shutdown(socket_.get(), SHUT_RDWR); }

  // For a command line.
  std::string variables(const std::string& cache) const {
    return "no_proxy='*' DEBUGINFOD_CACHE_PATH=$PWD/" + cache +
           " DEBUGINFOD_URLS=http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port)) + " ";
  }
  std::vector<std::string> take_requests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  void serve() {
    for (int fd = 0; (fd = accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      const system::Descriptor client(fd);
      std::string request;
      for (char c = 0; !request.ends_with("\r\n\r\n") && ::read(fd, &c, 1) == 1;) request += c;
      const std::lock_guard lock(mutex_);
      requests_.push_back(request.substr(0, request.find(" HTTP")));
      const std::string reply =
          "HTTP/1.0 200 OK\r\nContent-Length: " + std::to_string(contents_.size()) + "\r\n\r\n" +
          contents_;
      send(fd, reply.data(), reply.size(), MSG_NOSIGNAL);
    }
  }

  const std::string contents_;
  const system::Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address_ = {};
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread thread_;
};

class LateNames : public Run {
 protected:
  void SetUp() override {
    provide("identified", "gcc -g -Wl,--build-id=0x0123456789abcdef");
    succeed(
        "mkdir kept; objcopy --only-keep-debug identified kept/bare.debug; "
        "objcopy --strip-all --add-gnu-debuglink=kept/bare.debug identified bare");
    type("ftrace run --ftrace-record=r -- ./bare fork ./bare leaf");
  }

  uint64_t leaves(const std::string& variables = "") const {
    return Report(succeed(variables + "ftrace report r")).calls("leaf");
  }
};

TEST_F(LateNames, ComeFromADebugFileThatIsThereByNow) {
  EXPECT_THAT(succeed("ftrace log r"), HasSubstr(" bare+0x"));
  EXPECT_THAT(succeed("ftrace info r"), HasSubstr("some functions have no name"));
  succeed("cp kept/bare.debug .");
  EXPECT_EQ(leaves(), 3);
  EXPECT_EQ(CallLog(succeed("ftrace log r --under=main --only=leaf")).count("leaf"), 3);
  EXPECT_THAT(succeed("ftrace tree r"), HasSubstr("leaf  starter.c:"));
  EXPECT_THAT(succeed("ftrace info r"), Not(HasSubstr("no name")));
  succeed("rm bare");
  EXPECT_EQ(leaves(), 3);
}

TEST_F(Run, APlanIsMadeAgainOnceTheDebugFileIsThere) {
  write("jump.c",
        "static __attribute__((noipa)) int target(int x) { return 12345 * x; }\n"
        "int main(int count, char** words) { return target(count - 1); }\n");
  succeed(
      "gcc -O2 jump.c -o jump; mkdir kept; objcopy --only-keep-debug jump kept/jump.debug; "
      "objcopy --strip-all --add-gnu-debuglink=kept/jump.debug jump");
  EXPECT_EQ(CallLog(type("ftrace run -- ./jump").err).lines().size(), 1);
  succeed("cp kept/jump.debug .");
  for (int i = 0; i < 2; i++)
    EXPECT_EQ(CallLog(type("ftrace run -- ./jump").err).tree(), "main(target)");
}

TEST_F(LateNames, NeverComeFromAnotherBuild) {
  provide_plain();
  succeed("objcopy --only-keep-debug plain bare.debug");
  EXPECT_EQ(leaves(), 0);
  succeed("cp -L plain bare");
  EXPECT_EQ(leaves(), 0);
  DebugServer server(read("bare.debug"));
  EXPECT_EQ(leaves(server.variables("first")), 0);
}

TEST_F(LateNames, ComeFromDebuginfodOnlyForAModuleThatLacksThem) {
  DebugServer server(read("kept/bare.debug"));
  EXPECT_EQ(leaves(server.variables("first")), 3);
  EXPECT_THAT(server.take_requests(), ElementsAre("GET /buildid/0123456789abcdef/debuginfo"));
  succeed("rm bare");
  EXPECT_EQ(leaves(server.variables("second")), 3);
  EXPECT_THAT(server.take_requests(), SizeIs(1));

  provide_rebuilt();
  type("./rebuilt leaf --ftrace-record=r");
  succeed(server.variables("third") + "ftrace tree r");
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

}  // namespace
}  // namespace ftrace::test
