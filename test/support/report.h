// Reads the table that `ftrace report` and --ftrace-stats print.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <string>
#include <vector>

namespace ftrace::test {

// Reads "1.50ms" and the like.
bool read_duration(std::istream& in, double& nanoseconds);

class Report {
 public:
  // Durations are in nanoseconds, as rounded for the table.
  struct Row {
    uint64_t calls = 0;
    double total = 0;
    double self = 0;
    double p50 = 0;
    double p99 = 0;
    double max = 0;
  };

  // Skips the lines that are not rows. Of several tables, it adds up the calls.
  explicit Report(const std::string& text);

  // Throws if there is no such row.
  const Row& operator[](const std::string& function) const;
  uint64_t calls(const std::string& function) const;
  // The calls of every function with this name, including rows such as "setup [net.c]".
  uint64_t calls_of_all(const std::string& name) const;
  // In the table's order.
  const std::vector<std::string>& functions() const { return functions_; }

 private:
  std::map<std::string, Row> rows_;
  std::vector<std::string> functions_;
};

}  // namespace ftrace::test
