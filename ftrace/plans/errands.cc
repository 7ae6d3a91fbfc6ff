#include "ftrace/plans/errands.h"

#include <atomic>

#include "ftrace/abi/plan.h"
#include "ftrace/base/bytes.h"

namespace ftrace::plans {

[[gnu::section(".bss.anonymous")]] Errand errand;

namespace {

constexpr int kPlanPatienceMs = 120'000;
constexpr int kHoldPatienceMs = 10'000;

uint32_t post(Errand::Kind kind) {
  errand.kind = kind;
  errand.failure[0] = '\0';
  return ++std::atomic_ref(errand.asked);
}

bool ask(Session& session, Errand::Kind kind, int patience_ms, Text& error) {
  errand.tid = sys::tid();
  const uint32_t asked = post(kind);
  for (int waited = 0; std::atomic_ref(errand.answered) != asked; waited++) {
    if (waited == patience_ms || !has_tool(session)) {
      post(Errand::Kind::kNone);
      error << "the attached tool has not answered";
      return false;
    }
    sys::sleep_ms(1);
  }
  const std::string_view failure(errand.failure, sizeof errand.failure);
  error << Escaped{head(failure, failure.find('\0'))};
  return failure[0] == '\0';
}

}  // namespace

bool has_tool(Session& session) {
  const OutputFile& console = session.console().file();
  return session.origin() == Origin::kAttach && console.is_open() && !console.has_lost_its_reader();
}

bool ask_attached_tool(Session& session, int module_fd, const void* header, std::string_view path,
                       int answer_fd, Text& error, Errand::Kind kind, bool ignores_sleds) {
  errand.module_fd = std::max(module_fd, -1);
  errand.answer_fd = answer_fd;
  errand.plan_version = plan::kVersion;
  errand.ignores_sleds = ignores_sleds ? 1 : 0;
  errand.moves = address_of(header);
  (Text(errand.path) << path).c_str();
  return ask(session, kind, kPlanPatienceMs, error);
}

HeldThreads::HeldThreads(Session& session, std::span<const ThreadMove> moves, Text& error) {
  errand.move_count = moves.size();
  errand.moves = address_of(moves.data());
  is_held_ = ask(session, Errand::Kind::kHoldThreads, kHoldPatienceMs, error);
}

HeldThreads::~HeldThreads() { post(Errand::Kind::kNone); }

}  // namespace ftrace::plans
