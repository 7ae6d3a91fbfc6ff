#include "test/view/browser.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using nlohmann::json;

constexpr int kPatienceMilliseconds = 180'000;

// Chromium reads commands from descriptor 3, and answers on 4.
Arguments chromium_command(int socket, const std::string& profile) {
  const std::string redirections = " 3<&" + std::to_string(socket) + " 4>&3";
  Arguments command = {"bash",
                       "-c",
                       R"(exec "${CHROMIUM:-chromium}" "$@")" + redirections,
                       "chromium",
                       "--headless",
                       "--disable-gpu",
                       "--disable-quic",
                       "--no-first-run",
                       "--disable-background-networking",
                       "--disable-component-update",
                       "--disable-sync",
                       "--remote-debugging-pipe",
                       "--user-data-dir=" + profile};
  // Chromium does not start as root with its sandbox.
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  return command;
}

}  // namespace

class Browser::Connection {
 public:
  Connection() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) throw std::runtime_error("no socket pair");
    socket_ = ends[0];
    fcntl(socket_, F_SETFD, FD_CLOEXEC);
    chromium_ = std::make_unique<Process>(chromium_command(ends[1], profile_.path("profile")));
    close(ends[1]);
    const json target = call("Target.createTarget", {{"url", "about:blank"}});
    session_ = call("Target.attachToTarget",
                    {{"targetId", target.at("targetId")}, {"flatten", true}})["sessionId"];
    for (const char* domain : {"Log.enable", "Network.enable", "Page.enable", "Runtime.enable"}) {
      call(domain, json::object());
    }
    call("Emulation.setDeviceMetricsOverride",
         {{"width", 1366}, {"height", 768}, {"deviceScaleFactor", 1}, {"mobile", false}});
    call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
  }

  // Chromium ends when its pipe closes.
  ~Connection() {
    close(socket_);
    chromium_->wait();
  }

  json call(const std::string& method, const json& parameters) {
    json command = {{"id", ++last_id_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) command["sessionId"] = session_;
    const std::string bytes = command.dump() + '\0';
    if (send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) fail();
    json message = receive();
    while (message.value("id", 0) != last_id_) message = receive();
    if (message.contains("error")) throw std::runtime_error(method + ": " + message.dump());
    return message["result"];
  }

  void navigate(const std::string& url) {
    const int before = loads_;
    call("Page.navigate", {{"url", url}});
    await_load(before);
  }

  int loads() const { return loads_; }
  void await_load(int before) {
    while (loads_ == before) receive();
  }

  void mouse(const char* type, Point point, Modifier modifier, json details = json::object()) {
    details.update({{"type", type}, {"x", point.x}, {"y", point.y}, {"modifiers", modifier}});
    call("Input.dispatchMouseEvent", details);
  }

  std::vector<std::string> errors;
  std::vector<std::string> requests;

 private:
  [[noreturn]] void fail() {
    kill(chromium_->pid(), SIGKILL);
    throw std::runtime_error("Chromium ended or does not answer; `make deps` installs it");
  }

  json receive() {
    size_t end = 0;
    while ((end = unread_.find('\0')) == std::string::npos) {
      char bytes[1 << 16];
      pollfd waiting = {socket_, POLLIN, 0};
      const ssize_t size =
          poll(&waiting, 1, kPatienceMilliseconds) == 1 ? read(socket_, bytes, sizeof bytes) : 0;
      if (size <= 0) fail();
      unread_.append(bytes, size);
    }
    json message = json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    const std::string event = message.value("method", "");
    if (event == "Page.loadEventFired") loads_++;
    if (event == "Network.requestWillBeSent")
      requests.push_back(message["params"]["request"]["url"]);
    // Tests read the canvas's pixels, which makes Chromium give advice.
    const bool is_logged =
        event == "Log.entryAdded" && message.dump().find("willReadFrequently") == std::string::npos;
    if (is_logged || event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled") {
      errors.push_back(message["params"].dump());
    }
    return message;
  }

  Workspace profile_;
  std::unique_ptr<Process> chromium_;
  int socket_;
  std::string unread_;
  std::string session_;
  int last_id_ = 0;
  int loads_ = 0;
};

Browser::Browser() : connection_(std::make_unique<Connection>()) {}
Browser::~Browser() = default;

std::string Browser::evaluate(const std::string& expression) {
  const std::string script =
      "(async (all, one) => String(await (" + expression +
      ")))((s) => [...document.querySelectorAll(s)], (s) => document.querySelector(s))";
  const json reply =
      connection_->call("Runtime.evaluate", {{"expression", script}, {"awaitPromise", true}});
  if (reply.contains("exceptionDetails")) {
    throw std::runtime_error(expression + ": " + reply.at("result").dump());
  }
  return reply.at("result").at("value");
}

// The viewer's page says when it has work under way. An input event may take a frame to reach it.
void Browser::settle() {
  evaluate(R"((async () => {
    const deadline = performance.now() + 120000;
    for (let calm = 0; calm < 3; calm = document.body?.dataset.busy === 'true' ? 0 : calm + 1) {
      await new Promise(requestAnimationFrame);
      if (performance.now() > deadline) throw new Error('The page stays busy');
    }
  })())");
}

void Browser::open(const std::string& url) {
  // A URL that differs only in its fragment would not load the page again.
  connection_->navigate("about:blank");
  if (url == "about:blank") return;
  connection_->navigate(url);
  settle();
}

void Browser::hover(Point point) {
  connection_->mouse("mouseMoved", point, kPlain);
  settle();
}

void Browser::click(Point point, int count) {
  connection_->mouse("mouseMoved", point, kPlain);
  for (int i = 1; i <= count; i++) {
    connection_->mouse("mousePressed", point, kPlain, {{"button", "left"}, {"clickCount", i}});
    connection_->mouse("mouseReleased", point, kPlain, {{"button", "left"}, {"clickCount", i}});
  }
  settle();
}

void Browser::click(const std::string& selector) {
  const json box =
      json::parse(evaluate("((element) => {element.scrollIntoView({block: 'center'});"
                           "return JSON.stringify(element.getBoundingClientRect());})(one(" +
                           json(selector).dump() + "))"));
  const auto middle = [&](const char* a, const char* b) {
    return (box.at(a).get<double>() + box.at(b).get<double>()) / 2;
  };
  click(Point{middle("left", "right"), middle("top", "bottom")});
}

void Browser::click_to_load(const std::string& selector) {
  const int before = connection_->loads();
  evaluate("one(" + json(selector).dump() + ").click()");
  connection_->await_load(before);
  settle();
}

void Browser::drag(Point from, Point to, Modifier modifier) {
  connection_->mouse("mouseMoved", from, modifier);
  connection_->mouse("mousePressed", from, modifier, {{"button", "left"}, {"clickCount", 1}});
  connection_->mouse("mouseMoved", to, modifier, {{"button", "left"}, {"buttons", 1}});
  connection_->mouse("mouseReleased", to, modifier, {{"button", "left"}, {"clickCount", 1}});
  settle();
}

void Browser::wheel(Point point, Point distance, Modifier modifier) {
  connection_->mouse("mouseMoved", point, modifier);
  connection_->mouse("mouseWheel", point, modifier,
                     {{"deltaX", distance.x}, {"deltaY", distance.y}});
  settle();
}

void Browser::press(const std::string& key, Modifier modifier) {
  const bool is_letter = key.size() == 1 && std::isalpha(key[0]) != 0;
  json event = {{"key", key},
                {"code", is_letter ? "Key" + std::string(1, std::toupper(key[0])) : key},
                {"modifiers", modifier}};
  // Chromium's own reactions, such as closing a dialog, go by these older codes.
  if (key == "Enter") event.update({{"windowsVirtualKeyCode", '\r'}, {"text", "\r"}});
  if (key == "Escape") event["windowsVirtualKeyCode"] = 27;
  for (const char* type : {"keyDown", "keyUp"}) {
    event["type"] = type;
    connection_->call("Input.dispatchKeyEvent", event);
  }
  settle();
}

void Browser::type(const std::string& text) {
  connection_->call("Input.insertText", {{"text", text}});
  settle();
}

void Browser::prefer_dark(bool dark) {
  const json feature = {{"name", "prefers-color-scheme"}, {"value", dark ? "dark" : "light"}};
  connection_->call("Emulation.setEmulatedMedia", {{"features", json::array({feature})}});
  settle();
}

std::vector<std::string> Browser::take_errors() { return std::exchange(connection_->errors, {}); }

std::vector<std::string> Browser::take_requests() {
  return std::exchange(connection_->requests, {});
}

}  // namespace ftrace::test
