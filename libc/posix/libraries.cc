// <dlfcn.h>. A static program has no loader, so each function fails and says why.

#include <dlfcn.h>
#include <stdio.h>

namespace {

__thread char message[256];
__thread bool is_unread;

decltype(nullptr) refuse(const char* subject) {
  snprintf(message, sizeof message,
           "%.150s: a program on the mini libc is static, and cannot load shared libraries",
           subject);
  is_unread = true;
  return nullptr;
}

}  // namespace

void* dlopen(const char* path, int /*flags*/) { return refuse(path ? path : "dlopen"); }
void* dlsym(void* /*library*/, const char* name) { return refuse(name); }
int dladdr(const void* /*address*/, Dl_info* /*info*/) { return 0; }

int dlclose(void* /*library*/) {
  refuse("dlclose");
  return -1;
}

char* dlerror() {
  char* unread = is_unread ? message : nullptr;
  is_unread = false;
  return unread;
}
