#include "tool/reader/trace/saved_places.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include "tool/system/places.h"

namespace ftrace::reader {
namespace {

namespace fs = std::filesystem;

// Saving removes the oldest files beyond this many.
constexpr size_t kMaxFiles = 32;
constexpr char kExtension[] = ".places";

// A file has the key, a checksum of the rest, and then each place with its frames after it.
// Each frame is followed by the size of its values, and by those.
struct StoredPlace {
  Bookmark bookmark;
  uint64_t thread;
  uint64_t frames;
};

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

struct CacheFile {
  fs::path path;
  // This changes whenever the recording does, or the meaning of what is stored.
  std::string key;
};

std::optional<CacheFile> cache_file_for(const Trace& trace) {
  const auto* file = dynamic_cast<const File*>(trace.file.get());
  struct stat status = {};
  if (file == nullptr || fstat(file->descriptor(), &status) != 0) return std::nullopt;
  const fs::path folder = system::cache_home();
  if (folder.empty()) return std::nullopt;

  // A running program changes its ring in place, which shows only in the blocks.
  std::string blocks;
  for (const Thread& thread : trace.threads) {
    blocks += bytes_of(thread.segments.front().sequence);
    blocks += bytes_of(thread.segments.back().sequence);
  }
  return CacheFile{
      folder / "ftrace" / fmt::format("{:x}-{:x}{}", status.st_dev, status.st_ino, kExtension),
      fmt::format("ftrace {} places with values {} {} {} {}.{} {} {} {}\n", FTRACE_VERSION,
                  sizeof(StoredPlace), sizeof(Frame), status.st_size, status.st_mtim.tv_sec,
                  status.st_mtim.tv_nsec, checksum(bytes_of(trace.header)), checksum(blocks),
                  trace.symbols.symbol_count())};
}

void remove_oldest(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == kExtension) files.emplace_back(entry.last_write_time(), entry);
  }
  std::ranges::sort(files, std::greater());
  for (size_t i = kMaxFiles; i < files.size(); i++) fs::remove(files[i].second);
}

}  // namespace

void save_places(const Trace& trace, const SavedPlaces& places) try {
  const std::optional<CacheFile> file = cache_file_for(trace);
  std::string body;
  for (size_t thread = 0; thread < places.size(); thread++) {
    for (const SavedPlace& place : places[thread]) {
      body += bytes_of(StoredPlace{place.bookmark, thread, place.open.size()});
      for (size_t i = 0; i < place.open.size(); i++) {
        body += bytes_of(place.open[i]);
        body += bytes_of(place.values[i].size());
        body += place.values[i];
      }
    }
  }
  if (!file || body.empty()) return;
  const fs::path folder = file->path.parent_path();
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);
  // If this is cut short, or another process reads it meanwhile, the checksum does not match.
  std::ofstream(file->path, std::ios::binary) << file->key << bytes_of(checksum(body)) << body;
  remove_oldest(folder);
} catch (const fs::filesystem_error&) {  // NOLINT(bugprone-empty-catch)
  // The next --from then takes longer, and nothing else changes.
}

SavedPlaces load_places(const Trace& trace) {
  const std::optional<CacheFile> file = cache_file_for(trace);
  if (!file) return {};
  std::ostringstream stream;
  stream << std::ifstream(file->path, std::ios::binary).rdbuf();
  std::string_view rest = stream.view();
  if (!rest.starts_with(file->key)) return {};
  rest.remove_prefix(file->key.size());
  const std::optional<uint32_t> stored_checksum = try_load<uint32_t>(rest);
  if (!stored_checksum) return {};
  rest.remove_prefix(sizeof *stored_checksum);
  if (checksum(rest) != *stored_checksum) return {};

  SavedPlaces places(trace.threads.size());
  while (const std::optional<StoredPlace> stored = try_load<StoredPlace>(rest)) {
    rest.remove_prefix(sizeof *stored);
    if (stored->thread >= places.size()) return {};
    SavedPlace& place = places[stored->thread].emplace_back(SavedPlace{stored->bookmark, {}});
    for (uint64_t i = 0; i < stored->frames; i++) {
      const std::optional<size_t> bytes = try_load<size_t>(tail(rest, sizeof(Frame)));
      if (!bytes) return {};
      Frame& frame = place.open.emplace_back(load<Frame>(rest.data()));
      rest.remove_prefix(sizeof frame + sizeof *bytes);
      rest.remove_prefix(place.values.emplace_back(head(rest, *bytes)).size());
      frame.values = nullptr;
      // Which symbols share a name depends on the command line.
      frame.name = trace.symbols.symbol(frame.symbol).name;
    }
  }
  return places;
}

const SavedPlace* find_place(const Trace& trace, const SavedPlaces& places, const Thread& thread,
                             uint64_t time_ns) {
  if (places.empty()) return nullptr;
  const std::vector<SavedPlace>& own = places[&thread - trace.threads.data()];
  const auto after = std::ranges::partition_point(own, [&](const SavedPlace& place) {
    return trace.time.nanoseconds(place.bookmark.elapsed) < time_ns;
  });
  return after == own.begin() ? nullptr : &*std::prev(after);
}

}  // namespace ftrace::reader
