#include "test/support/call_log.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace ftrace::test {
namespace {

using ThreadId = std::pair<uint64_t, uint64_t>;

constexpr size_t kMostIndentedLevels = 100;

std::string with_apostrophes(uint64_t value) {
  std::string text = std::to_string(value);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, "'");
  return text;
}

// Removes a space and a right-aligned number from the front of `rest`.
bool take_column(std::string_view& rest, size_t width, bool grouped, uint64_t& value) {
  if (rest.size() <= width || rest[0] != ' ') return false;
  std::string_view cell = rest.substr(1, width);
  rest.remove_prefix(1 + width);
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), width));
  for (const char c : cell) value = c == '\'' ? value : value * 10 + (c - '0');
  const std::string spelled = grouped ? with_apostrophes(value) : std::to_string(value);
  return cell == (spelled.size() <= width ? spelled : std::to_string(value));
}

std::optional<CallLine> parse_line(std::string_view rest) {
  CallLine line;
  line.kind = rest.substr(0, 3);
  rest.remove_prefix(3);
  if (!take_column(rest, 7, false, line.pid) || !take_column(rest, 7, false, line.tid) ||
      !take_column(rest, 18, true, line.nanoseconds) ||
      !take_column(rest, 9, true, line.stack_bytes)) {
    return std::nullopt;
  }
  const size_t spaces = rest.find_first_not_of(' ');
  if (spaces == std::string_view::npos || spaces % 2 == 0) return std::nullopt;
  line.depth = spaces / 2;
  rest.remove_prefix(spaces);
  if (line.depth > kMostIndentedLevels) return std::nullopt;
  if (line.depth == kMostIndentedLevels && rest.starts_with('[')) {
    line.depth = std::stoull(std::string(rest.substr(1)));
    const std::string lead = "[" + std::to_string(line.depth) + "] ";
    if (line.depth <= kMostIndentedLevels || !rest.starts_with(lead)) return std::nullopt;
    rest.remove_prefix(lead.size());
  }
  if (rest.find("FUN ") != std::string_view::npos) return std::nullopt;
  line.text = rest;
  return line;
}

// Joins `items`, folding at each place the repeated run that covers most.
std::string fold(const std::vector<std::string>& items) {
  constexpr size_t kLongestPeriod = 8;
  std::string text;
  for (size_t at = 0; at < items.size();) {
    size_t period = 1;
    size_t repeats = 1;
    for (size_t step = 1; step <= kLongestPeriod; step++) {
      size_t end = at + step;
      while (end < items.size() && items[end] == items[end - step]) end++;
      const size_t times = (end - at) / step;
      if (times > 1 && times * step > repeats * period) period = step, repeats = times;
    }
    text += at != 0 ? " " : "";
    text += period > 1 ? "[" : "";
    for (size_t i = 0; i < period; i++) text += (i != 0 ? " " : "") + items[at + i];
    text += period > 1 ? "]" : "";
    if (repeats > 1) text += "*" + std::to_string(repeats);
    at += period * repeats;
  }
  return text;
}

// One thread's tree, a line at a time.
class TreeSpeller {
 public:
  void add(const CallLine& line) {
    close_to(line.depth);
    while (levels_.size() <= line.depth) open("?");
    open(line.kind == "FUN" ? line.text : "{" + line.text + "}");
  }

  std::string finish() {
    close_to(0);
    return fold(levels_.front());
  }

 private:
  void open(const std::string& name) {
    levels_.back().push_back(name);
    levels_.emplace_back();
  }

  void close_to(size_t depth) {
    while (levels_.size() > depth + 1) {
      const std::string callees = fold(levels_.back());
      levels_.pop_back();
      if (!callees.empty()) levels_.back().back() += "(" + callees + ")";
    }
  }

  // The calls so far at each depth, under the open call above.
  std::vector<std::vector<std::string>> levels_ = {{}};
};

}  // namespace

CallLog::CallLog(std::string_view text) {
  std::map<ThreadId, uint64_t> times;
  while (!text.empty()) {
    const size_t end = text.find('\n');
    const std::string_view row = text.substr(0, end);
    text.remove_prefix(std::min(row.size() + 1, text.size()));
    if (!row.starts_with("FUN") && !row.starts_with("RET") && !row.starts_with("MRK") &&
        !row.starts_with("SYS")) {
      other_text_.append(row).push_back('\n');
      continue;
    }
    std::optional<CallLine> line = end != std::string_view::npos ? parse_line(row) : std::nullopt;
    if (!line) throw std::runtime_error("a torn line: " + std::string(row));
    uint64_t& time = times[{line->pid, line->tid}];
    if (line->nanoseconds < time) {
      throw std::runtime_error("time runs back from " + std::to_string(time) +
                               " at: " + std::string(row));
    }
    time = line->nanoseconds;
    lines_.push_back(std::move(*line));
  }
}

CallLog CallLog::of(std::vector<CallLine> lines) {
  CallLog log;
  log.lines_ = std::move(lines);
  return log;
}

const CallLine& CallLog::first(std::string_view text) const {
  const auto found = std::ranges::find(lines_, text, &CallLine::text);
  if (found == lines_.end()) throw std::runtime_error("no line for " + std::string(text));
  return *found;
}

size_t CallLog::count(std::string_view text) const {
  return std::ranges::count(lines_, text, &CallLine::text);
}

std::set<uint64_t> CallLog::pids() const {
  std::set<uint64_t> pids;
  for (const CallLine& line : lines_) pids.insert(line.pid);
  return pids;
}

std::map<std::pair<std::string, std::string>, size_t> CallLog::edges() const {
  std::map<std::pair<std::string, std::string>, size_t> edges;
  std::map<ThreadId, std::vector<std::string>> stacks;
  for (const CallLine& line : lines_) {
    std::vector<std::string>& open = stacks[{line.pid, line.tid}];
    open.resize(line.depth, "?");
    edges[{open.empty() ? "^" : open.back(), line.text}]++;
    open.push_back(line.text);
  }
  return edges;
}

CallLog CallLog::only(const std::set<std::string>& names) const {
  CallLog kept;
  kept.other_text_ = other_text_;
  // For each open call, the depth that its callees get.
  std::map<ThreadId, std::vector<uint64_t>> stacks;
  for (const CallLine& line : lines_) {
    std::vector<uint64_t>& open = stacks[{line.pid, line.tid}];
    open.resize(std::min<size_t>(open.size(), line.depth));
    while (open.size() < line.depth) open.push_back(open.empty() ? 1 : open.back() + 1);
    uint64_t depth = open.empty() ? 0 : open.back();
    if (line.kind != "FUN" || names.contains(line.text))
      kept.lines_.emplace_back(line).depth = depth++;
    open.push_back(depth);
  }
  return kept;
}

std::string CallLog::tree() const {
  std::map<ThreadId, TreeSpeller> threads;
  for (const CallLine& line : lines_) threads[{line.pid, line.tid}].add(line);
  std::map<std::string, size_t> trees;
  for (auto& [id, speller] : threads) trees[speller.finish()]++;
  std::string text;
  for (const auto& [tree, times] : trees) {
    text += text.empty() ? "" : " | ";
    text += times > 1 ? std::to_string(times) + " x " + tree : tree;
  }
  return text;
}

}  // namespace ftrace::test
