/* Hash tables, trees, arrays and queues. */
#ifndef _SEARCH_H
#define _SEARCH_H

#include <bits/size_t.h>
#include <features.h>

__BEGIN_DECLS

typedef enum { FIND, ENTER } ACTION;
typedef enum { preorder, postorder, endorder, leaf } VISIT;
typedef int (*__compar_fn_t)(const void*, const void*);

typedef struct entry {
  char* key;
  void* data;
} ENTRY;

int hcreate(size_t);
void hdestroy(void);
ENTRY* hsearch(ENTRY, ACTION);

void* tsearch(const void*, void**, __compar_fn_t);
void* tfind(const void*, void* const*, __compar_fn_t);
void* tdelete(const void* __restrict, void** __restrict, __compar_fn_t);
void twalk(const void*, void (*)(const void*, VISIT, int));

void* lsearch(const void*, void*, size_t*, size_t, __compar_fn_t);
void* lfind(const void*, const void*, size_t*, size_t, __compar_fn_t);

void insque(void*, void*);
void remque(void*);

#ifdef __MINI_GNU
struct hsearch_data {
  void* __private[2];
};

struct qelem {
  struct qelem* q_forw;
  struct qelem* q_back;
  char q_data[1];
};

int hcreate_r(size_t, struct hsearch_data*);
void hdestroy_r(struct hsearch_data*);
int hsearch_r(ENTRY, ACTION, ENTRY**, struct hsearch_data*);
void tdestroy(void*, void (*)(void*));
#endif

__END_DECLS

#endif
