#pragma once

enum Mode { READ_ONLY, READ_WRITE, APPEND = -1 };

// Only store.c defines it.
struct Store;
struct Store* make_store(void);

__attribute__((noinline)) static int twice(int number) { return 2 * number; }
