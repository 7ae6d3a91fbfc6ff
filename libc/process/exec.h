// Finding a program along PATH.
#pragma once

namespace libc {

// Returns only on failure, with errno set. It allocates nothing, so a vfork child may call it. With
// `scripts`, a file that the kernel refuses with ENOEXEC is given to the shell.
int search_and_exec(const char* name, char* const* argv, char* const* envp, bool scripts);

}  // namespace libc
