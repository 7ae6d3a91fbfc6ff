#include "tool/values/plan_writer.h"

#include <stdexcept>

#include "tool/reader/io/text.h"

namespace ftrace::values {
namespace {

template <typename Record>
std::string_view bytes_in(std::span<const Record> records) {
  return {reinterpret_cast<const char*>(records.data()), records.size_bytes()};
}

}  // namespace

// Each item is followed by zeros, which terminate a text or a list of steps.
uint32_t PlanWriter::append(std::string_view bytes) {
  constexpr size_t kStep = sizeof(value_plan::Step);
  const size_t offset = round_up(bytes_.size(), kStep);
  if (offset + bytes.size() > value_plan::kMaxBytes - 64)
    throw std::runtime_error("the plan of its values would be larger than 1 GiB");
  bytes_.resize(offset);
  bytes_.append(bytes).resize(round_up(offset + bytes.size() + 1, kStep));
  return offset;
}

template <typename Record>
plan::Records<Record> PlanWriter::append_all(std::span<const Record> records) {
  return {append(bytes_in(records)), static_cast<uint32_t>(records.size())};
}

uint32_t PlanWriter::keep(std::string_view bytes) {
  auto known = kept_.find(bytes);
  if (known == kept_.end()) known = kept_.emplace(bytes, append(bytes)).first;
  return known->second;
}

uint32_t PlanWriter::keep(const Steps& steps) {
  return steps.all().empty() ? 0 : keep(steps.bytes());
}

void PlanWriter::add_message(std::string_view line) {
  messages_.append(reader::printable(line)).push_back('\n');
}

std::string PlanWriter::finish(std::span<const value_plan::Range> sources,
                               std::span<const SourceLine> lines) {
  std::vector<value_plan::Line> rows;
  rows.reserve(lines.size());
  for (const SourceLine& line : lines) rows.push_back({line.address, line.line, keep(line.file)});
  value_plan::Header header = {.checksum = 0,
                               .version = value_plan::kVersion,
                               .bytes = 0,
                               .messages = append_all<char>(messages_),
                               .functions = append_all<value_plan::Function>(functions_),
                               .sources = append_all(sources),
                               .lines = append_all<value_plan::Line>(rows)};
  bytes_.resize(round_up(bytes_.size() + 8, 32));
  header.bytes = bytes_.size();
  store(bytes_.data(), header);
  store(bytes_.data(), plan::checksum(bytes_));
  return std::move(bytes_);
}

}  // namespace ftrace::values
