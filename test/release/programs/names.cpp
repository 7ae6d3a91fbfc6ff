// Functions whose C++ names the log shortens, and an exception that passes through one of them.
#include "../../support/seen.h"

namespace json {

struct Reader {
  Reader();
  ~Reader();
  int operator()(int depth) const;
};

SEEN Reader::Reader() { NO_TAIL_CALL(); }
SEEN Reader::~Reader() { NO_TAIL_CALL(); }

template <typename T>
SEEN T fail(T value) {
  throw value;
}

SEEN int Reader::operator()(int depth) const { return fail(depth) + 1; }

}  // namespace json

namespace {

SEEN_STATIC int recover(int code) { return code - 1; }

}  // namespace

int main() {
  try {
    return json::Reader()(1);
  } catch (int code) {
    return recover(code);
  }
}
