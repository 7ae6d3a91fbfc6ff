// Doubly linked lists of any type that has `previous` and `next` pointers.
#pragma once

#include "libc/x86_64/syscall.h"

namespace libc {

template <class Node>
LIBC_INLINE void push_front(Node*& list, Node& node) {
  node.previous = nullptr;
  node.next = list;
  if (list) list->previous = &node;
  list = &node;
}

template <class Node>
LIBC_INLINE void take_out(Node*& list, Node& node) {
  (node.previous ? node.previous->next : list) = node.next;
  if (node.next) node.next->previous = node.previous;
}

}  // namespace libc
