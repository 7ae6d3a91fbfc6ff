#include "ftrace/syscalls/functions.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/format/recording.h"
#include "ftrace/format/system_call_table.h"

namespace ftrace::syscalls {
namespace {

// No call with a signature has this number, or a higher one.
constexpr uint32_t kOther = 512;

struct Entry {
  Function function;
  char name[Function::kNameChunk];
  std::string_view kinds;
};

struct Table {
  Entry entries[kOther + 1];  // By number.
  Function* functions[kOther + 1];
  Module module;
};

Table* table;

// Returns how many there are now.
uint32_t add(uint32_t count, uint32_t last_id, Named signature) {
  Entry& entry = table->entries[signature.number];
  const std::string_view name = take_field(signature.text, '(');
  entry.kinds = signature.text;
  Function& function = entry.function;
  function.address = signature.number;
  function.id = last_id + count + 1;
  function.name_bytes = store_text(store_text(entry.name, kSystemCallPrefix), name) - entry.name;
  function.is_system_call = true;
  table->functions[count] = &function;
  return count + 1;
}

}  // namespace

Module* module(uint32_t& last_id) {
  if (table != nullptr) return &table->module;
  if (last_id + kOther >= recording::kMaxFunctionId) return nullptr;
  table = reinterpret_cast<Table*>(sys::map(sizeof(Table)));
  if (table == nullptr) return nullptr;
  uint32_t count = add(0, last_id, {kOther, "syscall(xxxxxx"});
  for (const auto signatures : {common_signatures, hosts_signatures}) {
    NameTable rest = signatures != nullptr ? signatures() : NameTable();
    for (Named signature = {}; rest.take(signature);) count = add(count, last_id, signature);
  }
  last_id += count;
  table->module.path = kSystemCallModule;
  table->module.functions = {table->functions, count};
  return &table->module;
}

const Function& function_of(long number) {
  const Function& function = table->entries[std::min<unsigned long>(number, kOther)].function;
  return function.is_system_call ? function : table->entries[kOther].function;
}

void describe(const Function& function, SystemCall call, Part part, ValueWriter& out) {
  const bool is_other = number_of(function) == kOther;
  if (is_other && part == kArguments) {
    out.begin();
    out.decimal(call.number);
    out.end(1);
  }
  call.number = number_of(function);
  describe(call, table->entries[call.number].kinds, part, is_other ? 2 : 1, out);
}

}  // namespace ftrace::syscalls
