// `ftrace export` and `flame`, read back by protoc, jq and xmllint; and names that try to be more
// than text.

#include <map>

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

class Export : public ReaderTest {
 protected:
  Export() {
    given(Recording({.end = {Ending::kExit, 0, 9000}})
              .events(Events()
                          .enter(kMain, 1001)
                          .mark("hit", {int64_t{-1}, uint64_t{2}, "three"}, 1500)
                          .call(kParse, 2000, 2050)));
  }

  // Of a pipeline that must succeed.
  std::string piped(const std::string& command) const {
    const Outcome outcome = shell("set -o pipefail; " + command);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  // A packet to a line.
  Lines perfetto_packets() const {
    return lines_of(piped("ftrace export run --format=perfetto | protoc --decode=Trace -I '" +
                          source_path("test/reader") +
                          R"(' perfetto.proto | tr -s ' \n' ' ' | sed 's/ *packet { /\n/g' | )"
                          "sed 's/trusted_packet_sequence_id: 1 //; s/ *$//; 1d'"));
  }

  std::string in_flame(const std::string& xpath, const std::string& more = "") const {
    return lines_of(
               piped("ftrace flame run " + more + " | xmllint --xpath 'string(" + xpath + ")' -"))
        .at(0);
  }
};

using Flame = Export;

TEST_F(Export, PerfettoDecodesWithThePublishedFieldNumbers) {
  const std::string track = "track_uuid: 433791696996";
  EXPECT_THAT(
      perfetto_packets(),
      ElementsAre(
          "sequence_flags: 1 }",
          R"(track_descriptor { uuid: 438086664191 process { pid: 100 cmdline: "./server" )"
          R"(cmdline: "--port" cmdline: "80" process_name: "server" } } })",
          R"(track_descriptor { uuid: 433791696996 thread { pid: 100 tid: 100 )"
          R"(thread_name: "server" } } })",
          "timestamp: 1001 track_event { type: TYPE_SLICE_BEGIN " + track + R"( name: "main" } })",
          R"(timestamp: 1500 track_event { debug_annotations { int_value: -1 name: "arg0" } )"
          R"(debug_annotations { uint_value: 2 name: "arg1" } )"
          R"(debug_annotations { string_value: "three" name: "arg2" } type: TYPE_INSTANT )" +
              track + R"( name: "hit" } })",
          "timestamp: 2000 track_event { type: TYPE_SLICE_BEGIN " + track + R"( name: "parse" } })",
          "timestamp: 2050 track_event { type: TYPE_SLICE_END " + track + " } }",
          R"(timestamp: 9000 track_event { debug_annotations { bool_value: true )"
          R"(name: "unfinished" } type: TYPE_SLICE_END )" +
              track + " } }"));
}

TEST_F(Export, PerfettoGoesOnInAnotherTrackBeforeItsLimitOf512Levels) {
  Events events;
  events.enter(kMain, 0);
  for (int i = 1; i <= 1100; i++) events.enter(kParse, i);
  for (int i = 1; i <= 1100; i++) events.exit(2000 + i);
  given(events.call(kLookup, 4000, 4001).exit(5000));
  std::map<std::string, int> depths;  // by track
  int slices = 0;
  for (const std::string& packet : perfetto_packets()) {
    const size_t field = packet.find("track_uuid: ");
    if (field == std::string::npos) continue;
    int& depth = depths[std::to_string(std::stoull(packet.substr(field + 12)))];
    if (packet.find("lookup") != std::string::npos) {
      EXPECT_EQ(depth, 1);
    }
    const bool begins = packet.find("SLICE_BEGIN") != std::string::npos;
    slices += begins ? 1 : 0;
    depth += begins ? 1 : -1;
    ASSERT_THAT(depth, AllOf(testing::Ge(0), testing::Lt(512)));
  }
  EXPECT_EQ(slices, 1102);
  EXPECT_EQ(depths.size(), 3U);
  EXPECT_THAT(perfetto_packets(),
              Contains(HasSubstr(R"(name: "from depth 1000" parent_uuid: 433791696996)")));
}

TEST_F(Export, OneTooLargeForItsViewerNamesTheOptionsThatNarrowIt) {
  Events events;
  for (uint64_t i = 0; i < 520'000; i++) events.call(1, 2 * i, 2 * i + 1);
  given(Recording({}, {.names = {std::string(990, 'f')}}).events(events));
  EXPECT_THAT(ftrace("export", {"--format=perfetto", "-o", "/dev/null"}).err,
              AllOf(HasSubstr("past 500 MB"), HasSubstr("--from and --to, --min")));
  EXPECT_EQ(output("export", {"--format=perfetto", "-o", "/dev/null", "--to=100us"}), "");
}

TEST_F(Export, ChromeHasSlicesAndInstantsInMicroseconds) {
  EXPECT_THAT(
      lines_of(piped("ftrace export run --format=chrome -o out.json && "
                     "jq -c '.traceEvents[] | [.ph, .pid, .tid, .ts + 0, .name, .args]' out.json")),
      ElementsAre(R"(["M",100,100,0,"process_name",{"name":"server"}])",
                  R"(["M",100,100,0,"thread_name",{"name":"server"}])",
                  R"(["B",100,100,1.001,"main",null])",
                  R"(["i",100,100,1.5,"hit",{"arg0":-1,"arg1":2,"arg2":"three"}])",
                  R"(["B",100,100,2,"parse",null])", R"(["E",100,100,2.05,"parse",null])",
                  R"(["i",100,100,9,"main [unfinished]",null])", R"(["E",100,100,9,"main",null])"));
}

TEST_F(Export, FoldedStacksSumSelfTimeOverThreads) {
  given(Recording().events(two_requests()).events(Events().call(kMain, 0, 5), {.stream = 2}));
  EXPECT_EQ(output("export", {"--format=folded"}),
            "main 205\nmain;serve 300\nmain;serve;handle 250\nmain;serve;handle;parse 50\n"
            "main;serve;handle;lookup 200\n");
}

TEST_F(Export, ARecordingWithNoCallsGivesValidFiles) {
  given(Recording());
  EXPECT_EQ(piped("ftrace export run --format=chrome | jq -c .traceEvents"), "[]\n");
  EXPECT_EQ(piped("ftrace report run --format=json | jq -c ."), "[]\n");
  EXPECT_EQ(in_flame("//@data-name"), "all");
}

TEST_F(Export, ReportJsonIsAnArrayOfRows) {
  EXPECT_EQ(piped("ftrace report run --format=json | jq -c '.[1]'"),
            R"({"function":"parse","calls":1,"total_ns":50,"self_ns":50,"p50_ns":50,"p99_ns":50,)"
            R"("max_ns":50,"signature":null,"source":null,"module":"server","aliases":null,)"
            R"("ends_not_seen":0,"self_cpu_ns":null,"self_blocked_ns":null,)"
            R"("self_preempted_ns":null,"self_unmeasured_ns":null,"self_faults":null,)"
            R"("partial":false,"estimated_calls":null,"estimated_total_ns":null})"
            "\n");
}

TEST_F(Flame, FramesAreAsWideAsTheirTime) {
  given(two_requests());
  const std::string lookup = R"(//*[@data-name="lookup"])";
  EXPECT_EQ(in_flame(lookup + "/*[1]"), "lookup (200ns, 20.00%, self 200ns, 1 call)");
  EXPECT_EQ(in_flame(lookup + "/*[2]/@x"), "69.00");
  EXPECT_EQ(in_flame(lookup + "/*[2]/@width"), "236.00");
  EXPECT_EQ(in_flame(lookup + "/@data-depth"), "4");
}

TEST_F(Flame, ReversedItStartsFromSelfTime) {
  given(two_requests());
  const auto title = [&](const std::string& frame) {
    return in_flame("//*[" + frame + "]/*[1]", "--reverse");
  };
  EXPECT_EQ(title(R"(@data-name="handle" and @data-depth="1")"), "handle (250ns, 25.00%, 2 calls)");
  EXPECT_EQ(title(R"(@data-name="handle" and @data-depth="2")"), "handle (200ns, 20.00%, 1 call)");
  EXPECT_EQ(in_flame(R"(count(//*[@data-name="main"]))", "--reverse"), "5");
}

TEST_F(Flame, ALabelLosesItsNamespacesBeforeItIsCut) {
  const std::string name = "company::storage::Table<a::B>::compact";
  const auto label = [&](uint64_t width) {
    given(Recording({}, {.names = {"main", name}})
              .events(Events().enter(1, 0).call(2, 0, width).exit(1180)));
    return in_flame(R"(//*[@data-depth="2"]/*[3])");
  };
  EXPECT_EQ(label(300), name);
  EXPECT_EQ(label(160), "Table<a::B>::compact");
  EXPECT_EQ(label(100), "compact");
  EXPECT_EQ(label(45), "com..");
}

class ManyRecordings : public Export {
 protected:
  // The second is of another build, in which the functions have other ids.
  ManyRecordings() {
    given(two_requests());
    work.write(
        "other",
        Recording({}, {.names = {"lookup", "main", "retry"}, .build_id = "\x56", .address = 0x2000})
            .events(Events().enter(2, 0).call(1, 100, 700).call(3, 700, 710).exit(1000))
            .bytes());
  }
};

TEST_F(ManyRecordings, AreAddedUpByFunction) {
  EXPECT_THAT(rows({"other", "run"}),
              testing::IsSupersetOf({"lookup,3,1000,1000,200,600,600",
                                     "main,3,3000,790,1000,1000,1000", "retry,1,10,10,10,10,10"}));
  EXPECT_EQ(in_flame(R"(//*[@data-name="main"]/*[1])", "other"),
            "main (2.00us, 100.00%, self 590ns, 2 calls)");
  EXPECT_EQ(in_flame(R"(//*[@data-name="lookup"]/*[1])", "other --reverse"),
            "lookup (800ns, 40.00%, 2 calls)");
}

TEST_F(ManyRecordings, KeepTheFunctionsOfDifferentProgramsApart) {
  work.write("other", Recording({}, {.path = "/gone/client", .build_id = "\x56"})
                          .events(Events().call(kMain, 0, 5))
                          .bytes());
  EXPECT_THAT(output("report", {"other"}),
              AllOf(HasSubstr("main [server]\n"), HasSubstr("main [client]\n")));
}

TEST_F(ManyRecordings, DoNotMixWithCallLogs) {
  EXPECT_THAT(shell("ftrace log run | ftrace report other -").err,
              HasSubstr("only one of them has durations"));
}

TEST_F(Flame, NeedsNoOtherFile) {
  EXPECT_THAT(output("flame"), Not(testing::ContainsRegex("href|src=|url\\(|@import")));
}

class HostileNames : public Export {
 protected:
  static constexpr const char* kName = "=a\"</script>]]>&,;\\\x1b[31m\xff\n\xc3\xa9";
  static constexpr const char* kShown = "=a\"</script>]]>&,;\\\\x1b[31m\\xff\\x0a\xc3\xa9";

  HostileNames() {
    given(Recording({.command = {kName}}, {.names = {kName, "\xef\xbf\xbf"}, .path = kName})
              .events(Events().enter(1, 0).mark(kName, {kName}, 1).call(2, 2, 3).exit(10),
                      {.thread_name = "\"<\x1b]0;x\a"}));
  }
};

TEST_F(HostileNames, StayTextInJson) {
  const std::string shown = kShown;
  EXPECT_EQ(piped("ftrace report run --format=json | jq -r '.[0].function'"), shown + "\n");
  EXPECT_THAT(lines_of(piped("ftrace export run --format=chrome | jq -r '.traceEvents[:4][] | "
                             ".args.name // .args.arg0 // .name'")),
              ElementsAre(shown.substr(shown.find('/') + 1), R"("<\x1b]0;x\x07)", shown, shown));
}

TEST_F(HostileNames, StayTextInSvg) {
  EXPECT_EQ(in_flame(R"(//*[@data-depth="1"]/@data-name)"), kShown);
  EXPECT_EQ(in_flame(R"(count(//*[local-name()="script"]))"), "1");
}

TEST_F(HostileNames, StayOneFieldAndNoFormulaInCsv) {
  EXPECT_THAT(rows(),
              Contains("\"'=a\"\"</script>]]>&,;\\\\x1b[31m\\xff\\x0a\xc3\xa9\",1,10,9,10,10,10"));
}

TEST_F(HostileNames, StayOneFrameInFoldedStacks) {
  EXPECT_THAT(lines_of(output("export", {"--format=folded"})),
              ElementsAre(Not(HasSubstr(";")), testing::MatchesRegex("[^;]*;[^;]* 1")));
}

TEST_F(HostileNames, SendNoControlCharacterToATerminal) {
  for (const char* command : {"log", "tree", "report", "info"}) {
    EXPECT_THAT(output(command), AllOf(HasSubstr(kShown), Not(HasSubstr("\x1b")))) << command;
  }
}

}  // namespace
}  // namespace ftrace::test
