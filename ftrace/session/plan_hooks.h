// The seam to ftrace/plans, which traces code that has no sleds. Only a dynamically linked program
// can use that, so no other links it.
#pragma once

#include "ftrace/calls/event.h"
#include "ftrace/outputs/trace.h"
#include "ftrace/patch/module_list.h"
#include "ftrace/patch/thunk_block.h"

namespace ftrace {

class Patcher;
class Session;
class Sessions;

struct PatchPlan;

enum class SiteWish : uint8_t {
  kOff,
  kOn,
  kOnAtAnyCost,  // Even if a resting function must take its detours again for it.
};
enum class SiteCover : uint8_t { kNone, kUntilReview, kLasting };
enum class Awaiting : uint8_t { kImpossible, kAsBefore, kPatched };

// For --ftrace-budget. plans/resting.h has the reasons. Only the holder of the Controller may call
// any but the last three.
struct RestingHooks {
  // Ends every SiteCover::kUntilReview. Returns whether the resting functions could be given back.
  bool (*begin_review)();
  // Makes the modules' own code suit their sleds. Returns whether a resting function keeps its
  // detours.
  bool (*end_review)();
  SiteCover (*set_return_site)(uintptr_t address, SiteWish wish, const Stubs& stubs);
  // Sets Hook::is_awaited for the planned function at this address, and patches to suit.
  Awaiting (*set_awaited)(uintptr_t address, bool is_awaited, const PatchPlan& plan);

  // Takes the address at which a signal has interrupted a thread, and gives where it is to go on.
  uintptr_t (*shelter)(uintptr_t address);
  // The thread is about to call clone() with these flags.
  void (*before_clone)(uint64_t flags);
  // It is about to install a signal's handler that will have no relay.
  void (*before_unseen_handler)();
};

struct PlanHooks {
  // The holder of the Controller calls these three, in this order.

  // Adds the modules with no sleds that the sessions want.
  void (*find_modules)(ModuleList& modules, const Sessions& sessions);
  // Prepares --ftrace-libcalls for any module. `is_traced` says that it is traced in full.
  void (*add_module)(Trace& trace, const Module& module, bool is_traced);
  // Makes the modules' own code lead to the sleds that are on. `site_stubs` are for the return
  // sites, and null if none is needed.
  void (*set_windows)(const Sessions& sessions, const Stubs* site_stubs);

  // Whether the entry of a function that --ftrace-libcalls names begins a call that is shown.
  bool (*is_library_call)(const Trace& trace, CallStack& stack, const Event& event);
  // Stubs for the functions of those libraries. They let the libraries' own calls pass quickly, and
  // take the rest to the `usual` that was given last.
  Stubs (*library_stubs)(const Stubs& usual);
  // A plan lacks the return sites that did not fit. So where a traced function jumps to a hidden
  // one, that one's own returns are turned on to end the call.
  void (*add_hidden_returns)(const Module& module, Patcher& patcher, const Stubs& stubs);

  RestingHooks resting;
};

inline constinit const PlanHooks* plan_hooks = nullptr;

// Every program but a set-uid one has this. It gives the module's value plan, or null, and then
// `problem` says why. An empty request only saves the environment for a later request.
using FindValuePlan = const value_plan::Header*(Session& session, const Module& module,
                                                std::string_view request, Text& problem);
inline constinit FindValuePlan* find_value_plan = nullptr;

}  // namespace ftrace
