// Loads ./plugin.so in an unusual way, and runs it.   usage: loader HOW ENDING
#include <dlfcn.h>
#include <fcntl.h>
#include <ftrace.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define IS(name) (strcmp(how, name) == 0)

static void* load_from_memory(void) {
  const int file = open("plugin.so", O_RDONLY);
  const int memory = memfd_create("plugin.so", 0);
  sendfile(memory, file, NULL, 1 << 24);
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
  void* plugin = dlopen(path, RTLD_NOW);
  close(file);
  close(memory);
  return plugin;
}

// As is done to put code on huge pages.
static int move_code(struct dl_phdr_info* module, size_t size, void* unused) {
  (void)size, (void)unused;
  for (int i = 0; strstr(module->dlpi_name, "plugin") && i < module->dlpi_phnum; i++) {
    const ElfW(Phdr)* segment = &module->dlpi_phdr[i];
    if ((segment->p_flags & PF_X) == 0) continue;
    const size_t bytes = segment->p_vaddr + segment->p_memsz;
    char* copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, (char*)module->dlpi_addr, bytes);
    mprotect(copy, bytes, PROT_READ | PROT_EXEC);
    mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, (char*)module->dlpi_addr);
  }
  return 0;
}

static FTRACE_NEVER int run(void* plugin, const char* ending) {
  return plugin != NULL ? ((int (*)(const char*))dlsym(plugin, "run_plugin"))(ending) : 2;
}

static int count_mappings(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  int lines = 0;
  for (int c; (c = getc(maps)) != EOF;) lines += c == '\n';
  fclose(maps);
  return lines;
}

// The program maps memory between the loads, so that each is at a new address.
static int reload(int from_memory) {
  const int before = count_mappings();
  for (int i = 0; i < 300; i++) {
    void* plugin = from_memory ? load_from_memory() : dlopen("./plugin.so", RTLD_NOW);
    if (run(plugin, "") != 0 || dlclose(plugin) != 0) return 1;
    if (mmap(NULL, 20480, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) return 1;
  }
  printf("%d\n", count_mappings() - before);
  return 0;
}

// The library's names cannot be written until it has gone.
static int unload_while_full(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max});
  void* plugin = dlopen("./plugin.so", RTLD_NOW);
  const int failed = run(plugin, "") || dlclose(plugin);
  setrlimit(RLIMIT_FSIZE, &limit);
  return failed;
}

int main(int argc, char** argv) {
  const char* how = argv[1];
  const char* ending = argv[argc - 1];
  if (IS("deep")) return run(dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND), ending);
  if (IS("deep_lazy")) return run(dlopen("./plugin.so", RTLD_LAZY | RTLD_DEEPBIND), ending);
  if (IS("namespace")) return run(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW), ending);
  if (IS("reload") || IS("reload_memory")) return reload(IS("reload_memory"));
  if (IS("full")) return unload_while_full();

  char* absolute = realpath("plugin.so", NULL);
  void* plugin = IS("memory") ? load_from_memory()
                              : dlopen(IS("replaced") ? absolute : "./plugin.so", RTLD_NOW);
  free(absolute);
  if (IS("replaced")) rename("upgrade.so", "plugin.so");
  if (IS("deleted")) unlink("plugin.so");
  if (IS("moved")) dl_iterate_phdr(move_code, NULL);
  if (chdir("/") != 0 || ftrace_start() != 0) return 2;
  return run(plugin, ending);
}
