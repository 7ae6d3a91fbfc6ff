#include "tool/reader/print/flame.h"

#include <algorithm>
#include <functional>

#include "tool/reader/analysis/inverted_tree.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/flame_page.h"
#include "tool/reader/print/wait_text.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {
namespace {

// In pixels. The script widens the page to the window.
constexpr double kPageWidth = 1200;
constexpr double kMargin = 10;
constexpr double kCharWidth = 7.25;
constexpr double kMinWidth = 0.25;  // narrower frames wait for a zoom
constexpr int kHeaderHeight = 60;
constexpr int kRowHeight = 18;
constexpr int kSearchWidth = 240;
constexpr size_t kHeadingCharacters = 85;

// More would make a browser slow. The narrowest are left out.
constexpr size_t kMaxFrames = 20'000;

// The first `count` characters of UTF-8 text.
std::string_view first_characters(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); i++) {
    const bool continues = (text[i] & 0xc0) == 0x80;
    if (!continues && count-- == 0) return text.substr(0, i);
  }
  return text;
}

std::string shortened(std::string_view text, size_t characters) {
  if (characters < 3) return {};
  if (first_characters(text, characters).size() == text.size()) return std::string(text);
  return std::string(first_characters(text, characters - 2)) + "..";
}

// Where the first namespace or class of a name ends, or 0 if it has none. The script has the same
// rule, for when it draws the labels again.
size_t scope_end(std::string_view name) {
  int brackets = 0;
  for (size_t i = 0; i < name.size() && (brackets != 0 || !name.substr(i).starts_with("operator"));
       i++) {
    if (name[i] == '<' || name[i] == '(' || name[i] == '[') brackets++;
    if (name[i] == '>' || name[i] == ')' || name[i] == ']') brackets--;
    if (brackets == 0 && name.substr(i).starts_with("::")) return i + 2;
  }
  return 0;
}

// A name that is too long loses its namespaces and classes, outermost first, before it is cut.
std::string fitted(std::string_view name, size_t characters) {
  while (first_characters(name, characters).size() < name.size() && scope_end(name) != 0) {
    name.remove_prefix(scope_end(name));
  }
  return shortened(name, characters);
}

// What the page says about the graph as a whole.
struct Legend {
  std::string heading;
  bool timed;
  bool reversed;
  TimeBasis basis;
};

// Warm, light enough for dark text, and the same for a name in every graph.
std::string colour_of(std::string_view name) {
  const size_t hash = std::hash<std::string_view>()(name);
  const size_t green = 130 + hash % 90;
  return fmt::format("#{:02x}{:02x}{:02x}", 240 + hash / 90 % 16, green, 70 + hash / 1440 % 50);
}

class FlameWriter {
 public:
  FlameWriter(const CallTree& tree, const Functions& functions, NameStyle style, Legend legend,
              Output& out)
      : tree_(tree),
        legend_(std::move(legend)),
        threshold_(find_threshold()),
        labels_(functions, drawn_names(), style),
        out_(out) {}

  void write() {
    write_head();
    write_frame(tree_.root(), 0);
    // Where the next frame of each row starts.
    std::vector<uint64_t> next_start = {0};
    tree_.walk([&](NodeId id) {
      const Node& node = tree_.nodes[id];
      next_start.resize(node.depth);
      const uint64_t start = next_start.back();
      next_start.back() += weight(node);
      if (!is_drawn(node)) return false;
      next_start.push_back(start);
      write_frame(node, start);
      return true;
    });
    out_.print("</g>\n<script><![CDATA[{}]]></script>\n</svg>\n", kFlameScript);
  }

 private:
  uint64_t weight(const Node& node) const {
    return legend_.timed ? node.total_ns : node.total_calls;
  }

  bool is_drawn(const Node& node) const { return weight(node) > threshold_; }

  uint64_t find_threshold() const {
    if (tree_.nodes.size() <= kMaxFrames) return 0;
    std::vector<uint64_t> weights;
    weights.reserve(tree_.nodes.size());
    for (const Node& node : tree_.nodes) weights.push_back(weight(node));
    std::ranges::nth_element(weights, weights.begin() + kMaxFrames, std::greater());
    return weights[kMaxFrames];
  }

  std::vector<NameId> drawn_names() const {
    std::vector<NameId> names;
    for (const Node& node : tree_.nodes) {
      if (is_drawn(node)) names.push_back(node.name);
    }
    return names;
  }

  std::string measure() const {
    const std::string time = legend_.basis == TimeBasis::kCpu ? "processor time" : "time";
    const std::string what = legend_.timed ? time + ", summed over threads" : "calls";
    return legend_.reversed ? what + "; callers are beneath" : what;
  }

  void write_head() {
    uint32_t rows = 1;
    for (const Node& node : tree_.nodes) {
      if (is_drawn(node)) rows = std::max(rows, node.depth + 1);
    }
    out_.print(
        R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" data-margin="{margin}" )"
        R"(data-char-width="{char_width}" data-min-width="{min_width}" style="background:#fffbf5">
<title>{title}</title>
<style>{style}</style>
<text id="heading" x="{margin}" y="24">{heading}</text>
<text id="details" x="{margin}" y="49">Width is {measure}. Click a frame to zoom; Esc resets.</text>
<text id="matched" y="24"/>
<text id="reset" class="hidden" y="49">Reset zoom</text>
<foreignObject class="control hidden" y="7" width="{search_width}" height="24">)"
        R"(<input xmlns="http://www.w3.org/1999/xhtml" id="search" type="search" )"
        R"(placeholder="Press / to search" aria-label="Search"/></foreignObject>
<g id="frames">
)",
        fmt::arg("width", kPageWidth), fmt::arg("height", kHeaderHeight + (rows + 1) * kRowHeight),
        fmt::arg("margin", kMargin), fmt::arg("char_width", kCharWidth),
        fmt::arg("min_width", kMinWidth), fmt::arg("title", xml_text(legend_.heading)),
        fmt::arg("style", kFlameStyle),
        fmt::arg("heading", xml_text(shortened(legend_.heading, kHeadingCharacters))),
        fmt::arg("measure", measure()), fmt::arg("search_width", kSearchWidth));
  }

  std::string details(const Node& node, double share) const {
    const std::string calls = counted(node.depth == 0 ? node.total_calls : node.calls, "call");
    if (legend_.reversed) {
      const std::string time = legend_.timed ? duration_text(node.total_ns) + ", " : "";
      return fmt::format("{}{:.2f}%, {}", time, 100 * share, calls);
    }
    if (!legend_.timed) {
      return fmt::format("{}, {} with its callees, {:.2f}%", calls, node.total_calls, 100 * share);
    }
    return fmt::format("{}, {:.2f}%, self {}, {}{}{}", duration_text(node.total_ns), 100 * share,
                       duration_text(node.self_ns), calls,
                       node.unfinished != 0 ? ", unfinished" : "",
                       casts_doubt(node.doubtful_total_ns, node.total_ns) ? ", end not seen" : "");
  }

  void write_frame(const Node& node, uint64_t start) {
    const bool is_root = node.depth == 0;
    const std::string name = is_root ? "all" : tree_.with_values(node, labels_[node.name]);
    const auto whole = static_cast<double>(std::max<uint64_t>(weight(tree_.root()), 1));
    const double offset = static_cast<double>(start) / whole;
    const double share = is_root ? 1 : static_cast<double>(weight(node)) / whole;
    const double x = kMargin + offset * (kPageWidth - 2 * kMargin);
    const double width = share * (kPageWidth - 2 * kMargin);
    const uint32_t y = kHeaderHeight + node.depth * kRowHeight;
    const std::string waits = waits_text(node.waits, node.total_ns);
    const auto characters = static_cast<size_t>(std::max(width - 6, 0.0) / kCharWidth);

    out_.print(R"(<g data-name="{}" data-start="{}" data-width="{}" data-depth="{}"{}>)",
               xml_text(name), offset, share, node.depth,
               width < kMinWidth ? R"( class="hidden")" : "");
    out_.print("<title>{} ({}{}{})</title>", xml_text(name), details(node, share),
               waits.empty() ? "" : "; ", waits);
    out_.print(R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" rx="2" fill="{}"/>)", x, y,
               width, kRowHeight - 1, node.name < kFirstFunctionName ? "#d6d3d1" : colour_of(name));
    out_.print("<text x=\"{:.2f}\" y=\"{}\">{}</text></g>\n", x + 3, y + kRowHeight - 5,
               xml_text(fitted(name, characters)));
  }

  const CallTree& tree_;
  const Legend legend_;
  const uint64_t threshold_;
  const Labels labels_;
  Output& out_;
};

}  // namespace

void Flame::add(const Selection& selection) {
  const Trace& trace = selection.trace();
  const bool is_first = catalog_.functions().empty();
  const Renumbering numbers = catalog_.add(trace.symbols.functions());
  builder_.add(selection, is_first ? Renumbering() : numbers, rows_);
  timed_ = timed_ && trace.has_durations;
  style_ = selection.name_style();
  basis_ = trace.basis;
  if (traces_++ != 0) return;
  if (!trace.processes.empty()) heading_ = command_text(trace.processes[0]);
  if (heading_.empty()) heading_ = printable(trace.name);
}

void Flame::write(bool reversed, Output& out) && {
  CallTree tree = std::move(builder_).finish();
  // The tree grows by whole sets of callers, many of them too narrow to draw, so it needs spare
  // room.
  if (reversed) tree = from_the_leaves(tree, 20 * kMaxFrames);
  rows_.name_nodes(tree);
  const std::string heading =
      traces_ == 1 ? heading_ : fmt::format("{} traces, the first of {}", traces_, heading_);
  FlameWriter(tree, catalog_.functions(), style_, {heading, timed_, reversed, basis_}, out).write();
}

}  // namespace ftrace::reader
