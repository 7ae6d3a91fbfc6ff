// The JSON that the page reads. page/model.ts declares the same shapes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tool/view/query/calls.h"
#include "tool/view/query/search.h"
#include "tool/view/query/sources.h"
#include "tool/view/query/spans.h"
#include "tool/view/query/summary.h"

namespace ftrace::view {

// If `shown` is not empty, the names that it does not mark are left blank.
std::string overview_json(const Index& index, const std::vector<bool>& shown = {});
std::string status_json(const Index& index, double summary_progress);

// How much of a summary to write.
struct SummaryDetail {
  size_t chains = 50'000;
  size_t functions = SIZE_MAX;  // those with the most time, or else the most calls
};
std::string summary_json(const Index& index, const Summary& summary,
                         const SummaryDetail& detail = {});
std::string reversed_json(const Index& index, const Summary& summary,
                          const SummaryDetail& detail = {});

std::string to_json(const Picture& picture);
std::string to_json(const Index& index, const CallDetail& detail);
std::string to_json(const Index& index, const std::vector<FoundCall>& calls);
// A saved page looks these up by thread, depth and start.
std::string values_json(const Index& index, const std::vector<FoundCall>& calls);
std::string to_json(const std::optional<Place>& place);
std::string to_json(const std::optional<SourceExcerpt>& excerpt);
std::string to_json(const std::map<NameId, SourceExcerpt>& excerpts);
std::string to_json(const std::vector<std::string>& texts);

}  // namespace ftrace::view
