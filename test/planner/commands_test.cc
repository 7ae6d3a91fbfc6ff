// `ftrace plan` and `ftrace functions`: the cache, names and refusals.

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <thread>

#include "test/planner/planning.h"
#include "tool/planner/cache.h"
#include "tool/planner/plan_file.h"
#include "tool/system/descriptor.h"
#include "tool/system/files.h"

namespace ftrace::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;

const std::string kPlan = "ftrace plan --format-version=" + std::to_string(plan::kVersion);

class Commands : public testing::Test, public Planning {
 protected:
  void SetUp() override {
    write("p.c",
          "__attribute__((noinline)) static int helper(int x) { return x * 7; }\n"
          "int main(int argc, char** argv) { return helper(argc) != 7; }\n");
    type("gcc -O1 -g p.c -o program");
  }

  std::string type(const std::string& command) const { return succeed(*this, command); }

  std::string names_in_plan(const std::string& prefix, const std::string& module) const {
    const std::string plan = type(prefix + kPlan + " " + module + " <" + module);
    const plan::Header header = planner::check_plan_file(plan).value();
    return plan.substr(header.symbol_names.offset, header.symbol_names.count);
  }

  void expect_refusal(const std::string& module, const std::string& cause) const {
    for (const char* command : {"ftrace functions ", "ftrace plan "}) {
      const Outcome outcome = attempt(*this, command + module);
      EXPECT_EQ(outcome.exit_code, 1);
      EXPECT_EQ(outcome.err, "ftrace: " + module + " " + cause + "\n");
    }
    const std::string plan = type(kPlan + " " + module + " <" + module);
    const plan::Header header = planner::check_plan_file(plan).value();
    EXPECT_EQ(plan.substr(header.refusal.offset, header.refusal.count), cause);
    EXPECT_EQ(header.units.count, 0U);
  }

  // Writes a copy of the program in which `change` has altered the loaded segments.
  void change_segments(const std::string& name, void (*change)(Elf64_Phdr&)) const {
    std::string file = read("program");
    const auto header = load<Elf64_Ehdr>(file.data());
    for (size_t i = 0; i < header.e_phnum; i++) {
      char* at = &file[header.e_phoff + i * sizeof(Elf64_Phdr)];
      auto segment = load<Elf64_Phdr>(at);
      if (segment.p_type == PT_LOAD) change(segment);
      store(at, segment);
    }
    write(name, file);
  }
};

TEST_F(Commands, FunctionsListsEachWithItsReason) {
  const std::string table = type("ftrace functions program");
  EXPECT_THAT(table, HasSubstr(" full    helper\n"));
  EXPECT_THAT(table,
              HasSubstr(" no      _start  (does not start with a return address on the stack)\n"));
  EXPECT_THAT(table, HasSubstr(" functions: 2 in full, 0 with the entry only, "));
}

TEST_F(Commands, FunctionsKnowsRebuiltPrograms) {
  write("plain.c", "int plain(void) { return 1; }");
  write("nop.c", "int nop(void) { return 1; }");
  type("gcc -c plain.c; gcc -c -fno-pie -pg -mfentry -mnop-mcount nop.c");
  for (const char* compiler : {"gcc", "clang"}) {
    type(std::string("FTRACE_CC=") + compiler +
         " ftrace-cc -O0 -no-pie p.c plain.o nop.o -o rebuilt");
    const auto listed = functions("rebuilt");
    EXPECT_THAT(listed, Contains(Pair("helper", "full")));
    EXPECT_THAT(listed, Contains(Pair("main", "full")));
    EXPECT_THAT(listed, Contains(Pair("nop", "entry: has only the compiler's entry sled")));
    EXPECT_THAT(
        listed,
        Contains(Pair("plain", "full: has no sleds, so it needs ftrace run or --ftrace-module")));
    EXPECT_EQ(std::ranges::count(listed, "full", [](auto& each) { return each.second; }), 2);
  }
}

TEST_F(Commands, NamesStayTextInJson) {
  type("objcopy --redefine-sym helper=$'a\"b\\\\\\033\\377' program");
  EXPECT_THAT(functions("program"), Contains(Key(HasSubstr("a\"b\\"))));
}

TEST_F(Commands, AStrippedBinaryHasAddressesForNamesAndOneHint) {
  const std::string address =
      type("nm program | sed -n 's/^0*\\(.*\\) t helper/\\1/p' | tr -d '\\n'");
  type("strip program");
  EXPECT_THAT(functions("program"), Contains(Pair("program+0x" + address, "full")));
  EXPECT_THAT(attempt(*this, "ftrace functions program").err,
              testing::MatchesRegex("ftrace: program is stripped[^\n]*DEBUGINFOD_URLS\n"));
  EXPECT_EQ(names_in_plan("", "program"), "");
}

TEST_F(Commands, AFileWithNoSectionsIsPlanned) {
  type("llvm-objcopy --strip-sections program bare");
  plan("bare");
  EXPECT_EQ(run_planned({"./bare"}).exit_code, 0);
  EXPECT_EQ(named_counts("bare", "program")["helper"][SledKind::kReturn], 1U);
}

TEST_F(Commands, NamesComeFromADebugFile) {
  EXPECT_EQ(names_in_plan("", "program"), "");
  type("objcopy --only-keep-debug program p.debug; objcopy -S --add-gnu-debuglink=p.debug program");
  EXPECT_THAT(functions("program"), Contains(Pair("helper", "full")));
  EXPECT_THAT(names_in_plan("", "program"), HasSubstr("helper"));

  type("gcc -O2 -g p.c -o other; objcopy --only-keep-debug other p.debug");
  EXPECT_THAT(functions("program"), Not(Contains(Key("helper"))));
}

// Answers each request on loopback with one file, or with "not found" if that is empty.
class Server {
 public:
  explicit Server(std::string file) : file_(std::move(file)) {
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(bind(socket_.get(), generic, size) == 0 && listen(socket_.get(), 4) == 0 &&
                getsockname(socket_.get(), generic, &size) == 0);
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] { serve(); });
  }
  ~Server() {
    shutdown(socket_.get(), SHUT_RDWR);
    thread_.join();
  }

  // The client keeps what it gets, and its misses, in `folder`.
  std::string settings(const std::string& folder) const {
    return "no_proxy='*' DEBUGINFOD_CACHE_PATH=$PWD/" + folder +
           " DEBUGINFOD_URLS=http://127.0.0.1:" + std::to_string(port_) + " ";
  }

 private:
  void serve() const {
    for (;;) {
      const system::Descriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      char request[4096];
      if (!client.valid() || recv(client.get(), request, sizeof request, 0) <= 0) return;
      system::write_all(client.get(),
                        std::string("HTTP/1.0 ") + (file_.empty() ? "404 Not Found" : "200 OK") +
                            "\r\nContent-Length: " + std::to_string(file_.size()) + "\r\n\r\n" +
                            file_,
                        "the answer");
    }
  }

  std::string file_;
  system::Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  int port_ = 0;
  std::thread thread_;
};

TEST_F(Commands, NamesComeFromDebuginfodOnlyIfItIsAskedFor) {
  type("objcopy --only-keep-debug program served; strip program");
  const Server empty("");
  EXPECT_EQ(names_in_plan(empty.settings("misses"), "program"), "");
  // The runtime must ask again, because the server may have the names by then.
  EXPECT_EQ(type("ls cache/ftrace"), "plans\n");

  const Server server(read("served"));
  EXPECT_THAT(names_in_plan(server.settings("hits"), "program"), HasSubstr("helper"));
  EXPECT_THAT(type(server.settings("hits") + "ftrace functions program"), HasSubstr("helper"));
  EXPECT_EQ(names_in_plan("DEBUGINFOD_CACHE_PATH=$PWD/hits ", "program"), "");
}

TEST_F(Commands, CopiesOfAModuleShareOnePlanThatOnlyItsOwnerCanUse) {
  const std::string plan = type("umask 0; cp program copy; " + kPlan + " program <program");
  EXPECT_EQ(type(kPlan + " copy <copy"), plan);
  EXPECT_EQ(type("cd cache/ftrace; stat -c '%a %h' files/* plans/*; stat -c %a . plans files"),
            "600 3\n600 3\n600 3\n700\n700\n700\n");
  struct stat status = {};
  stat(path("program").c_str(), &status);
  char key[17];
  snprintf(key, sizeof key, "%016lx", plan::file_key(status, false));
  EXPECT_EQ(read(std::string("cache/ftrace/files/") + key), plan);
}

TEST_F(Commands, CodeThatChangedUnderItsBuildIdGetsANewPlan) {
  type("ftrace plan program");
  std::string file = read("program");
  const size_t at = file.find("\x83\xf8\x07");  // cmp $7, %eax
  file.at(at + 2) = 8;
  write("edited", file);
  EXPECT_EQ(type("ftrace plan edited >/dev/null; ls cache/ftrace/plans | wc -l"), "2\n");
}

TEST_F(Commands, OnlyASoundAndTrustedPlanIsTakenFromTheCache) {
  const std::string ask = kPlan + " program <program";
  const std::string plan = type(ask);
  const std::string kept = "cache/ftrace/plans/" + type("ls cache/ftrace/plans | tr -d '\\n'");
  planner::PlanParts parts;
  parts.refusal = "was planted";
  const std::string planted = write_plan_file(parts);
  write(kept, planted);
  EXPECT_EQ(type(ask), planted);

  for (const char* change : {"chmod g+w $0", "chmod o+w $0", "truncate -s -32 $0",
                             "truncate -s 0 $0", "printf x | dd of=$0 bs=1 seek=600 conv=notrunc",
                             "rm $0; mkfifo $0", "mv $0 elsewhere; ln -s $PWD/elsewhere $0"}) {
    write(kept, planted);
    type(std::string("sh -c '") + change + "' " + kept);
    EXPECT_EQ(type(ask), plan) << change;
    EXPECT_EQ(type("cat cache/ftrace/files/*"), plan) << change;
  }
  if (geteuid() != 0) return;
  write(kept, planted);
  EXPECT_EQ(type("chown nobody " + kept + "; " + ask), plan);
}

TEST_F(Commands, ACacheThatCannotBeWrittenOnlyCostsTime) {
  const std::string plan = type(kPlan + " program <program");
  EXPECT_EQ(type(kPlan + " --cache=p.c/cache program <program"), plan);
  EXPECT_EQ(type("env -u HOME -u XDG_CACHE_HOME " + kPlan + " program <program"), plan);
}

TEST_F(Commands, AFullCacheLosesThePlansThatWereUsedLongestAgo) {
  const std::string plan = planner::write_plan_file({});
  const planner::Cache cache(path("small"), 4 * plan.size());
  for (int i = 0; i < 5; i++) {
    cache.add(std::to_string(i), plan);
    cache.add_file(i, std::to_string(i));
    type("touch -a -d @" + std::to_string(i == 0 ? 99 : i) + " small/plans/" + std::to_string(i));
  }
  cache.add("5", plan);
  EXPECT_EQ(type("ls small/plans; ls small/files | wc -l"), "0\n4\n5\n2\n");
}

TEST_F(Commands, AnotherVersionOfTheRuntimeIsTold) {
  const Outcome outcome = attempt(*this, "ftrace plan --format-version=999 program <program");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("not 999"));
}

TEST_F(Commands, WhatCannotBePlannedIsRefusedWithItsCause) {
  write("start.s", ".globl _start\n_start: movabs $_start, %rax\n");
  write("old.s", ".globl _start\n_start: ret\n");
  write("go.s", ".section .go.buildinfo, \"aw\"\n.byte 0\n");
  type(
      "as start.s -o start.o; ld start.o -o static; ld -shared -z notext start.o -o text.so; "
      "as --32 old.s -o old.o; ld -m elf_i386 old.o -o old; gcc p.c go.s -o go; "
      "gcc -rdynamic -Dhelper=caml_call_realloc_stack -Dstatic= p.c -o ocaml; "
      "echo '#!/bin/sh' >script; : >empty; head -c 5000 program >cut");
  expect_refusal("static", "is statically linked, and has no sleds");
  expect_refusal("text.so", "has relocations in its code");
  expect_refusal("old", "has 32-bit code");
  expect_refusal("go", "was built by Go, whose stacks are too small for a tracer");
  expect_refusal("ocaml", "was built by OCaml 5, whose stacks are too small for a tracer");
  expect_refusal("start.o", "is neither an executable nor a shared library");
  expect_refusal("script", "is a script, not an ELF file");
  expect_refusal("empty", "is not an ELF file");
  expect_refusal("cut", "is malformed: a segment lies past its end");

  change_segments("huge", [](Elf64_Phdr& segment) {
    if ((segment.p_flags & PF_X) == 0 && segment.p_vaddr != 0) segment.p_type = PT_NULL;
    if ((segment.p_flags & PF_X) != 0) segment.p_filesz = segment.p_memsz = uint64_t{3} << 30;
  });
  type("truncate -s 4G huge");
  expect_refusal("huge", "has more than 256 MiB of code");

  EXPECT_EQ(attempt(*this, "ftrace functions missing").err,
            "ftrace: cannot read missing: No such file or directory\n");
  EXPECT_EQ(attempt(*this, "mkfifo pipe; ftrace functions pipe").err,
            "ftrace: pipe is not a regular file\n");
}

}  // namespace
}  // namespace ftrace::test
