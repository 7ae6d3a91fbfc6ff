// Drives headless Chromium over the pipes of its DevTools protocol, with real input events.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ftrace::test {

struct Point {
  double x;
  double y;
};

// These are the protocol's bits for the keys that are held down.
enum Modifier { kPlain = 0, kCtrl = 2, kShift = 8 };

class Browser {
 public:
  // Runs $CHROMIUM, or else the chromium on PATH, in a laptop's window.
  Browser();
  ~Browser();

  // Each of these returns once the page is no longer busy, and throws if it stays so.
  void open(const std::string& url);
  void click(Point point, int count = 1);
  void click(const std::string& selector);
  // This is for a button that loads another page.
  void click_to_load(const std::string& selector);
  void hover(Point point);
  void drag(Point from, Point to, Modifier modifier = kPlain);
  void wheel(Point point, Point distance, Modifier modifier = kPlain);
  // `key` is a character, or a name such as "Enter" or "ArrowUp".
  void press(const std::string& key, Modifier modifier = kPlain);
  void type(const std::string& text);
  void prefer_dark(bool dark);
  void settle();

  // Returns a JavaScript expression's value as text, after awaiting it. `all(selector)` gives an
  // array of elements, and `one(selector)` the first.
  std::string evaluate(const std::string& expression);

  // Returns the errors and warnings of the console since the last call.
  std::vector<std::string> take_errors();
  // Returns the URLs that were requested since the last call.
  std::vector<std::string> take_requests();

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace ftrace::test
