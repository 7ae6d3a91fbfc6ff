#include "shop.h"

struct Store {
  enum Mode mode;
  long pages;
};

struct Store* make_store(void) {
  static struct Store store = {READ_WRITE, 12};
  return &store + twice(0);
}
