// Functions with parameters of C++'s own kinds. Each uses its parameters.
#include <string>
#include <string_view>

#define TRACED __attribute__((noinline))

volatile long sink;

namespace db {

enum class Level : signed char { kLow = -1, kHigh = 1 };

struct Base {
  int id = 7;
};

struct Pager : Base {
  TRACED explicit Pager(int size) : pages(size) {}
  TRACED std::string read(const std::string& key, std::string_view part, Level level) const {
    sink = static_cast<long>(level) + pages;
    return key + std::string(part);
  }

  int pages;
  std::string name = "main";
};

}  // namespace db

// Each of these fits a register, and yet only the last travels in one.
struct Copied {
  Copied(long v) : value(v) {}
  Copied(const Copied& other) : value(other.value) {}
  long value;
};
struct Pinned {
  Pinned(long v) : value(v) {}
  Pinned(const Pinned&) = delete;
  long value;
};
struct Holder {
  Copied held;
};
struct Moved {
  Moved(long v) : value(v) {}
  Moved(Moved&&) = default;
  long value;
};

struct Shared {
  virtual ~Shared() = default;
};
struct Middle : virtual Shared {
  TRACED explicit Middle(int width) { sink = width; }
};
struct Leaf : Middle {
  Leaf() : Middle(6) {}
};

// NOLINTBEGIN(performance-unnecessary-value-param): how they are passed is what is tested
TRACED Copied pass(Copied a, Pinned b, Holder c, Moved d) {
  sink = a.value + b.value + c.held.value + d.value;
  return sink;
}
TRACED void keep(std::string text, int& count, [[maybe_unused]] std::nullptr_t none) {
  sink = static_cast<long>(text.find('!')) + count;
}
// NOLINTEND(performance-unnecessary-value-param)
template <typename... Numbers>
TRACED void add(Numbers... numbers) {
  sink = (numbers + ...);
}

int main() {
  const db::Pager pager(3);
  pager.read("a key that is too long to lie inside", std::string_view("abc", 2), db::Level::kLow);
  pager.read("", {}, db::Level::kHigh);
  pass(1, 2, {3}, 4);
  int count = 9;
  keep(std::string("a\0b", 3), count, nullptr);
  add(1, 2.5);
  const Leaf leaf;
  return 0;
}
