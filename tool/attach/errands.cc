#include "tool/attach/errands.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "ftrace/abi/plan.h"
#include "tool/attach/held_threads.h"
#include "tool/attach/thread_mover.h"
#include "tool/system/files.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;
using system::Descriptor;

constexpr auto kPollInterval = 100us;
constexpr auto kLongestHold = 10s;
constexpr uint32_t kMostMoves = 1 << 26;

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

Descriptor open_module(const Task& thread, const Errand& errand) {
  const Mappings mappings(thread);
  const Mapping* first = mappings.at(errand.moves);
  if (first == nullptr) return Descriptor();
  const auto is_the_module = [&](const struct stat& file) { return file.st_ino == first->inode; };
  for (const std::string& path :
       {thread.path(fmt::format("fd/{}", errand.module_fd)),
        fmt::format("/proc/{}/map_files/{:x}-{:x}", thread.id(), first->start, first->end),
        thread.path("exe"), thread.path("root") + first->path, first->path}) {
    if (Descriptor file = open_if(path, O_RDONLY, is_the_module); file.valid()) return file;
  }
  return Descriptor();
}

Descriptor open_answer(const Task& thread, const Errand& errand) {
  Descriptor file =
      open_if(thread.path(fmt::format("fd/{}", errand.answer_fd)), O_WRONLY,
              [](const struct stat& each) { return each.st_nlink == 0 && each.st_size == 0; });
  // Only a file in memory has seals.
  return fcntl(file.get(), F_GET_SEALS) >= 0 ? std::move(file) : Descriptor();
}

bool has_our_root(const Task& thread) {
  std::error_code unknown;
  return std::filesystem::equivalent(thread.path("root"), "/", unknown) &&
         std::filesystem::equivalent(thread.path("ns/mnt"), "/proc/self/ns/mnt", unknown);
}

pid_t start_planner(const Errand& errand, bool with_names, const std::array<int, 3>& descriptors) {
  const std::string version = fmt::format("--format-version={}", errand.plan_version);
  const std::string path(errand.path, strnlen(errand.path, sizeof errand.path));
  std::vector<const char*> words = {"ftrace", plan::kCommand, version.c_str()};
  if (with_names) words.push_back("--with-names");
  words.insert(words.end(), {"--", path.c_str(), nullptr});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; i++) posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
  pid_t planner = 0;
  const int error = posix_spawn(&planner, "/proc/self/exe", &actions, nullptr,
                                const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run the planner");
  return planner;
}

}  // namespace

bool Errands::has_one() const {
  struct Head {
    uint32_t asked;
    uint32_t answered;
    Errand::Kind kind;
  };
  const std::optional<Head> head =
      block_.errand != 0 ? memory_.read<Head>(block_.errand) : std::nullopt;
  return head && head->asked != head->answered && head->kind != Errand::Kind::kNone;
}

bool Errands::is_current(const Errand& errand) const {
  return memory_.read<uint32_t>(block_.errand + offsetof(Errand, asked)) == errand.asked;
}

void Errands::run(SeizedThread* borrowed) {
  if (!has_one()) return;
  // The runtime sets the next kind before it counts, so a first look may be at two errands.
  const std::optional<uint32_t> asked = memory_.read<uint32_t>(block_.errand);
  const std::optional<Errand> errand = memory_.read<Errand>(block_.errand);
  if (!errand || errand->asked != asked || !is_current(*errand)) return;
  try {
    if (errand->kind == Errand::Kind::kPlan) {
      make_plan(*errand);
    } else if (errand->kind == Errand::Kind::kHoldThreads) {
      hold_threads(*errand, borrowed);
    } else if (errand->kind != Errand::Kind::kNone) {
      answer(*errand, "the attached tool, of ftrace " FTRACE_VERSION ", is too old for that");
    }
  } catch (const std::runtime_error& error) {
    answer(*errand, error.what());
  }
}

void Errands::answer(const Errand& errand, const std::string& failure) {
  if (!is_current(errand)) return;
  const std::string text = failure.substr(0, sizeof errand.failure - 1);
  memory_.write(block_.errand + offsetof(Errand, failure), text.c_str(), text.size() + 1);
  memory_.write(block_.errand + offsetof(Errand, answered), errand.asked);
}

void Errands::make_plan(const Errand& errand) {
  const std::vector<Task> threads = threads_of(pid_);
  if (threads.empty()) return;
  const Descriptor module = open_module(threads.front(), errand);
  if (!module.valid())
    throw std::runtime_error("its file is out of reach; root can read even a deleted one");
  const Descriptor plan = open_answer(threads.front(), errand);
  if (!plan.valid()) throw std::runtime_error("the tool cannot hand its plan over");
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  const bool with_names = errand.module_fd < 0 || !has_our_root(threads.front());
  const pid_t planner = start_planner(errand, with_names, {module.get(), plan.get(), errors.get()});
  int status = 0;
  while (waitpid(planner, &status, WNOHANG) == 0) {
    waiter_.pause(50ms);
    if (waiter_.is_stop_requested() || !is_current(errand)) kill(planner, SIGKILL);
  }
  if (status == 0) return answer(errand, "");
  lseek(errors.get(), 0, SEEK_SET);
  std::string why = system::read_all(errors.get(), "the planner's message");
  why = why.substr(0, why.find('\n'));
  if (constexpr std::string_view kPrefix = "ftrace: "; why.starts_with(kPrefix))
    why.erase(0, kPrefix.size());
  answer(errand, why.empty() ? "the planner was cut short" : why);
}

void Errands::hold_threads(const Errand& errand, SeizedThread* borrowed) {
  std::vector<ThreadMove> moves(std::min(errand.move_count, kMostMoves));
  if (!memory_.read(errand.moves, moves.data(), std::span(moves).size_bytes()) ||
      !std::ranges::is_sorted(moves, {}, &ThreadMove::from)) {
    throw std::runtime_error("the tool cannot read where the threads are to go");
  }
  HeldThreads held(pid_, memory_, block_.finish_call, borrowed, [&] { waiter_.pause(1ms); });
  // A borrowed thread that is not in the runtime must be given back first.
  if (!is_current(errand) ||
      (borrowed != nullptr && !is_in_use(control_site(block_), pid_, memory_))) {
    return;
  }
  if (borrowed == nullptr && held.all().empty()) return;

  ThreadMover mover(borrowed != nullptr ? borrowed->task() : held.all().front().task(), memory_,
                    block_.finish_call, moves);
  if (borrowed != nullptr) mover.move(*borrowed, resume_frame_of(*borrowed));
  for (SeizedThread& thread : held.all()) mover.move(thread, thread.registers().rsp);

  const auto is_asker = [&](const SeizedThread& thread) {
    return thread.task().inner_id() == static_cast<pid_t>(errand.tid);
  };
  const bool has_borrowed_asker = borrowed != nullptr && is_asker(*borrowed);
  if (!has_borrowed_asker) held.all().remove_if(is_asker);
  for (SeizedThread& thread : held.all()) {
    park(thread, block_.wait_and_return, block_.errand + offsetof(Errand, asked), errand.asked);
  }
  answer(errand, "");
  await_release(errand, has_borrowed_asker ? borrowed : nullptr);
  // If the asker has been stopped meanwhile, the threads go on waiting by themselves.
  if (is_current(errand)) return;
  for (SeizedThread& thread : held.all()) thread.take_back();
}

void Errands::await_release(const Errand& errand, SeizedThread* running) {
  for (const auto start = Clock::now();
       is_current(errand) && Clock::now() - start < kLongestHold;) {
    if (const auto stop = running != nullptr ? running->look() : std::nullopt) {
      if (stop->delivers() != 0 && stop->delivers() != SIGSTOP) return;
      running->resume(stop->delivers());
    }
    waiter_.pause(kPollInterval);
  }
}

}  // namespace ftrace::attach
