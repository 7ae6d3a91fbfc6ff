#include "test/support/report.h"

#include <sstream>
#include <stdexcept>

namespace ftrace::test {

bool read_duration(std::istream& in, double& nanoseconds) {
  static const std::map<std::string, double> units = {
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  std::string unit;
  if (!(in >> nanoseconds >> unit) || !units.contains(unit)) return false;
  nanoseconds *= units.at(unit);
  return true;
}

Report::Report(const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    Row row;
    cells >> row.calls;
    for (double* duration : {&row.total, &row.self, &row.p50, &row.p99, &row.max}) {
      if (!read_duration(cells, *duration)) cells.setstate(std::ios::failbit);
    }
    std::string function;
    if (!std::getline(cells >> std::ws, function)) continue;
    row.calls += calls(function);
    rows_[function] = row;
    functions_.push_back(function);
  }
}

const Report::Row& Report::operator[](const std::string& function) const {
  if (!rows_.contains(function)) throw std::runtime_error("no row for " + function);
  return rows_.at(function);
}

uint64_t Report::calls(const std::string& function) const {
  return rows_.contains(function) ? rows_.at(function).calls : 0;
}

uint64_t Report::calls_of_all(const std::string& name) const {
  uint64_t sum = 0;
  for (const auto& [function, row] : rows_) {
    if (function == name || function.starts_with(name + " [")) sum += row.calls;
  }
  return sum;
}

}  // namespace ftrace::test
