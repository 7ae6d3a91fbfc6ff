#include "tool/reader/analysis/call_list.h"

#include <algorithm>
#include <queue>
#include <tuple>

#include "tool/reader/io/cursor.h"

namespace ftrace::reader {
namespace {

constexpr size_t kBatchCalls = 1 << 18;
constexpr size_t kMergeWindowBytes = 16 << 10;

}  // namespace

class CallList::Collector final : public CallSink {
 public:
  Collector(CallList& list, const Selection& selection)
      : list_(list), trace_(selection.trace()), window_(selection.window()) {}

  void enter(const Frame& /*frame*/) override {
    open_.push_back({entries_++, left_out_ns_, waits_});
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    const Start start = open_.back();
    open_.pop_back();
    if (frame.origin != Origin::kCalled || !window_.holds(frame.start_ns)) return;
    if (const WholeCall* whole = trace_.yielding_calls.find(frame, exit)) {
      return list_.add({frame.start_ns, whole->duration_ns(trace_.basis), start.serial, frame.name,
                        thread, frame.depth, whole->exit, whole->waits()},
                       frame.values);
    }
    const uint64_t duration_ns = end_ns - frame.start_ns - (left_out_ns_ - start.left_out_ns);
    list_.add({frame.start_ns, duration_ns, start.serial, frame.name, thread, frame.depth, exit,
               waits_.since(start.waits)},
              frame.values);
  }

  void wait(const Wait& wait) override {
    waits_.add(wait);
    left_out_ns_ += wait.left_out_ns();
  }

  uint32_t thread = 0;

 private:
  // The running sums at a call's entry.
  struct Start {
    uint64_t serial;
    uint64_t left_out_ns;
    Waits waits;
  };

  CallList& list_;
  const Trace& trace_;
  Window window_;
  uint64_t entries_ = 0;
  uint64_t left_out_ns_ = 0;
  Waits waits_;
  std::vector<Start> open_;
};

CallList::CallList(const Selection& selection, CallOrder order, uint64_t limit)
    : order_(order), limit_(limit), names_(selection.trace().symbols.name_count()) {
  Collector collector(*this, selection);
  for (const Thread* thread : selection.begin_pass()) {
    selection.play(*thread, collector, Window());
    collector.thread++;
  }
  spill_batch();
}

bool CallList::comes_before(const ListedCall& a, const ListedCall& b) const {
  if (order_ == CallOrder::kDuration && a.duration_ns != b.duration_ns) {
    return a.duration_ns > b.duration_ns;
  }
  return std::tie(a.start_ns, a.serial) < std::tie(b.start_ns, b.serial);
}

void CallList::add(const ListedCall& call, const std::string* values) {
  found_++;
  if (last_kept_ && comes_before(*last_kept_, call)) return;
  batch_.push_back(call);
  if (values != nullptr) {
    batch_.back().values_offset = values_.append(*values);
    batch_.back().values_bytes = values->size();
  }
  if (batch_.size() < kBatchCalls) return;
  limit_ <= kBatchCalls / 2 ? sort_batch() : spill_batch();
}

void CallList::sort_batch() {
  // Calls arrive nearly in order of their starts, which suits a merge sort.
  std::ranges::stable_sort(
      batch_, [this](const ListedCall& a, const ListedCall& b) { return comes_before(a, b); });
  if (batch_.size() <= limit_) return;
  batch_.resize(limit_);
  last_kept_ = batch_.back();
}

void CallList::spill_batch() {
  sort_batch();
  for (const ListedCall& call : batch_) names_[call.name] = true;
  spool_.append({reinterpret_cast<const char*>(batch_.data()), batch_.size() * sizeof(ListedCall)});
  batch_ends_.push_back(spool_.size());
  batch_.clear();
}

std::vector<NameId> CallList::names() const {
  std::vector<NameId> ids;
  for (NameId id = 0; id < names_.size(); id++) {
    if (names_[id]) ids.push_back(id);
  }
  return ids;
}

std::string CallList::values_of(const ListedCall& call) const {
  std::string values(call.values_bytes, '\0');
  if (!values.empty()) values_.read(call.values_offset, values);
  return values;
}

void CallList::for_each(const std::function<void(const ListedCall&)>& visit) const {
  // The next call of a batch, and the batch's index.
  using Head = std::pair<ListedCall, size_t>;
  const auto later = [this](const Head& a, const Head& b) {
    return comes_before(b.first, a.first);
  };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads(later);
  std::vector<Cursor> cursors(batch_ends_.size(), Cursor(kMergeWindowBytes));
  const auto read_next = [&](size_t batch) {
    if (const auto call = cursors[batch].take<ListedCall>()) heads.emplace(*call, batch);
  };
  for (size_t batch = 0; batch < cursors.size(); batch++) {
    cursors[batch].open(spool_, batch == 0 ? 0 : batch_ends_[batch - 1], batch_ends_[batch]);
    read_next(batch);
  }
  for (uint64_t count = 0; count < limit_ && !heads.empty(); count++) {
    const auto [call, batch] = heads.top();
    heads.pop();
    visit(call);
    read_next(batch);
  }
}

}  // namespace ftrace::reader
