// Clean-up functions that exit, fork and a finishing thread call in optional parts of the libc. The
// references are weak, so each is null unless the program links that part for another reason.
#pragma once

namespace libc {

[[gnu::weak]] void run_thread_local_destructors();
[[gnu::weak]] void run_key_destructors();
[[gnu::weak]] void release_thread_cache();
[[gnu::weak]] void run_exit_handlers();
[[gnu::weak]] void flush_streams_at_exit();
[[gnu::weak]] void unlock_streams_after_fork();

}  // namespace libc
