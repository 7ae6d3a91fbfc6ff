#include "tool/attach/plan_maker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>

#include "ftrace/abi/plan.h"
#include "ftrace/abi/value_plan.h"
#include "tool/attach/target.h"
#include "tool/system/files.h"
#include "tool/system/places.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;
using system::Descriptor;

// The process chooses the files, and the tool may have more rights than it has. So a file is looked
// at before it is opened.
template <typename Test>
Descriptor open_if(const std::string& path, int how, Test is_fit) {
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat file = {};
  if (fstat(place.get(), &file) != 0 || !S_ISREG(file.st_mode) || !is_fit(file))
    return Descriptor();
  return Descriptor(open(system::descriptor_path(place.get()).c_str(), how | O_CLOEXEC));
}

// `first` is the module's first mapping, and `fd` the process's descriptor of it, or -1.
Descriptor open_module(const Task& thread, const Mapping& first, int fd) {
  const auto is_the_module = [&](const struct stat& file) { return file.st_ino == first.inode; };
  for (const std::string& path :
       {thread.path(fmt::format("fd/{}", fd)),
        fmt::format("/proc/{}/map_files/{:x}-{:x}", thread.id(), first.start, first.end),
        thread.path("exe"), thread.path("root") + first.path, first.path}) {
    if (Descriptor file = open_if(path, O_RDONLY, is_the_module); file.valid()) return file;
  }
  return Descriptor();
}

Descriptor open_answer(const Task& thread, const Errand& errand) {
  const uint64_t most_bytes = errand.kind == Errand::Kind::kValuePlan ? value_plan::kMaxBytes : 0;
  Descriptor file = open_if(
      thread.path(fmt::format("fd/{}", errand.answer_fd)), O_RDWR, [&](const struct stat& each) {
        return each.st_nlink == 0 && static_cast<uint64_t>(each.st_size) <= most_bytes;
      });
  // Only a file in memory has seals.
  return fcntl(file.get(), F_GET_SEALS) >= 0 ? std::move(file) : Descriptor();
}

bool has_our_root(const Task& thread) {
  std::error_code unknown;
  return std::filesystem::equivalent(thread.path("root"), "/", unknown) &&
         std::filesystem::equivalent(thread.path("ns/mnt"), "/proc/self/ns/mnt", unknown);
}

pid_t start_planner(const std::vector<std::string>& command, const std::string& path,
                    const std::array<int, 3>& descriptors) {
  std::vector<const char*> words = {"ftrace"};
  for (const std::string& word : command) words.push_back(word.c_str());
  for (const char* word : {"--", path.c_str()}) words.push_back(word);
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; i++) posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
  pid_t planner = 0;
  // On the tarball's own glibc, this process's executable is the loader.
  const std::string tool =
      getauxval(AT_BASE) != 0 ? "/proc/self/exe" : system::tool_folder() / system::kWholeTool;
  const int error = posix_spawn(&planner, tool.c_str(), &actions, nullptr,
                                const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run the planner");
  return planner;
}

std::string contents_of(const Descriptor& file, const std::string& name) {
  lseek(file.get(), 0, SEEK_SET);
  return system::read_all(file.get(), name);
}

}  // namespace

std::vector<std::string> PlanMaker::Order::command() const {
  std::vector<std::string> words = {plan::kCommand, fmt::format("--format-version={}", version)};
  if (with_names) words.emplace_back("--with-names");
  if (ignores_sleds) words.emplace_back("--ignore-sleds");
  return words;
}

void PlanMaker::prepare(uint64_t header, bool ignores_sleds) try {
  const std::vector<Task> threads = threads_of(pid_);
  if (threads.empty() || waiter_.is_stop_requested()) return;
  const Mappings mappings(threads.front());
  const Mapping* first = mappings.at(header);
  const Descriptor module =
      first != nullptr ? open_module(threads.front(), *first, -1) : Descriptor();
  if (!module.valid()) return;
  const Descriptor plan(memfd_create("plan", MFD_CLOEXEC));
  const Order order = {first->inode, plan::kVersion, !has_our_root(threads.front()), ignores_sleds};
  run_planner(order.command(), first->path, module.get(), plan.get(), [] { return true; });
  prepared_[order] = contents_of(plan, "the plan");
} catch (const std::runtime_error&) {
  return;
}

void PlanMaker::answer(const Errand& errand, const std::function<bool()>& is_wanted) {
  const std::vector<Task> threads = threads_of(pid_);
  if (threads.empty()) return;
  const Task& thread = threads.front();
  const Mappings mappings(thread);
  const Mapping* first = mappings.at(errand.moves);
  const Descriptor module =
      first != nullptr ? open_module(thread, *first, errand.module_fd) : Descriptor();
  if (!module.valid())
    throw std::runtime_error("its file is out of reach; root can read even a deleted one");
  const Descriptor plan = open_answer(thread, errand);
  if (!plan.valid()) throw std::runtime_error("the tool cannot hand its plan over");
  const std::string path(errand.path, strnlen(errand.path, sizeof errand.path));
  if (errand.kind == Errand::Kind::kValuePlan)
    return run_planner({value_plan::kCommand}, path, module.get(), plan.get(), is_wanted);
  const Order order = {first->inode, errand.plan_version,
                       errand.module_fd < 0 || !has_our_root(thread), errand.ignores_sleds != 0};
  if (const auto ready = prepared_.extract(order))
    return system::write_all(plan.get(), ready.mapped(), "the plan");
  run_planner(order.command(), path, module.get(), plan.get(), is_wanted);
}

void PlanMaker::run_planner(const std::vector<std::string>& command, const std::string& path,
                            int module, int plan, const std::function<bool()>& is_wanted) {
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  const pid_t planner = start_planner(command, path, {module, plan, errors.get()});
  int status = 0;
  while (waitpid(planner, &status, WNOHANG) == 0) {
    waiter_.pause(50ms);
    if (waiter_.is_stop_requested() || !is_wanted()) kill(planner, SIGKILL);
  }
  if (status == 0) return;
  constexpr std::string_view kPrefix = "ftrace: ";
  std::string why = contents_of(errors, "the planner's message");
  why = why.substr(0, why.find('\n'));
  if (why.starts_with(kPrefix)) why.erase(0, kPrefix.size());
  throw std::runtime_error(why.empty() ? "the planner was cut short" : why);
}

}  // namespace ftrace::attach
