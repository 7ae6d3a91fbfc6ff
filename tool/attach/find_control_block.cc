#include "tool/attach/find_control_block.h"

#include "tool/attach/loaded_module.h"

namespace ftrace::attach {

FoundRuntime find_control_block(const Task& thread, const Memory& memory) {
  const Mappings mappings(thread);
  FoundRuntime found;
  for (const LoadedModule& module : LoadedModule::all(mappings, memory)) {
    const std::optional<uint64_t> note = module.note(kNoteName, kControlBlockNote);
    if (!note) continue;
    const uint64_t address = *note + memory.read<int32_t>(*note).value_or(0);
    ControlBlock block = {};
    memory.read(address, &block, offsetof(ControlBlock, errand));
    if (block.version >= 3) memory.read(address, &block, sizeof block);
    if (block.version != 0 && block.ready != 0 && mappings.is_code(block.control) &&
        mappings.is_code(block.call_and_sleep) && mappings.is_code(block.finish_call)) {
      return {block, address};
    }
    // A runtime with no file was injected by a tool that was then killed, and will never start.
    found.has_yet_to_start |= !module.path().empty();
  }
  return found;
}

}  // namespace ftrace::attach
