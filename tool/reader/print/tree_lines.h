// Prints a call tree, a node or a chain of wrappers to a line.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "tool/reader/analysis/call_tree.h"
#include "tool/reader/analysis/left_out.h"
#include "tool/reader/analysis/outline.h"
#include "tool/reader/io/output.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {

// With fewer lines than this, headings are left out to make room for calls.
inline constexpr size_t kLinesForHeadings = 10;

class TreePrinter {
 public:
  // What a node's children are.
  enum class Direction { kToCallees, kToCallers };

  TreePrinter(const Selection& selection, const Labels& labels, Output& out, Direction direction)
      : trace_(selection.trace()),
        left_out_(left_out_of(selection)),
        labels_(labels),
        out_(out),
        direction_(direction) {}

  void print_heading();
  // An arrow points at `culprit`.
  void print(const CallTree& tree, const Outline& outline, NodeId culprit);

 private:
  // A node, and those that are joined to it.
  struct Line {
    std::vector<const Node*> nodes = {};
    uint64_t self_ns = 0;
    uint64_t hidden_calls = 0;
    uint64_t hidden_ns = 0;
  };

  Line line_from(const CallTree& tree, const Outline& outline, NodeId id) const;
  std::string figures(const Line& line) const;
  std::string label(const CallTree& tree, const Node& node);
  std::string chain_label(const CallTree& tree, const Line& line) const;
  std::string remarks(const CallTree& tree, const Node& node) const;
  std::string chain_note(const Line& line) const;
  std::string hidden_note(const Line& line) const;

  const Trace& trace_;
  const LeftOuts left_out_;
  const Labels& labels_;
  Output& out_;
  Direction direction_;
  std::unordered_map<NameId, std::string> places_;
};

}  // namespace ftrace::reader
