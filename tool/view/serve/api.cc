#include "tool/view/serve/api.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "tool/view/serve/replies.h"

namespace ftrace::view {
namespace {

// These bound the size of an answer. No screen comes near them.
constexpr uint64_t kMaxCells = 1 << 14;
constexpr uint64_t kMaxRows = 1 << 10;
constexpr uint64_t kMaxCalls = 1000;

// Decoding this much takes about 25 ms of one processor.
constexpr uint64_t kQuickBudgetBytes = 16 << 20;

uint64_t parse_number(const std::string& name, std::string_view text, uint64_t most) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number <= most) return number;
  throw BadQuestion(fmt::format("{} must be a whole number from 0 to {}", name, most));
}

class Question {
 public:
  Question(const Index& index, const Api::Parameters& parameters)
      : index_(index), parameters_(parameters) {}

  bool has(const std::string& name) const { return parameters_.contains(name); }

  const std::string& text(const std::string& name) const {
    if (!has(name)) throw BadQuestion(name + " is missing");
    return parameters_.at(name);
  }

  // The limit leaves room to add two of them.
  uint64_t number(const std::string& name, uint64_t most = INT64_MAX) const {
    return parse_number(name, text(name), most);
  }

  uint64_t number_or(const std::string& name, uint64_t fallback) const {
    return has(name) ? number(name) : fallback;
  }

  uint32_t checked_thread(uint64_t thread) const {
    if (thread >= index_.threads().size()) throw BadQuestion("there is no such thread");
    return thread;
  }

  NameId function() const { return number("function", index_.trace().symbols.name_count() - 1); }

  // `lanes` is THREAD,FIRST_ROW,ROW_COUNT for each lane, with commas between the lanes too.
  PictureRequest picture() const {
    PictureRequest request = {.lanes = {},
                              .from_ns = number("from"),
                              .to_ns = number("to"),
                              .grain_ns = number("grain"),
                              .budget_bytes = has("exact") ? UINT64_MAX : kQuickBudgetBytes};
    if (request.grain_ns == 0 || request.to_ns < request.from_ns ||
        (request.to_ns - request.from_ns) / request.grain_ns > kMaxCells) {
      throw BadQuestion(fmt::format("from and to must be at most {} grains apart", kMaxCells));
    }
    std::vector<uint32_t> numbers;
    std::istringstream list(text("lanes"));
    for (std::string item; std::getline(list, item, ',');) {
      numbers.push_back(parse_number("each of lanes", item, UINT32_MAX));
    }
    if (numbers.size() % 3 != 0) throw BadQuestion("each lane needs three numbers");
    uint64_t rows = 0;
    for (size_t i = 0; i < numbers.size(); i += 3) {
      request.lanes.push_back({checked_thread(numbers[i]), numbers[i + 1], numbers[i + 2]});
      rows += numbers[i + 2];
    }
    if (rows > kMaxRows) throw BadQuestion(fmt::format("lanes have at most {} rows", kMaxRows));
    return request;
  }

  Scope scope() const {
    return {
        .from_ns = number_or("from", 0),
        .to_ns = number_or("to", UINT64_MAX),
        .thread = has("thread") ? std::optional(checked_thread(number("thread"))) : std::nullopt};
  }

  CallQuery calls() const {
    return {.function = has("function") ? std::optional(function()) : std::nullopt,
            .scope = scope(),
            .at_least_ns = number_or("atLeast", 0),
            .below_ns = number_or("below", UINT64_MAX),
            .limit = number("limit", kMaxCalls)};
  }

  Place place() const {
    return {number("time"), static_cast<uint32_t>(number("timeThread", UINT32_MAX)),
            static_cast<uint32_t>(number("row", UINT32_MAX))};
  }

 private:
  const Index& index_;
  const Api::Parameters& parameters_;
};

}  // namespace

std::shared_ptr<Cancellation> Api::take_slot(const std::string& slot) {
  auto cancellation = std::make_shared<Cancellation>();
  if (slot.empty()) return cancellation;
  const std::lock_guard lock(slots_mutex_);
  std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
  if (const std::shared_ptr<Cancellation> earlier = slots_[slot].lock()) earlier->request();
  slots_[slot] = cancellation;
  return cancellation;
}

std::optional<std::string> Api::answer(const std::string& question, const Parameters& parameters) {
  const Question asked(index_, parameters);
  const std::shared_ptr<Cancellation> slot = take_slot(asked.has("slot") ? asked.text("slot") : "");
  if (question == "overview") return overview_json(index_);
  if (question == "status") return status_json(index_, summaries_.progress());
  if (question == "spans") return to_json(find_spans(index_, asked.picture(), *slot));
  if (question == "calls") return to_json(index_, find_calls(index_, asked.calls(), *slot));
  if (question == "source") return to_json(excerpt_of(index_, asked.function()));
  if (question == "call") {
    const uint64_t depth = std::min<uint64_t>(asked.number_or("depth", UINT32_MAX), UINT32_MAX);
    return to_json(index_, describe_call(index_, asked.checked_thread(asked.number("thread")),
                                         asked.number("time"), depth));
  }
  if (question == "search") {
    return to_json(search(index_, asked.text("text"), asked.place(), asked.has("backwards"),
                          asked.scope(), *slot));
  }
  if (question == "summary") return summary_json(index_, summaries_.of(asked.scope(), *slot));
  if (question == "reversed") return reversed_json(index_, summaries_.of(asked.scope(), *slot));
  return std::nullopt;
}

}  // namespace ftrace::view
