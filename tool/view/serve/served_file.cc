#include "tool/view/serve/served_file.h"

#include <sys/stat.h>

#include <tuple>

namespace ftrace::view {
namespace {

using Stamp = std::optional<std::tuple<ino_t, off_t, time_t, long>>;

// Empty for input that cannot be read a second time, such as a pipe.
Stamp stamp_of(const std::string& path) {
  struct stat status = {};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return {{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

}  // namespace

struct ServedFile::Version {
  const uint64_t number;
  const Stamp stamp;
  const reader::Selection selection;
  const reader::Trace& trace = selection.trace();
  const uint64_t bytes = trace.file ? trace.file->size() : 0;
  const Index index{selection};
  Api api{index};

  Version(uint64_t serial, const std::string& path, const Opener& open)
      : number(serial), stamp(stamp_of(path)), selection(open()) {}

  recording::FileHeader header_now() const {
    recording::FileHeader header = {};
    if (trace.file) trace.file->read(0, {reinterpret_cast<char*>(&header), sizeof header});
    return header;
  }

  // A new run makes a new file, which leaves ours as it is. But `cp` writes into the old one.
  bool is_overwritten() const {
    return trace.file && (trace.file->size() < bytes ||
                          header_now().origin_realtime_ns != trace.header.origin_realtime_ns);
  }

  // What a running program writes through its mapping may not show in the stamp.
  bool has_changed(const std::string& path) const {
    const Stamp now = stamp_of(path);
    return stamp && now &&
           (now != stamp || header_now().written_bytes != trace.header.written_bytes);
  }
};

ServedFile::ServedFile(std::string path, Opener open)
    : path_(std::move(path)),
      open_(std::move(open)),
      current_(std::make_shared<Version>(1, path_, open_)) {}

ServedFile::~ServedFile() = default;

std::shared_ptr<ServedFile::Version> ServedFile::current(bool reopen) {
  const std::lock_guard lock(mutex_);
  if (reopen && current_->has_changed(path_)) {
    current_ = std::make_shared<Version>(current_->number + 1, path_, open_);
  }
  return current_;
}

std::shared_ptr<const reader::Trace> ServedFile::trace() {
  const std::shared_ptr<Version> version = current(false);
  return {version, &version->trace};
}

std::optional<std::string> ServedFile::answer(const std::string& question,
                                              const Api::Parameters& parameters) {
  const std::shared_ptr<Version> version = current(question == "reopen");
  std::string number = std::to_string(version->number);
  if (question == "version" || question == "reopen") return number;
  const bool is_older = parameters.contains("version") && parameters.at("version") != number;
  if (question == "changed") return is_older || version->has_changed(path_) ? "true" : "false";
  if (is_older) throw Outdated("The file has been opened again in another tab.");
  std::optional<std::string> answer = version->api.answer(question, parameters);
  if (version->is_overwritten()) throw Outdated("The file has been overwritten.");
  return answer;
}

}  // namespace ftrace::view
