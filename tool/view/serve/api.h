// Answers the page's questions about a trace, knowing nothing of HTTP.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#include "tool/view/index/index.h"
#include "tool/view/query/summaries.h"

namespace ftrace::view {

class BadQuestion : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Several threads may use it at once.
class Api {
 public:
  using Parameters = std::map<std::string, std::string>;

  explicit Api(const Index& index) : index_(index), summaries_(index) {}

  // Returns JSON, or nothing if there is no such question. Throws BadQuestion for a wrong
  // parameter, and Cancelled once a later question has the same `slot` parameter.
  std::optional<std::string> answer(const std::string& question, const Parameters& parameters);

 private:
  std::shared_ptr<Cancellation> take_slot(const std::string& slot);

  const Index& index_;
  Summaries summaries_;
  std::mutex slots_mutex_;
  std::map<std::string, std::weak_ptr<Cancellation>> slots_;
};

}  // namespace ftrace::view
