// Walks a recording's blocks and notes where they are, trusting no length. The file may be cut
// short, damaged, or growing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ftrace/format/budget_record.h"
#include "ftrace/format/recording.h"
#include "tool/reader/io/byte_store.h"
#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

// A block's fixed fields, and the part of the file that holds the rest of it.
template <typename Fields>
struct Block {
  Fields fields;
  uint64_t body;
  uint64_t end;
};

// What the EventsBlocks of one stream say.
struct StreamBlocks {
  recording::EventsBlock latest = {};
  std::vector<Segment> segments;  // in the file's order; also live blocks that hold nothing yet
};

struct BlockIndex {
  std::map<uint32_t, Block<recording::ProcessBlock>> processes;  // by serial number
  std::vector<Block<recording::ModuleBlock>> modules;
  std::vector<Block<recording::TallyBlock>> tallies;
  std::map<uint32_t, Block<recording::BudgetBlock>> budgets;  // by process
  std::map<uint32_t, StreamBlocks> streams;                   // by serial number
  std::optional<uint64_t> first_damage;                       // an offset
};

BlockIndex scan_blocks(const ByteStore& file, const recording::FileHeader& header);

}  // namespace ftrace::reader
