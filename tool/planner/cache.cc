#include "tool/planner/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <map>
#include <memory>

#include "tool/planner/plan_file.h"

#include "tool/system/files.h"
#include "tool/system/places.h"

namespace ftrace::planner {
namespace {

namespace fs = std::filesystem;

// Each new plan looks at all the others.
constexpr uint64_t kMostPlans = 4096;
constexpr char kLockSuffix[] = ".lock";

// Whether the folder is there now, and is the user's own. Under sudo, HOME may be another user's,
// who could not remove what we left there.
bool make_folder(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0)
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
  const fs::path parent = path.parent_path();
  const bool is_shared =
      stat(parent.c_str(), &status) == 0 && (status.st_mode & S_ISVTX) != 0;  // as /tmp is
  return parent != path && (is_shared || make_folder(parent)) &&
         (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST);
}

fs::path temporary_for(const fs::path& path) {
  return fmt::format("{}.{}.tmp", path.string(), getpid());
}

// If both names are links to one file, rename() leaves them both.
void put_in_place(const fs::path& temporary, const fs::path& path) {
  rename(temporary.c_str(), path.c_str());
  unlink(temporary.c_str());
}

}  // namespace

fs::path Cache::default_folder() {
  const fs::path home = system::cache_home();
  return home.empty() ? home : home / "ftrace";
}

// A build id would not do: it outlives a change to the code by a binary editor.
std::string Cache::hash_of(const ElfModule& module, std::span<const Symbol> symbols) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  const auto add = [&](std::string_view bytes) {
    EVP_DigestUpdate(hash.get(), bytes.data(), bytes.size());
  };
  add(bytes_of(plan::kVersion));
  add(bytes_of(module.file().size()));
  for (const Elf64_Phdr& segment : module.loaded()) add(module.contents(segment));
  for (const Symbol& symbol : symbols) {
    add(bytes_of(symbol.entry));
    add(symbol.name);
  }
  unsigned char digest[EVP_MAX_MD_SIZE] = {};
  if (EVP_DigestFinal(hash.get(), digest, nullptr) != 1) throw std::runtime_error("no SHA-256");
  return fmt::format("{:016x}{:016x}", load<uint64_t>(digest), load<uint64_t>(digest + 8));
}

Cache::Cache(const fs::path& folder, uint64_t max_bytes) : max_bytes_(max_bytes) {
  std::error_code ignored;
  if (!folder.empty()) folder_ = fs::absolute(folder, ignored);
}

std::optional<std::string> Cache::find(const std::string& hash) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = folder_ / "plans" / hash;
  const system::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  struct stat status = {};
  if (!file.valid() || fstat(file.get(), &status) != 0 || !plan::is_trusted(status, geteuid()) ||
      static_cast<uint64_t>(status.st_size) > plan::kMaxBytes) {
    return std::nullopt;
  }
  std::string plan(status.st_size, '\0');
  if (read(file.get(), plan.data(), plan.size()) != status.st_size || !check_plan_file(plan))
    return std::nullopt;
  return plan;
}

// The wait has a limit, because the other process may have been stopped.
system::Descriptor Cache::take_turn(const std::string& hash) const {
  if (folder_.empty() || !make_folder(folder_ / "plans")) return system::Descriptor();
  system::Descriptor lock(open((folder_ / "plans" / (hash + kLockSuffix)).c_str(),
                               O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600));
  constexpr int kMostTries = 1000;
  constexpr useconds_t kPause = 20'000;
  for (int i = 0;
       i < kMostTries && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
    usleep(kPause);
  return lock;
}

void Cache::write(const fs::path& path, std::string_view plan) const {
  trim();
  const fs::path temporary = temporary_for(path);
  const system::Descriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid()) return;
  try {
    system::write_all(file.get(), plan, temporary);
    put_in_place(temporary, path);
  } catch (const std::system_error&) {
    unlink(temporary.c_str());
  }
}

void Cache::add(const std::string& hash, std::string_view plan) const {
  if (folder_.empty() || !make_folder(folder_ / "plans")) return;
  write(folder_ / "plans" / hash, plan);
  unlink((folder_ / "plans" / (hash + kLockSuffix)).c_str());
}

void Cache::add_values(uint64_t key, std::string_view plan) const {
  if (folder_.empty() || !make_folder(folder_ / "values")) return;
  write(folder_ / "values" / fmt::format("{:016x}", key), plan);
}

void Cache::add_file(uint64_t key, const std::string& hash) const {
  if (folder_.empty() || !make_folder(folder_ / "files")) return;
  const fs::path path = folder_ / "files" / fmt::format("{:016x}", key);
  const fs::path temporary = temporary_for(path);
  if (link((folder_ / "plans" / hash).c_str(), temporary.c_str()) == 0)
    put_in_place(temporary, path);
}

void Cache::trim() const {
  // The links to each plan, by when it was last used.
  std::map<std::pair<time_t, ino_t>, std::vector<fs::path>> plans;
  std::map<ino_t, uint64_t> sizes;
  uint64_t total = 0;
  for (const std::string_view part : {"values", "plans", "files"}) {
    // The last folder has only links to the plans.
    if (part == "files" && total <= max_bytes_) return;
    std::error_code error;
    for (fs::directory_iterator entry(folder_ / part, error), end; entry != end;
         entry.increment(error)) {
      struct stat status = {};
      if (lstat(entry->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
      plans[{status.st_atime, status.st_ino}].push_back(entry->path());
      const uint64_t size = std::max<uint64_t>(status.st_size, max_bytes_ / kMostPlans);
      if (sizes.emplace(status.st_ino, size).second) total += size;
    }
  }
  for (const auto& [key, links] : plans) {
    if (total <= max_bytes_ / 2) break;
    for (const fs::path& path : links) unlink(path.c_str());
    total -= std::exchange(sizes[key.second], 0);
  }
}

}  // namespace ftrace::planner
