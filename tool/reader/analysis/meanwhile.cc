#include "tool/reader/analysis/meanwhile.h"

#include <algorithm>
#include <list>
#include <tuple>

#include "tool/reader/io/messages.h"

namespace ftrace::reader {
namespace {

constexpr size_t kMostBystanders = 4;
constexpr TreeShape kShape;

// How early and how late a release may be, as divisors of the silence's length. Waking a thread
// takes a while, and the woken thread may get the processor before the waker's function has
// returned.
constexpr uint64_t kEarlyPart = 4;
constexpr uint64_t kLatePart = 10;

struct Question {
  const SlowCall* call;
  Meanwhile* answer;

  const Silence& silence() const { return call->silence; }
  uint64_t last_ns() const { return silence().end_ns + silence().length() / kLatePart; }
};

// How far an end is from the silence's. A cause mostly comes first, so lateness counts for more.
uint64_t miss_of(uint64_t end_ns, const Silence& silence) {
  constexpr uint64_t kLateWeight = 4;
  return end_ns <= silence.end_ns ? silence.end_ns - end_ns
                                  : kLateWeight * (end_ns - silence.end_ns);
}

// The lower, the likelier that the thread is what the slow call waited for.
auto rank_of(const Bystander& other, const Question& question) {
  const bool is_foreign = other.thread->process != question.call->thread->process;
  const Silence& silence = question.silence();
  const auto rank = [&](int group, uint64_t order) { return std::tuple(group, is_foreign, order); };
  // Only a thread that ran can have taken the processor. One that was preempted may hold a lock.
  const bool was_preempted = silence.kind == WaitKind::kPreempted;
  const uint64_t active_ns = other.cpu_ns + (was_preempted ? 0 : other.preempted_ns);
  const bool was_active = was_preempted ? active_ns != 0 : 2 * active_ns >= silence.length();
  if (other.release && !other.waits_alike) return rank(0, miss_of(other.release->end_ns, silence));
  if (was_active) {
    const bool is_peer =
        !was_preempted && std::ranges::count(other.path, question.call->top().name) != 0;
    return rank(is_peer ? 1 : 2, UINT64_MAX - active_ns);
  }
  if (other.release) return rank(3, miss_of(other.release->end_ns, silence));
  return rank(other.calls != 0 ? 4 : 5, UINT64_MAX - other.calls);
}

// Follows one thread through one silence of another.
class Watch {
 public:
  Watch(const Question& question, const Thread& thread, bool has_waits, uint64_t first_ns)
      : question_(question),
        has_waits_(has_waits),
        first_ns_(first_ns),
        other_{&thread},
        window_({question.silence().start_ns, question.silence().end_ns}, builder_) {}

  CallSink& sink() { return window_; }
  bool is_over_by(uint64_t time_ns) const { return time_ns > question_.last_ns(); }

  // When in its stretch a wait happened is not known, so the silence gets its share of it.
  void add_share_of(Wait wait) {
    const uint64_t from_ns = std::max(wait.stretch_start_ns, question_.silence().start_ns);
    const uint64_t to_ns = std::min(wait.stretch_end_ns, question_.silence().end_ns);
    if (from_ns >= to_ns) return;
    const auto share = [&](uint64_t amount) -> uint64_t {
      return __uint128_t{amount} * (to_ns - from_ns) /
             (wait.stretch_end_ns - wait.stretch_start_ns);
    };
    wait.start_ns = from_ns + share(wait.start_ns - wait.stretch_start_ns);
    wait.end_ns = from_ns + share(wait.end_ns - wait.stretch_start_ns);
    wait.faults = share(wait.faults);
    if (wait.start_ns < to_ns) window_.wait(wait);
  }

  void note_end(const Frame& frame, uint64_t end_ns) {
    const Silence& silence = question_.silence();
    if (silence.kind == WaitKind::kPreempted || silence.is_whole_call) return;
    if (end_ns + silence.length() / kEarlyPart < silence.end_ns || is_over_by(end_ns)) return;
    const uint64_t from_ns = std::max(frame.entry_ns, silence.start_ns);
    if (from_ns + silence.length() / 2 > std::min(end_ns, silence.end_ns)) return;
    if (!other_.release || miss_of(end_ns, silence) < miss_of(other_.release->end_ns, silence)) {
      other_.release = {frame.name, end_ns};
    }
  }

  // The thread was in a call then that the sink never hears of.
  void note_hidden(uint64_t start_ns, uint64_t end_ns) {
    has_hidden_ |= start_ns < question_.silence().end_ns && end_ns > question_.silence().start_ns;
  }

  // The sink has had an event from after the silence, or the thread's last.
  void finish() {
    const CallTree tree = std::move(builder_).finish();
    uint64_t known_ns = 0;
    uint64_t missing_ns = first_ns_ - std::min(first_ns_, question_.silence().start_ns);
    for (const Node& node : tree.nodes)
      (node.kind == NodeKind::kGap ? missing_ns : known_ns) += node.self_ns;
    if (known_ns == 0) {
      if (tree.nodes.size() > 1 && tree.nodes.back().kind == NodeKind::kGap) {
        question_.answer->unrecorded++;
      } else if (has_hidden_) {
        question_.answer->hidden++;
      }
      return;
    }
    const Node* node = &tree.root();
    for (const Node* child = heaviest_child(tree, *node);
         child != nullptr && (node->depth == 0 || 2 * child->total_ns >= known_ns);
         child = heaviest_child(tree, *node)) {
      node = child;
      other_.path.push_back(node->name);
    }
    other_.is_partial = missing_ns > question_.silence().length() / kLatePart;
    other_.waits = node->waits;
    if (has_waits_) other_.cpu_ns = tree.root().waits.cpu_ns(known_ns);
    other_.preempted_ns = tree.root().waits.preempted_ns;
    other_.time_ns = std::min(node->total_ns, known_ns);
    other_.calls = tree.root().total_calls;
    other_.waits_alike =
        node->name == question_.silence().function && 2 * node->self_ns >= node->total_ns;

    std::vector<Bystander>& likeliest = question_.answer->likeliest;
    const auto rank = [this](const Bystander& other) { return rank_of(other, question_); };
    likeliest.insert(std::ranges::upper_bound(likeliest, rank(other_), {}, rank), other_);
    if (likeliest.size() <= kMostBystanders) return;
    likeliest.pop_back();
    question_.answer->more++;
  }

 private:
  static const Node* heaviest_child(const CallTree& tree, const Node& parent) {
    const Node* heaviest = nullptr;
    for (NodeId id = parent.first_child; id != kRoot; id = tree.nodes[id].next_sibling) {
      const Node& child = tree.nodes[id];
      if (child.kind == NodeKind::kGap) continue;
      if (heaviest == nullptr || child.total_ns > heaviest->total_ns) heaviest = &child;
    }
    return heaviest;
  }

  Question question_;
  bool has_waits_;
  uint64_t first_ns_;
  bool has_hidden_ = false;
  Bystander other_;
  TreeBuilder builder_{kShape};
  WindowFilter window_;
};

// Takes one thread's events, and passes them to a Watch for each silence that they fall in.
class Watcher final : public CallSink {
 public:
  // `questions` are in the order of their silences' starts. Events before `first_ns` are gone.
  Watcher(const Selection& selection, const Thread& thread, uint64_t first_ns,
          std::span<const Question> questions)
      : selection_(selection), thread_(thread), first_ns_(first_ns), ahead_(questions) {}

  void enter(const Frame& frame) override {
    if (!selection_.is_traced(frame.symbol)) {
      pass(frame.start_ns, [](Watch&) {});
      if (hidden_open_++ == 0) hidden_since_ns_ = frame.start_ns;
      return;
    }
    pass(frame.start_ns, [&](Watch& watch) { watch.sink().enter(frame); });
    open_.push_back(frame);
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (!selection_.is_traced(frame.symbol)) {
      pass(end_ns, [](Watch&) {});
      hidden_open_--;
      return;
    }
    pass(end_ns, [&](Watch& watch) {
      watch.sink().leave(frame, end_ns, exit);
      if (exit == Exit::kReturned || is_imprecise(exit)) watch.note_end(frame, end_ns);
    });
    open_.pop_back();
  }

  void gap(const Gap& gap) override {
    pass(gap.end_ns, [&](Watch& watch) { watch.sink().gap(gap); });
  }

  void wait(const Wait& wait) override {
    begin_watches(wait.stretch_end_ns);
    for (Watch& watch : watches_) watch.add_share_of(wait);
  }

  bool is_done() const { return ahead_.empty() && watches_.empty(); }

  void finish() {
    for (Watch& watch : watches_) watch.finish();
  }

 private:
  void begin_watches(uint64_t time_ns) {
    for (; !ahead_.empty() && ahead_.front().silence().start_ns <= time_ns;
         ahead_ = ahead_.subspan(1)) {
      if (ahead_.front().call->thread == &thread_) continue;
      Watch& watch =
          watches_.emplace_back(ahead_.front(), thread_, selection_.trace().has_waits, first_ns_);
      for (const Frame& frame : open_) watch.sink().enter(frame);
    }
  }

  template <typename Tell>
  void pass(uint64_t time_ns, Tell tell) {
    begin_watches(time_ns);
    for (auto watch = watches_.begin(); watch != watches_.end();) {
      tell(*watch);
      if (hidden_open_ != 0) watch->note_hidden(hidden_since_ns_, time_ns);
      if (!watch->is_over_by(time_ns)) {
        ++watch;
        continue;
      }
      // An empty marker makes the window close what is still open, as it would not after a gap.
      watch->sink().mark({time_ns, 0, 0, {}});
      watch->finish();
      watch = watches_.erase(watch);
    }
  }

  const Selection& selection_;
  const Thread& thread_;
  uint64_t first_ns_;
  std::span<const Question> ahead_;
  std::list<Watch> watches_;
  std::vector<Frame> open_;
  size_t hidden_open_ = 0;
  uint64_t hidden_since_ns_ = 0;
};

}  // namespace

std::vector<Meanwhile> find_meanwhile(const Selection& selection, std::span<const SlowCall> calls) {
  std::vector<Meanwhile> answers(calls.size());
  std::vector<Question> questions;
  for (size_t i = 0; i < calls.size(); i++) {
    if (calls[i].silence.length() != 0) questions.push_back({&calls[i], &answers[i]});
  }
  std::ranges::sort(questions, {},
                    [](const Question& question) { return question.silence().start_ns; });

  const Trace& trace = selection.trace();
  progress::begin(trace.name, 0);
  for (const Thread& thread : trace.threads) {
    // What a ring has overwritten is not known, and must not pass for a thread that did nothing.
    std::span<const Question> covered = questions;
    const Segment& first = thread.segments.front();
    const uint64_t first_ns = first.sequence > 1 ? trace.time.nanoseconds_at(first.start_ticks) : 0;
    for (; !covered.empty() && covered.front().silence().end_ns <= first_ns;
         covered = covered.subspan(1)) {
      if (covered.front().call->thread != &thread) covered.front().answer->unrecorded++;
    }
    Watcher watcher(selection, thread, first_ns, covered);
    Decoder decoder(trace, thread, watcher);
    while (!watcher.is_done() && decoder.advance()) {
    }
    watcher.finish();
  }
  return answers;
}

}  // namespace ftrace::reader
