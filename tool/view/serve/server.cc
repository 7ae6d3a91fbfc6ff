#include "tool/view/serve/server.h"

#include <fmt/format.h>
#include <httplib.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/view/serve/page.h"

namespace ftrace::view {
namespace {

constexpr char kLoopback[] = "127.0.0.1";
// A browser keeps up to six connections open, and each occupies a thread.
constexpr size_t kThreads = 24;

enum Status {
  kOk = 200,
  kNoContent = 204,
  kBadRequest = 400,
  kForbidden = 403,
  kNotFound = 404,
  kWrongMethod = 405,
  kConflict = 409,
  kFailed = 500,
};

struct Reply {
  Status status;
  std::string body = {};
  const char* type = "text/plain; charset=utf-8";
};

std::string random_token() {
  char bytes[16];
  if (getentropy(bytes, sizeof bytes) != 0) reader::throw_errno("cannot make a random token");
  return reader::hex_text({bytes, sizeof bytes});
}

// A web site can point its own name at the loopback address, but its requests then carry that name.
// Any port will do, because ssh may forward a different one.
bool names_loopback(std::string_view host) {
  const size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return host == kLoopback || host == "localhost" || host == "[::1]";
}

class Site {
 public:
  explicit Site(ServedFile& file) : file_(file) {}

  const std::string& root() const { return root_; }

  Reply respond(const httplib::Request& request) const {
    if (request.get_header_value_count("Host") != 1 ||
        !names_loopback(request.get_header_value("Host"))) {
      return {kForbidden, "This server answers only to 127.0.0.1 and localhost.\n"};
    }
    if (request.path.size() < root_.size() ||
        CRYPTO_memcmp(request.path.data(), root_.data(), root_.size()) != 0) {
      return {kForbidden, "Open the whole URL that `ftrace view` printed, with its token.\n"};
    }
    if (request.method != "GET" && request.method != "HEAD") {
      return {kWrongMethod, "This server takes only GET.\n"};
    }
    const std::string name = request.path.substr(root_.size());
    if (name.empty()) return {kOk, page_, "text/html; charset=utf-8"};
    try {
      std::optional<std::string> answer =
          file_.answer(name, {request.params.begin(), request.params.end()});
      if (!answer) return {kNotFound, "There is no such page.\n"};
      return {kOk, std::move(*answer), "application/json"};
    } catch (const Cancelled&) {
      return {kNoContent};
    } catch (const BadQuestion& error) {
      return {kBadRequest, error.what()};
    } catch (const Outdated& error) {
      return {kConflict, error.what()};
    } catch (const std::exception& error) {
      return {kFailed, reader::printable(error.what())};
    }
  }

 private:
  ServedFile& file_;
  std::string root_ = "/" + random_token() + "/";
  std::string page_ = page_html();
};

// The body goes through a provider, or the library would compress it, which takes far longer than
// sending it over loopback.
void send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  if (reply.body.empty()) return;
  const size_t size = reply.body.size();
  response.set_content_provider(
      size, reply.type,
      [body = std::move(reply.body)](size_t offset, size_t length, httplib::DataSink& sink) {
        return offset <= body.size() && length <= body.size() - offset &&
               sink.write(body.data() + offset, length);
      });
}

}  // namespace

void serve(ServedFile& file, uint16_t port,
           const std::function<void(const std::string&, int)>& ready) {
  const Site site(file);
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(1000);
  // The library's default, SO_REUSEPORT, would let two servers share a port with no error.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Referrer-Policy", "no-referrer"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"}});
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    send(site.respond(request), response);
    return httplib::Server::HandlerResponse::Handled;
  });

  const int bound = port == 0 ? server.bind_to_any_port(kLoopback)
                              : (server.bind_to_port(kLoopback, port) ? port : -1);
  if (bound < 0) reader::throw_errno(fmt::format("cannot listen on {}:{}", kLoopback, port));
  ready(fmt::format("http://{}:{}{}", kLoopback, bound, site.root()), bound);
  if (!server.listen_after_bind()) reader::throw_errno("cannot accept connections");
}

}  // namespace ftrace::view
