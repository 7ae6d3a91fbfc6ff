// Gets the user from the terminal to the page.
#pragma once

#include <string>

namespace ftrace::view {

// Says how to forward the port if this is an ssh session.
void explain_forwarding(int port);

// Starts $BROWSER, or on a local desktop xdg-open, and does not wait for it.
void open_browser(const std::string& url);

}  // namespace ftrace::view
