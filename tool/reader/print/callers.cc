#include "tool/reader/print/callers.h"

#include "tool/reader/analysis/inverted_tree.h"
#include "tool/reader/analysis/outline.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/print/tree_lines.h"
#include "tool/reader/trace/matching.h"

namespace ftrace::reader {

bool write_callers(const Selection& selection, const std::string& globs, size_t lines,
                   Output& out) {
  const Trace& trace = selection.trace();
  const std::vector<bool> wanted = match_names(trace, "", {globs});
  if (std::ranges::count(wanted, true) == 0) throw Error("there is nothing to find the callers of");
  const CallTree tree = callers_of(build_merged_tree(selection), wanted, kMaxNodes);
  if (tree.overflowed)
    warn(fmt::format("the lightest chains of callers are cut short, to stay within {}", kMaxNodes));
  if (tree.nodes.size() == 1) {
    say("no calls to show");
    return true;
  }

  const bool with_heading = lines >= kLinesForHeadings;
  const size_t room = lines - (with_heading ? 1 : 0);
  const bool fits = tree.nodes.size() - 1 <= room;
  OutlinePart part = {&tree};
  if (!fits) pick_outline({&part, 1}, room);
  std::vector<NameId> names;
  list_names(tree, part.outline, names);
  const Labels labels(trace.symbols.functions(), names, selection.name_style());
  TreePrinter printer(selection, labels, out, TreePrinter::Direction::kToCallers);
  if (with_heading) printer.print_heading();
  printer.print(tree, part.outline, kRoot);
  return fits;
}

}  // namespace ftrace::reader
