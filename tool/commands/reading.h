// What the commands that read traces share: the input, the output and the filters.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tool/commands/command.h"
#include "tool/reader/analysis/own_share.h"
#include "tool/reader/analysis/value_rows.h"
#include "tool/reader/io/output.h"
#include "tool/reader/print/listing.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::commands {

struct ReadRequest {
  std::string file;
  std::vector<std::string> files;  // in place of `file`, for a command that takes several
  std::string output = "-";
  reader::Colour colour = reader::Colour::kAuto;
  reader::Filters filters;
  // Each trace that was opened adds to it as it is closed.
  std::shared_ptr<reader::OwnShare> own_share = std::make_shared<reader::OwnShare>();
  reader::Output* out = nullptr;

  // The same request, for a command that does not show each call's values.
  ReadRequest without_values() const;
  // Opens a trace with the filters applied. Throws if it is also the output. If values are needed
  // and it has some, `out` is kept private.
  reader::Selection open(const std::string& path) const;
  reader::Selection open() const { return open(file); }
  // Opens `files` one at a time. Throws if some have durations and others do not.
  void open_each(const std::function<void(const reader::Selection&)>& use) const;
};

// Returns the exit status.
using ReadAction = std::function<int(const ReadRequest&, reader::Output&)>;

// Gives `command` the input file, which its help calls `input`, and -o, --color and the filters.
// Running it then calls `action` and finishes the output.
void make_reader(Command& command, const ReadAction& action, const std::string& input = "FILE");

// The same, for a command that adds up any number of files.
void make_reader_of_many(Command& command, const ReadAction& action);

// Adds only the filters, for a command that handles its input and output in its own way.
void add_filters(Command& command, reader::Filters& filters);

// An option that names one of a trace's values.
void add_value_name(Command& command, const std::string& flag,
                    std::optional<values::Expression>& value, const std::string& help);

// --format=table|csv|json.
void add_row_format(Command& command, reader::RowFormat& format);

// --lines=N|all. With no such option, the limit is 100 on a terminal, and elsewhere there is none.
class LineLimit {
 public:
  // `what` begins the option's help: "The first N calls".
  void add_to(Command& command, const std::string& what);
  size_t on(const reader::Output& out) const;
  // Says that --lines=all shows `everything`, unless the user chose the limit.
  void note_cut(reader::Output& out, const std::string& everything) const;

 private:
  std::optional<size_t> given_;
};

// Throws a UsageError if `out` is a terminal.
void refuse_terminal(const reader::Output& out);

}  // namespace ftrace::commands
