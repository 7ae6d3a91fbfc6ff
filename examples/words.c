/* Indexes the words of its standard input, with the places of each. One of its allocations asks for
 * far more than it needs.   usage: words < TEXT */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1024, FIRST_PLACES = 512 };

struct word {
  char* text;
  long* places;
  size_t count;
  size_t room;
  struct word* next;
};

static struct word* table[BUCKETS];
static long different;

static void* checked(void* memory) {
  if (memory != NULL) return memory;
  perror("words");
  exit(1);
}

static struct word* find_or_add(const char* text) {
  unsigned hash = 0;
  for (const char* c = text; *c != '\0'; c++) hash = hash * 31 + (unsigned char)*c;
  struct word** link = &table[hash % BUCKETS];
  while (*link != NULL && strcmp((*link)->text, text) != 0) link = &(*link)->next;
  if (*link != NULL) return *link;
  const size_t bytes = strlen(text) + 1;
  char* copy = memcpy(checked(malloc(bytes)), text, bytes);
  long* places = checked(malloc(FIRST_PLACES * sizeof *places));
  *link = checked(malloc(sizeof **link));
  **link = (struct word){copy, places, 0, FIRST_PLACES, NULL};
  different++;
  return *link;
}

int main(void) {
  char text[64];
  long place = 0;
  for (; scanf("%63s", text) == 1; place++) {
    struct word* word = find_or_add(text);
    if (word->count == word->room) {
      word->room *= 2;
      word->places = checked(realloc(word->places, word->room * sizeof *word->places));
    }
    word->places[word->count++] = place;
  }
  printf("%ld words, %ld different\n", place, different);
  return 0;
}
