#include "ftrace/plans/plans.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/host.h"
#include "ftrace/format/names/glob.h"
#include "ftrace/plans/errands.h"
#include "ftrace/plans/library_calls.h"
#include "ftrace/plans/loose_sleds.h"
#include "ftrace/plans/module_table.h"
#include "ftrace/plans/names.h"
#include "ftrace/plans/unwinding.h"
#include "ftrace/plans/value_plans.h"
#include "ftrace/plans/windows.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/plan_hooks.h"

extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace ftrace::plans {
namespace {

// Whether a session has been told a thing that it needs to hear only once.
class Told {
 public:
  bool is_first_time(const Session& session) {
    return std::exchange(serials_[session.slot], session.serial) != session.serial;
  }

 private:
  uint32_t serials_[kMaxTraces] = {};
};

struct State {
  ModuleTable modules;
  bool follows_libraries = false;
  bool has_listed_all = false;  // And has heard of every change since.
  bool is_in_loader = false;
  bool has_had_rebuilt_library = false;
  Told of_missing_tool;
  Told of_unwatched_loader;
  Told of_vdso_calls;
};

constinit State state;

bool wants_library_calls(Session& session) {
  return session.following_calls() != 0 && !session.options().library_calls.empty();
}

bool may_want_libraries(Session& session) {
  const bool wants_plain_parts = host.traces_executable && state.has_had_rebuilt_library;
  return session.options().traces_syscalls || wants_library_calls(session) ||
         (session.following_calls() != 0 &&
          (wants_plain_parts || !session.options().modules.empty()));
}

bool traces(Session& session, const PlannedModule& module) {
  return session.following_calls() != 0 && (module.has_sleds || !module.is_exempt) &&
         session.traces(module.link, module.path, module.has_sleds);
}

// What a program asks of the loader, such as __tls_get_addr, is the compiler's doing. A rebuilt
// program that is simply run has only its sleds traced, and needs no tool.
bool wants_functions(Session& session, const PlannedModule& module) {
  if (!traces(session, module)) return wants_library_calls(session) && !module.is_loader;
  return !module.has_sleds || host.traces_executable || !session.options().modules.empty();
}

void on_loader_change() {
  if (Registry::is_abandoned()) return;
  run_session_work([] {
    {
      Controller controller;
      const LoaderState now = loader_state();
      if (now == LoaderState::kRemoving) state.modules.let_go_of_libraries(false);
      if (now != LoaderState::kSettled) return;
      state.is_in_loader = true;
      controller.update();
      state.is_in_loader = false;
    }
    for (const SessionRef& session : Sessions()) session->console().flush();
  });
}

// The loader waits in on_loader_change() for whoever holds the Controller, so a list that is
// settled once the loader is watched stays so.
void list_libraries(const Sessions& sessions) {
  state.follows_libraries = true;
  const bool is_watched = watch_loader(on_loader_change);
  for (const SessionRef& session : sessions) {
    if (is_watched || !may_want_libraries(*session) ||
        !state.of_unwatched_loader.is_first_time(*session))
      continue;
    Notice(&session->console()) << "cannot follow dlopen, as under a debugger: libraries that are "
                                   "loaded from now on are traced only if they have sleds";
  }
  const LoaderState now = loader_state();
  if (!is_watched || now == LoaderState::kRemoving) state.modules.let_go_of_libraries(!is_watched);
  if (now != LoaderState::kSettled) return;
  state.modules.list_all(state.is_in_loader && state.has_listed_all);
  state.has_listed_all = is_watched;
}

void load_plan(PlannedModule& module, Session& session) {
  if (module.known_to[session.slot] == session.serial) return;
  Message problem;
  const ToolResult result = module.load_plan(session, state.modules.arena(), problem);
  if (result == ToolResult::kDone) return;
  module.known_to[session.slot] = session.serial;
  session.has_told_of_no_sleds = true;
  if (result == ToolResult::kFailed) {
    Notice notice(&session.console());
    module.put_name(notice << "cannot trace ");
    notice << ": " << problem.view();
  } else if (state.of_missing_tool.is_first_time(session)) {
    Notice(&session.console()) << "cannot trace code that has no sleds: " << problem.view();
  }
}

void tell_of_missed_system_calls(PlannedModule& module, Session& session) {
  if (!session.options().traces_syscalls || !module.has_plan()) return;
  const plan::Header& header = module.plan.header();
  if (header.missed_system_calls == 0 ||
      std::exchange(module.system_calls_known_to[session.slot], session.serial) == session.serial)
    return;
  Notice(&session.console()) << Escaped{module.path}
                             << " has system calls that cannot be traced, at "
                             << header.missed_system_calls << " of its "
                             << header.missed_system_calls + header.system_calls << " places";
}

bool asks_for_library_call(const Options& options, std::string_view name) {
  for (std::string_view list : options.library_calls.all()) {
    while (!list.empty()) {
      if (glob_matches(take_glob(list), name)) return true;
    }
  }
  return false;
}

// The libc binds these two straight to the kernel's code, which has no plan.
void tell_of_vdso_calls(const PlannedModule& caller, Session& session) {
  if (!wants_library_calls(session) || !traces(session, caller)) return;
  const SymbolTable symbols = caller.image.dynamic_symbols();
  for (size_t i = 0; i < symbols.size(); i++) {
    const std::optional<ElfSymbol> symbol = symbols.at(i);
    if (!symbol || symbol->is_defined) continue;
    const std::string_view name = symbol->name;
    if ((name == "time" || name == "gettimeofday") &&
        asks_for_library_call(session.options(), name) &&
        state.of_vdso_calls.is_first_time(session)) {
      Notice(&session.console())
          << "--ftrace-libcalls cannot show time and gettimeofday, which run in the kernel's vDSO";
    }
  }
}

// A library that is there only for --ftrace-libcalls goes by the names that its callers use.
void make_module(PlannedModule& module, ModuleList& list, const Sessions& sessions) {
  const auto is_caller = [&](const PlannedModule& each) {
    return std::ranges::any_of(sessions,
                               [&](const SessionRef& session) { return traces(*session, each); });
  };
  const bool is_renamed = module.module == nullptr && !is_caller(module);
  size_t most = 0;
  state.modules.for_each([&](const PlannedModule& each) {
    if (is_renamed && is_caller(each)) most += each.image.dynamic_symbols().size();
  });
  Scratch<Keyed> imports(most);
  state.modules.for_each([&](const PlannedModule& each) {
    if (imports && is_renamed && is_caller(each)) add_imports(each.image, imports);
  });
  if (imports && sort_by_key(imports) && module.make_module(list, imports, state.modules.arena()))
    return;
  for (const SessionRef& session : sessions) {
    Notice(&session->console()) << "there is no memory to trace " << Escaped{module.path};
  }
}

void find_modules(ModuleList& list, const Sessions& sessions) {
  state.has_had_rebuilt_library |= list.has_library();
  const bool wants_libraries = static_cast<bool>(sessions.find(may_want_libraries));
  if (!wants_libraries && !state.follows_libraries && !host.traces_executable) return;
  if (sessions.find([](Session& session) { return session.origin() != Origin::kAttach; }))
    keep_environment();
  state.modules.list_executable();
  if (wants_libraries || state.follows_libraries) list_libraries(sessions);
  answer_unwinders();
  if (host.is_unlisted) describe_image(Image(&__ehdr_start));

  state.modules.for_each([&](PlannedModule& module) {
    bool has_functions = false;
    bool is_all_wanted = false;
    for (const SessionRef& session : sessions) {
      const bool wants = !module.is_exempt && wants_functions(*session, module);
      const bool wants_plan = wants || (!module.is_exempt && session->options().traces_syscalls);
      if (wants_plan && !module.has_plan()) load_plan(module, *session);
      tell_of_missed_system_calls(module, *session);
      tell_of_vdso_calls(module, *session);
      has_functions |= wants;
      is_all_wanted |=
          wants && !module.has_sleds && session->options().only.empty() && traces(*session, module);
    }
    if (has_functions && module.has_plan() && module.link.module == nullptr &&
        (!module.has_sleds || !module.plan.units().empty())) {
      if (is_all_wanted) module.copy_pages_ahead();
      make_module(module, list, sessions);
    }
  });
}

void add_module(Trace& trace, const Module& module, bool is_traced) {
  const PlannedModule* planned = nullptr;
  state.modules.for_each([&](const PlannedModule& each) {
    if (each.link.module == &module) planned = &each;
  });
  trace.traces_libc |= is_traced && planned != nullptr && is_libc(module.image);
  if (trace.options.library_calls.empty()) return;
  if (is_traced) {
    add_caller(trace, module);
  } else if (planned == nullptr || !planned->is_loader) {
    add_library(trace, module, planned != nullptr ? &planned->plan : nullptr);
  }
}

SystemCalls system_calls_of(const PlannedModule& module, const Sessions& sessions) {
  SystemCalls wanted = SystemCalls::kNone;
  for (const SessionRef& session : sessions) {
    if (session->options().traces_syscalls) return SystemCalls::kAll;
    if (wants_functions(*session, module)) wanted = SystemCalls::kThoseThatStart;
  }
  return wanted;
}

void follow_sessions(const Sessions& sessions, const Stubs* site_stubs) {
  if (state.modules.empty()) return;
  for (const SessionRef& session : sessions) update_callers(session->trace());
  state.modules.for_each([&](PlannedModule& module) {
    if (!module.has_plan()) return;
    module.write_error = std::min(set_planned_return_sites(module, site_stubs),
                                  set_system_call_sleds(module, system_calls_of(module, sessions)));
    if (module.link.module != nullptr)
      module.write_error = std::min(module.write_error, module.module->patch_error);
    const Thunks* thunks = module.link.module != nullptr ? module.module->thunks : nullptr;
    for (; thunks != nullptr; thunks = thunks->next)
      describe_thunks(address_of(thunks->code), thunks->code_bytes);
  });
  set_windows(state.modules, sessions, state.is_in_loader);

  if (!state.follows_libraries || sessions.find(may_want_libraries) ||
      loader_state() != LoaderState::kSettled)
    return;
  bool is_needed = false;
  state.modules.for_each([&](const PlannedModule& module) {
    is_needed |= module.link.is_executable == 0 && has_windows_in(module);
  });
  if (is_needed) return;
  stop_watching_loader();
  state.modules.let_go_of_libraries(true);
  state.follows_libraries = state.has_listed_all = false;
}

void set_return_site(uintptr_t return_address, const Stubs* stubs) {
  state.modules.for_each(
      [&](PlannedModule& module) { set_planned_return_site(module, return_address, stubs); });
}

constinit const PlanHooks kHooks = {find_modules,    add_module,    follow_sessions,
                                    is_library_call, library_stubs, add_hidden_returns,
                                    set_return_site};

}  // namespace

void connect(const Process& facts) {
  connect_values(facts);
  process.loaded_runtime = path_of_runtime_library;
  host.original_address = original_address;
  plan_hooks = &kHooks;
}

}  // namespace ftrace::plans
