// The file that a server shows. It may grow or be replaced meanwhile, and the page can then have it
// opened again. No answer ever mixes two versions of it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#include "tool/view/serve/api.h"

namespace ftrace::view {

// The question is about a version of the file that is gone.
class Outdated : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Several threads may use it at once.
class ServedFile {
 public:
  using Opener = std::function<reader::Selection()>;

  // `open` reads the file at `path`, where "-" is stdin.
  ServedFile(std::string path, Opener open);
  ~ServedFile();

  // Answers as Api does, and three more questions. "version" gives a number that the others may
  // have as their parameter `version`; "changed" says whether there is a newer version to see; and
  // "reopen" opens the file again.
  std::optional<std::string> answer(const std::string& question, const Api::Parameters& parameters);
  // That of the version that is shown now.
  std::shared_ptr<const reader::Trace> trace();

 private:
  struct Version;

  std::shared_ptr<Version> current(bool reopen);

  const std::string path_;
  const Opener open_;
  std::mutex mutex_;
  std::shared_ptr<Version> current_;
};

}  // namespace ftrace::view
