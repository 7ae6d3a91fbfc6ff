#include "ftrace/outputs/record/built_block.h"

#include "ftrace/base/bytes.h"

namespace ftrace {

using namespace recording;

namespace {

// It is empty if the name has the note already.
std::string_view alias_note_of(const Function& function) {
  return tail(function.noted_name(), function.name_bytes);
}

size_t most_bytes_of(const Module& module, const ProbeTable& probes) {
  size_t bytes = sizeof(ModuleBlock) + module.path.size() + module.build_id.size();
  for (const Function* function : module.functions) {
    bytes += sizeof(uint64_t) + sizeof(uint16_t) + function->name_bytes;
    bytes += 2 * sizeof(AliasNote) + alias_note_of(*function).size() +
             probes.of(*function).description().size();
  }
  return bytes + kBlockAlignment;
}

}  // namespace

BuiltBlock::BuiltBlock(ProcessBlock fields, std::string_view flags, std::string_view command)
    : buffer_(sizeof fields + flags.size() + Host::kLongestCommand + kBlockAlignment) {
  if (!buffer_) return;
  fields.pid = sys::pid();
  fields.parent_pid = sys::call(SYS_getppid);
  flags = head(flags, flags.size() - 1);
  fields.flags_bytes = flags.size();
  char* end =
      std::replace_copy(flags.begin(), flags.end(), buffer_.begin() + sizeof fields, '\0', ' ');
  fields.command_bytes =
      command.empty() ? sys::read_file("/proc/self/cmdline", {end, Host::kLongestCommand}).size()
                      : store_text(end, command) - end;
  store(buffer_.begin(), fields);
  seal(BlockType::kProcess, end + fields.command_bytes);
}

BuiltBlock::BuiltBlock(uint32_t process, const Module& module, const ProbeTable& probes)
    : buffer_(most_bytes_of(module, probes) + sizeof(AliasNote)) {
  if (!buffer_) return;
  const std::string_view build_id = head(module.build_id, UINT8_MAX);
  const ModuleBlock fields = {{},
                              process,
                              module.functions.front()->id,
                              static_cast<uint32_t>(module.functions.size()),
                              static_cast<uint16_t>(module.path.size()),
                              static_cast<uint16_t>(build_id.size())};
  char* end = store_text(store_text(store(buffer_.begin(), fields), module.path), build_id);
  for (const Function* function : module.functions) {
    end = store(end, uint64_t{function->address - module.image.bias()});
    end = store_text(store(end, function->name_bytes), function->name());
  }
  // The all-zero AliasNote between the aliases and the descriptions is left out if nothing follows
  // it.
  char* next = end;
  for (const bool is_alias : {true, false}) {
    for (const Function* function : module.functions) {
      const std::string_view note =
          is_alias ? alias_note_of(*function) : probes.of(*function).description();
      if (note.empty()) continue;
      next = end = store_text(
          store(next, AliasNote{function->id, static_cast<uint32_t>(note.size())}), note);
    }
    next += sizeof(AliasNote);
  }
  seal(BlockType::kModule, end);
}

void BuiltBlock::seal(BlockType type, const char* end) {
  const auto bytes = static_cast<uint32_t>(round_up(end - buffer_.begin(), kBlockAlignment));
  store(buffer_.begin(), BlockHeader{type, bytes});
  buffer_.shrink(buffer_.begin() + bytes);
}

}  // namespace ftrace
