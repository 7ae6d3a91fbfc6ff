#include "tool/reader/analysis/call_tree.h"
#include "tool/reader/analysis/outline.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/export.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {

void export_folded(const Selection& selection, Output& out, const ValueChoice& choice) {
  const CallTree tree = build_merged_tree(selection, choice);
  std::vector<NameId> names;
  list_names(tree, {}, names);
  const Labels labels(selection.trace().symbols.functions(), names, selection.name_style());
  std::string path;
  std::vector<size_t> length_at_depth = {0};
  tree.walk([&](NodeId id) {
    const Node& node = tree.nodes[id];
    length_at_depth.resize(node.depth);
    path.resize(length_at_depth.back());
    if (node.depth > 1) path += ';';
    path += folded_frame(tree.with_values(node, labels[node.name]));
    length_at_depth.push_back(path.size());
    const uint64_t weight = selection.trace().has_durations ? node.self_ns : node.calls;
    if (weight != 0) out.print("{} {}\n", path, weight);
    return true;
  });
}

}  // namespace ftrace::reader
