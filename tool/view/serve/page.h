// The viewer's page as one HTML text, with its style and its script inside.
#pragma once

#include <string>
#include <string_view>

namespace ftrace::view {

// `data` is empty for the page that the server sends, and else is made of data_element's results.
std::string page_html(std::string_view data = {});

// An element that carries the bytes, compressed, for page/file/unpack.ts to read by its id.
std::string data_element(std::string_view id, std::string_view bytes);

}  // namespace ftrace::view
