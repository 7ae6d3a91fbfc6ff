#include "tool/reader/print/wait_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

// A few faults are the tracer's own, or are from just before the call.
constexpr uint64_t kFewestFaults = 16;
constexpr uint64_t kUsualFaultNs = 1000;
constexpr uint64_t kTellingPart = 10;
// A smaller part than this is not named.
constexpr uint64_t kSmallestPart = 200;

struct Part {
  const char* word;
  const char* phrase;
  uint64_t ns;
};

bool faults_matter(const Waits& waits, uint64_t duration_ns) {
  return waits.faults >= kFewestFaults &&
         waits.faults >= duration_ns / kTellingPart / kUsualFaultNs;
}

std::vector<Part> parts_of(const Waits& waits, uint64_t duration_ns) {
  if (waits.total_ns() <= duration_ns / kTellingPart && !faults_matter(waits, duration_ns))
    return {};
  std::vector<Part> parts = {{"blocked", "was blocked", waits.blocked_ns},
                             {"preempted", "was preempted", waits.preempted_ns},
                             {"not measured", "was not measured", waits.unmeasured_ns}};
  std::erase_if(parts, [&](const Part& part) { return part.ns <= duration_ns / kSmallestPart; });
  parts.push_back({"cpu", "ran", waits.cpu_ns(duration_ns)});
  return parts;
}

}  // namespace

std::string share_text(uint64_t part_ns, uint64_t whole_ns) {
  const double share = static_cast<double>(part_ns) / static_cast<double>(whole_ns);
  return fmt::format("{} ({:.0f}%)", duration_text(part_ns), 100 * share);
}

std::string waits_text(const Waits& waits, uint64_t duration_ns) {
  std::vector<std::string> texts;
  for (const Part& part : parts_of(waits, duration_ns)) {
    texts.push_back(fmt::format("{} {}", part.word, duration_text(part.ns)));
  }
  if (faults_matter(waits, duration_ns)) texts.push_back(counted(waits.faults, "fault"));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string waits_sentence(const Waits& waits, uint64_t duration_ns) {
  std::vector<Part> parts = parts_of(waits, duration_ns);
  std::erase_if(parts, [](const Part& part) { return part.ns == 0; });
  std::ranges::stable_sort(parts, std::greater(), &Part::ns);
  std::string text;
  for (const Part& part : parts) {
    text += text.empty() ? "it " : &part == &parts.back() ? " and " : ", ";
    text += fmt::format("{} for {}", part.phrase, share_text(part.ns, duration_ns));
  }
  if (faults_matter(waits, duration_ns)) text += ", with " + counted(waits.faults, "page fault");
  return text;
}

}  // namespace ftrace::reader
