// The name of each system call, and how to show its arguments.
#pragma once

#include "ftrace/format/name_table.h"

namespace ftrace::syscalls {

// Each text is the call's name, a parenthesis, and a letter for each argument:
//   d  int            l  long          u  unsigned long   x  hexadecimal   o  octal
//   p  pointer        s  string        v  argv            T  timespec      Z  signal set
//   e  descriptor     a  socket address                   h  signal action
//   b  bytes, as many as the next argument says           i  iovecs, likewise
//   m  mode, if the open flags before it need one
// for what the kernel fills in:
//   B  bytes, as many as the result says                  q  pollfds, counted as iovecs are
//   F  two descriptors                 N  struct stat     U  timespec      w  wait status
// and for an int with named values:
//   D  directory      O  open flags    P  protection      M  map flags     V  advice
//   S  signal         H  mask change   W  whence          C  clock         c  fcntl command
//   I  ioctl request  X  futex command f  socket family   t  socket type   R  resource
//   A  AT_ flags      K  access mode   G  wait options    Q  poll events   E  descriptor flags

// The calls that the mini libc makes.
NameTable common_signatures();
// All the others. A program on the mini libc does not carry them.
NameTable further_signatures();

}  // namespace ftrace::syscalls
