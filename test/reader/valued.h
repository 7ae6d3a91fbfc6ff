// Builds recordings in which functions have arguments and results.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ftrace/format/call_values.h"
#include "test/reader/builder.h"

namespace ftrace::test {

// request(key, mode) = int, allocate(size, at={x, y}) and read_page(number) = int.
enum ValuedFunction : uint32_t { kRequest = 30, kAllocate, kReadPage };

inline std::string piece(PieceKind kind, const std::string& bytes = "") {
  return bytes_of(PieceHead{kind, 0, static_cast<uint16_t>(bytes.size())}) + bytes;
}

template <typename T>
std::string datum(T number) {
  return static_cast<char>(sizeof number) + bytes_of(number);
}

inline std::string string_datum(const std::string& text, DatumTag tag = kWholeString) {
  return std::string{static_cast<char>(tag), static_cast<char>(text.size())} + text;
}

inline Events& arguments(Events& events, const std::string& data) {
  return events.control(recording::Control::kArguments, data);
}

inline Events& result(Events& events, int32_t number) {
  return events.control(recording::Control::kResults, datum(number));
}

inline std::string valued_module() {
  using enum PieceKind;
  const auto named = [](const char* name, PieceKind kind) {
    return piece(kName, name) + piece(kind);
  };
  const std::string modes =
      bytes_of(uint64_t{1}) + "READ" + '\0' + bytes_of(uint64_t{2}) + "WRITE" + '\0';
  const std::string returns = piece(kResults) + named("result", kSigned);
  const std::pair<std::string, std::string> functions[] = {
      {"request", named("key", kString) + piece(kName, "mode") + piece(kUnsigned, modes) + returns},
      {"allocate", named("size", kUnsigned) + piece(kName, "at") + piece(kLiteral, "{x=") +
                       piece(kSigned) + piece(kLiteral, ", y=") + piece(kFloat) +
                       piece(kLiteral, "}")},
      {"read_page", named("number", kSigned) + returns}};
  std::string body = "/gone/libdb.so";
  recording::ModuleBlock fields = {{recording::BlockType::kModule, 0}, 1, kRequest, 3,
                                   static_cast<uint16_t>(body.size()), 0};
  std::string notes = bytes_of(recording::AliasNote());
  uint32_t id = kRequest;
  for (const auto& [name, description] : functions) {
    body += bytes_of(uint64_t{id}) + bytes_of(static_cast<uint16_t>(name.size())) + name;
    notes += bytes_of(recording::AliasNote{id++, static_cast<uint32_t>(description.size())}) +
             description;
  }
  body += notes;
  body.resize((body.size() + 7) / 8 * 8);
  fields.block.bytes = sizeof fields + body.size();
  return bytes_of(fields) + body;
}

inline Recording with_values(const Events& events, const BlockSpec& spec = {}) {
  return Recording().raw(valued_module()).events(events, spec);
}

// main 0..5000
//   request("a", READ) = 0        100..400    allocate(16), read_page(7) = 0 (parse)
//   request("b", WRITE) = -5      1000..3000  allocate(4096), read_page(8) = -5 (parse)
//   request("a", WRITE) = 1       4000..4500  allocate(32), read_page(9) = 1 (parse)
inline Events three_requests() {
  Events events;
  events.enter(kMain, 0);
  int32_t page = 7;
  const auto request = [&](const char* key, uint32_t mode, uint64_t size, int32_t outcome,
                           uint64_t start, uint64_t end) {
    arguments(events.enter(kRequest, start), string_datum(key) + datum(mode));
    arguments(events.enter(kAllocate, start + 10), datum(size) + datum(-page) + datum(2.5))
        .exit(start + 20);
    arguments(events.enter(kReadPage, start + 30), datum(page++))
        .call(kParse, start + 40, start + 60);
    result(result(events, outcome).exit(start + 100), outcome).exit(end);
  };
  request("a", 1, 16, 0, 100, 400);
  request("b", 2, 4096, -5, 1000, 3000);
  request("a", 2, 32, 1, 4000, 4500);
  return events.exit(5000);
}

}  // namespace ftrace::test
