/* Buffered streams: random sequences of operations, then the corners. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static long size_on_disk(const char* path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_size : -1;
}

static void read_randomly(FILE* file) {
  static char data[10000];
  size_t size = 0;
  const int kind = below(4);
  if (kind == 0) {
    size = 3 * fread(data, 3, below(below(4) ? 10 : 3000), file);
  } else if (kind == 1) {
    size = fgets(data, between(1, 100), file) ? strlen(data) : 0;
  } else {
    const int c = getc(file);
    SHOW(kind == 2 ? c : ungetc(c, file));
  }
  unsigned sum = 0;
  for (size_t i = 0; i < size; i++) sum = sum * 31 + data[i];
  printf("read %zu %x, end %d\n", size, sum, feof(file));
}

static void write_randomly(FILE* file) {
  static char data[10000];
  const size_t size = below(below(8) ? 30 : sizeof data);
  for (size_t i = 0; i < size; i++) data[i] = below(20) ? between('a', 'z') : '\n';
  SHOW(below(3) ? (long)fwrite(data, 1, size, file) : putc(between('A', 'Z'), file));
}

static void use_randomly(const char* mode) {
  static char buffer[6000];
  FILE* file = fopen("random", mode);
  if (below(2)) setvbuf(file, buffer, below(3), between(200, sizeof buffer));
  for (int turn = 0; turn < 20; turn++) {
    const int writes = below(2);
    for (int i = below(6); i > 0; i--) (writes ? write_randomly : read_randomly)(file);
    SHOW(ftell(file));
    TRY(fseek(file, 0, SEEK_END));
    TRY(fseek(file, below(ftell(file) + 1), SEEK_SET));
  }
  TRY(fclose(file));
  SHOW(size_on_disk("random"));
}

static void check_buffering(void) {
  for (int mode = 0; mode < 3; mode++) {
    FILE* file = fopen("buffered", "w");
    SHOW(setvbuf(file, NULL, mode, 0));
    fputs("line\npart", file);
    SHOW(size_on_disk("buffered"));
    TRY(fflush(NULL));
    SHOW(size_on_disk("buffered"));
    fclose(file);
  }
}

static void check_errors(void) {
  TRY_POINTER(fopen("missing/file", "r"));
  TRY_POINTER(fopen("buffered", "wx"));
  TRY_POINTER(fopen("buffered", "q"));
  TRY_POINTER(fdopen(99, "r"));
  for (int flags = 0; flags <= O_APPEND; flags += O_APPEND) {
    FILE* appending = fdopen(open("buffered", O_WRONLY | flags), "a");
    SHOW(ftell(appending));
    fputc('x', appending);
    SHOW(ftell(appending));
    fclose(appending);
  }
  FILE* file = fopen("buffered", "r");
  TRY(fputc('x', file));
  SHOW(ferror(file));
  rewind(file);
  SHOW(ferror(file));
  TRY(fseek(file, -1, SEEK_SET));
  fclose(file);
  file = fopen("/dev/full", "w");
  TRY(fprintf(file, "lost"));
  TRY(fflush(file));
  TRY(fputc('x', file));
  TRY(fclose(file));
  file = fopen(".", "r");
  TRY(fgetc(file));
  SHOW(feof(file) * 10 + ferror(file));
  fclose(file);
  errno = EPERM;
  perror("subject");
}

static void check_lines_and_positions(void) {
  FILE* file = tmpfile();
  fprintf(file, "short\n%9000d\nlast", 1);
  rewind(file);
  char* line = NULL;
  size_t capacity = 0;
  fpos_t position;
  for (int i = 0; i < 4; i++) SHOW(getline(&line, &capacity, file));
  SHOW(ungetc('!', file));
  SHOW(feof(file));
  SHOW(getc_unlocked(file));
  rewind(file);
  SHOW(getdelim(&line, &capacity, 'o', file));
  TRY(fgetpos(file, &position));
  TRY(fflush(file));
  SHOW(lseek(fileno(file), 0, SEEK_CUR));
  SHOW(ungetc('1', file) + ungetc('2', file));
  SHOW(ftell(file));
  TRY(fsetpos(file, &position));
  SHOW(fgetc(file));
  free(line);
  fclose(file);

  file = fopen("buffered", "a");
  SHOW(ftell(file));
  const int fd = fileno(file);
  SHOW(freopen(NULL, "r", file) == file && fileno(file) == fd);
  SHOW(fgetc(file));
  fclose(file);
}

static void check_memory_streams(void) {
  char array[8] = "xxxxxxx";
  FILE* file = fmemopen(array, sizeof array, "w+");
  fputs("abc", file);
  fflush(file);
  TEXT(array);
  TRY(fseek(file, -2, SEEK_END));
  SHOW(fgetc(file));
  TRY(fseek(file, 9, SEEK_SET));
  TRY(fileno(file));
  fclose(file);
  file = fmemopen(array, sizeof array, "a");
  fputs("defghijk", file);
  SHOW(fclose(file));
  printf("%.8s\n", array);

  char* data = NULL;
  size_t size = 99;
  file = open_memstream(&data, &size);
  fflush(file);
  printf("%zu [%s]\n", size, data);
  fprintf(file, "%20000s", "end");
  fflush(file);
  printf("%zu [%s]\n", size, data + size - 4);
  fseek(file, 1, SEEK_SET);
  fputs("ab", file);
  fclose(file);
  printf("%zu [%s]\n", size, data);
  free(data);
}

static void check_long_push_back(void) {
  FILE* file = tmpfile();
  for (int i = 0; i < 20000; i++) fputc('a' + i % 26, file);
  static const int counts[] = {100, 4100, 15000};
  for (size_t k = 0; k < COUNT(counts); k++) {
    fseek(file, 16380, SEEK_SET);
    for (int i = 0; i < 10; i++) fgetc(file);
    unsigned sum = 0;
    for (int i = 0; i < counts[k]; i++) sum += ungetc('0' + i % 10, file);
    SHOW(ftell(file));
    for (int c; (c = fgetc(file)) != EOF;) sum = sum * 31 + c;
    SHOW(sum);
  }
  fclose(file);
  TRY(fprintf(stdin, "%s", ""));
  clearerr(stdin);
}

int main(void) {
  for (int i = 0; i < 150; i++) use_randomly(i % 3 == 0 ? "w+" : i % 3 == 1 ? "r+b" : "a+");
  check_buffering();
  check_errors();
  check_lines_and_positions();
  check_memory_streams();
  check_long_push_back();
  SHOW(getchar());
  printf("no newline, and no flush but exit's");
}
