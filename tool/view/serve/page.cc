#include "tool/view/serve/page.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <zlib.h>

#include <new>
#include <span>
#include <vector>

// view.mk makes these from the files in page/.
extern "C" const char kViewPage[];
extern "C" const char kViewStyle[];
extern "C" const char kViewScript[];

namespace ftrace::view {
namespace {

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string base64(std::span<const unsigned char> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), bytes.data(),
                  static_cast<int>(bytes.size()));
  return text;
}

}  // namespace

// The page's policy lets only the script with this hash run, and lets it reach only its own server.
std::string page_html(std::string_view data) {
  const std::string_view script = kViewScript;
  unsigned char hash[SHA256_DIGEST_LENGTH];
  SHA256(bytes_of(script), script.size(), hash);
  return fmt::format(fmt::runtime(kViewPage), fmt::arg("script_hash", base64(hash)),
                     fmt::arg("reach", data.empty() ? "'self'" : "'none'"),
                     fmt::arg("style", std::string_view(kViewStyle)), fmt::arg("data", data),
                     fmt::arg("script", script));
}

std::string data_element(std::string_view id, std::string_view bytes) {
  // Higher levels take several times as long, and save little on lists of times.
  constexpr int kLevel = 4;
  uLongf size = compressBound(bytes.size());
  std::vector<unsigned char> packed(size);
  if (compress2(packed.data(), &size, bytes_of(bytes), bytes.size(), kLevel) != Z_OK) {
    throw std::bad_alloc();
  }
  return fmt::format("<script type=\"application/octet-stream\" id=\"data-{}\">{}</script>\n", id,
                     base64({packed.data(), size}));
}

}  // namespace ftrace::view
