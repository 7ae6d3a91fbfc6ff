// The input is a plan. It is given its size and its checksum, so that the checks behind those are
// reached, and if it passes them then all of it is used.

#include <string>
#include <vector>

#include "ftrace/arch/code.h"
#include "ftrace/plans/plan_file.h"
#include "test/fuzz/fuzzer.h"

namespace ftrace::test {

void fuzz(std::string_view input) {
  std::vector<char> bytes(input.begin(), input.begin() + round_down(input.size(), 32));
  if (bytes.size() >= plan::kHeaderOffset + sizeof(plan::Header)) {
    auto& header = *reinterpret_cast<plan::Header*>(&bytes[plan::kHeaderOffset]);
    header.bytes = bytes.size();
    header.checksum = 0;
    header.checksum = plan::checksum({bytes.data(), bytes.size()});
  }
  static const std::string code(64 << 10, '\0');
  const Elf64_Phdr segment = {PT_LOAD, PF_R | PF_X, 0, 0, 0, code.size(), code.size(), 1};
  const Image image(address_of(code.data()), {&segment, 1});
  plans::Plan plan;
  if (plan.open(bytes, image.bias()) != nullptr) return;

  const bool fits = plan.fits(image);
  require(lies_within(plan.refusal(), plan.bytes()));
  for (const plan::Unit& unit : plan.units()) {
    require(plan.eh_frame_header() < bytes.size());
    for (const plan::Window& window : plan.windows_of(unit)) {
      char room[UINT8_MAX];
      require(lies_within(plan.old_bytes(window), plan.bytes()));
      require(plan.new_bytes(window, room).size() == window.bytes);
      require(!fits || uint64_t{window.address} + window.bytes <= code.size());
    }
    for (const plan::Sled& sled : plan.sleds_of(unit)) {
      require(has_shape(tail(plan.bytes(), sled.offset), SledShape::kNop));
    }
    for (const plan::Implementation& each : plan.implementations_of(unit.address)) {
      require(each.resolver == unit.address);
    }
  }
  for (const plan::Move& move : plan.moves()) {
    require(move.unit < plan.units().size() && move.offset < bytes.size());
  }
  const SymbolTable symbols = plan.symbols();
  for (size_t i = 0; i < symbols.size(); i++) {
    if (const auto symbol = symbols.at(i)) require(lies_within(symbol->name, plan.bytes()));
  }
}

}  // namespace ftrace::test
