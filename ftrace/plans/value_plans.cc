#include "ftrace/plans/value_plans.h"

#include <utility>

#include "ftrace/base/host.h"
#include "ftrace/plans/errands.h"
#include "ftrace/plans/tool.h"
#include "ftrace/program/symbol_files.h"
#include "ftrace/session/plan_hooks.h"

namespace ftrace::plans {
namespace {

using value_plan::Header;

// It closes the file.
const Header* read_plan(int fd, Arena& arena) {
  constexpr size_t kUnit = 32;
  if (fd < 0) return nullptr;
  struct stat status = {};
  sys::status_of(fd, status);
  const auto bytes = static_cast<size_t>(status.st_size);
  const bool may_fit = bytes % kUnit == 0 && bytes - sizeof(Header) < value_plan::kMaxBytes;
  char* room = may_fit ? arena.allocate(bytes) : nullptr;
  if (room != nullptr) sys::read_at(fd, {room, bytes}, 0);
  sys::close(fd);
  auto* plan = reinterpret_cast<Header*>(room);
  if (plan == nullptr || plan->version != value_plan::kVersion) return nullptr;
  const uint64_t expected = std::exchange(plan->checksum, 0);
  return plan::checksum({room, bytes}) == expected ? plan : nullptr;
}

const Header* ask(Session& session, const Module& module, int module_fd, std::string_view request,
                  Text& problem) {
  Arena& arena = session.trace().identities;
  const bool is_attached = has_tool(session);
  if (!is_attached) {
    if (module_fd < 0) return nullptr;
    const int cached = open_cached(module_fd, "values", plan::checksum(request));
    if (const Header* plan = read_plan(cached, arena)) return plan;
  }
  problem.clear();
  if (const char* obstacle = is_attached ? nullptr : obstacle_to_tool()) {
    problem << obstacle;
    return nullptr;
  }
  const int answer = make_memory_file();
  if (const long error = answer < 0 ? answer : sys::write_at(answer, request, 0); error != 0) {
    problem << Cause{error};
  } else if (is_attached) {
    ask_attached_tool(session, module_fd, module.link->header, module.path, answer, problem,
                      Errand::Kind::kValuePlan);
  } else {
    Path name;
    name << (has_prefix(module.path, "-") ? "./" : "") << module.path;
    const char* const arguments[] = {"ftrace", value_plan::kCommand, name.c_str(), nullptr};
    run_command(arguments, module_fd, answer, problem);
  }
  const Header* plan = read_plan(answer, arena);
  if (plan == nullptr && problem.empty()) problem << "the ftrace tool has failed";
  return plan;
}

const Header* find_plan(Session& session, const Module& module, std::string_view request,
                        Text& problem) {
  if (session.origin() != Origin::kAttach) keep_environment();
  if (request.empty()) return nullptr;
  const int fd = SymbolFiles(module.image, module.link->name, module.link->is_executable != 0)
                     .open_own(problem << "it ");
  const Header* plan = ask(session, module, fd, request, problem);
  if (fd >= 0) sys::close(fd);
  return plan;
}

}  // namespace

void connect_values(const Process& facts) {
  process = facts;
  host.errand = address_of(&errand);
  find_value_plan = find_plan;
}

}  // namespace ftrace::plans
