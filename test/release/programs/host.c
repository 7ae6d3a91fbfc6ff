// usage: host [LIBRARY FUNCTION]...
// Opens each library and calls its function, which returns 0, and then closes them, last first.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  enum { kMostLibraries = 4 };
  void* libraries[kMostLibraries];
  int count = 0;
  for (; 2 * count + 2 < argc && count < kMostLibraries; count++) {
    libraries[count] = dlopen(argv[2 * count + 1], RTLD_NOW);
    void* function = libraries[count] ? dlsym(libraries[count], argv[2 * count + 2]) : NULL;
    if (function == NULL) {
      fprintf(stderr, "%s\n", dlerror());
      return 2;
    }
    if (((int (*)(void))function)() != 0) return 1;
  }
  while (count > 0) dlclose(libraries[--count]);
  return 0;
}
