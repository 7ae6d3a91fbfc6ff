/* usage: system_calls getppid|write|access COUNT
 * Makes one cheap system call again and again: with no argument, with a descriptor or with a path.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const int null = open("/dev/null", O_WRONLY);
  if (argc != 3 || null < 0) return 2;
  const char kind = argv[1][0];
  for (long left = atol(argv[2]); left > 0; left--) {
    const long result = kind == 'g'   ? getppid()
                        : kind == 'w' ? write(null, "hello, world\n", 13)
                                      : access("/dev/null", W_OK);
    if (result < 0) return 1;
  }
  return 0;
}
