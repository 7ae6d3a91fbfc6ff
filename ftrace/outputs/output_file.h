// A descriptor of the runtime's own. It sits at a high number, out of the program's way. The
// program may still take the number, by dup2 or a raw system call, so it is checked before each
// use, and opened again if it can be. Use it only inside a CriticalSection, but for the quick
// write.
#pragma once

#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/base/lock.h"
#include "ftrace/base/text.h"

namespace ftrace {

class OutputFile {
 public:
  // The right to write lines, which one thread has at a time. Getting it and using it can both take
  // as long as the file's reader likes, but they hold up only the threads that write to this file.
  class Writing {
   public:
    explicit Writing(OutputFile& file);
    Writing(const Writing&) = delete;
    Writing& operator=(const Writing&) = delete;
    ~Writing();

    // Writes whole lines, never a part of one, and removes them from `lines`. Returns 0 or the
    // error. A quick write has already sent the `begun` bytes of the first line.
    long write_lines(std::string_view& lines, size_t begun = 0) const {
      return file_.write_lines(lines, begun);
    }

   private:
    OutputFile& file_;
  };

  // The quick write is for the thread `tid` in the middle of an event. It blocks no signal, and
  // declines anything unusual. It moves `written` towards `end`, and says whether that got there.
  // If begin_quick_write() has returned true, then either end_quick_write() or a Writing follows.
  bool begin_quick_write(uint32_t tid) {
    return allows_quick_write_ && !was_full_ && lock_.borrow(tid);
  }
  bool write_quickly(char*& written, const char* end);
  void end_quick_write(uint32_t tid) { lock_.give_back(tid); }

  // Each returns 0 or the error. No other thread may be using the file yet. `path` is absolute.
  long open(std::string_view path, int flags);
  // Goes on writing where `fd` does now, even if the program redirects that.
  long duplicate(int fd);
  // Holds nothing open, and writes to `fd` for as long as it is the same file.
  long borrow(int fd);
  void close();
  // Removes the file, if open() has made it and no other process has taken it up.
  void discard_if_new() const;
  // For a file that will hold the program's data. If open() makes it, only its owner may read it.
  void create_privately() { mode_ = kPrivateMode; }
  // The same for one that exists.
  void make_private() const;

  bool is_open() const { return state_ != State::kClosed; }
  bool is_regular() const { return kind_ == Kind::kRegular; }
  bool is_terminal() const { return kind_ == Kind::kTerminal; }
  bool is_stream() const { return kind_ == Kind::kStream || is_terminal(); }
  bool is_same_file(int fd) const;
  bool is_same_file(const struct stat& status) const {
    return status.st_dev == device_ && status.st_ino == inode_;
  }
  bool is_same_file(const OutputFile& other) const {
    return is_open() && other.is_open() && device_ == other.device_ && inode_ == other.inode_;
  }
  uint64_t inode() const { return inode_; }
  // It is empty unless the file came from open().
  const char* path() const { return source_fd_ < 0 ? path_ : ""; }

  // Some thread is waiting for the reader to make room.
  bool is_waiting() const { return is_waiting_; }
  bool has_lost_its_reader() const;

  // This is negative if the file is out of reach.
  int descriptor();

  // Tries to lock the file exclusively. True if no other traced process has it open. Either way,
  // share() must follow.
  bool claim();
  // Takes a shared lock, which tells later processes that the file is in use. It waits for a
  // process that has claimed the file.
  void share();

  // The program is changing this resource limit. Past a limit on a file's size, a write raises
  // SIGXFSZ.
  static void limit_changes(int resource) { may_have_size_limit_ |= resource == RLIMIT_FSIZE; }

  // The process is dying, and a reader that has stopped reading must not hold it up.
  static void stop_waiting_for_readers();

  // If it is set, open() asks it for a descriptor to copy when it cannot open the file itself.
  static inline int (*stand_in)(int flags) = nullptr;

 private:
  static constexpr int kPrivateMode = S_IRUSR | S_IWUSR;

  enum class State : uint8_t { kClosed, kOwned, kBorrowed };
  enum class Kind : uint8_t { kRegular, kDevice, kStream, kTerminal };

  long take(long fd, State state);
  int check_descriptor();
  bool is_still_ours() const;
  bool may_raise_signal() const;
  bool is_being_written() const;
  std::string_view first_piece(std::string_view lines) const;
  long write_lines(std::string_view& lines, size_t done);
  long write_some(std::string_view bytes);
  bool await_room(int& grace_ms);
  bool take_back(size_t bytes);

  static inline constinit bool may_have_size_limit_ = false;

  Lock lock_;
  State state_ = State::kClosed;
  Kind kind_ = Kind::kDevice;
  int mode_ = DEFFILEMODE;
  bool is_new_ = false;
  bool lacks_nowait_ = false;
  bool allows_quick_write_ = false;
  bool was_full_ = false;  // The latest lines had to wait for a pipe's reader.
  bool is_marked_ = false;
  bool has_given_up_ = false;
  bool ends_mid_line_ = false;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<int> fd_ = -1;
  int source_fd_ = -1;  // What it was duplicated or borrowed from.
  int flags_ = 0;
  uint64_t device_ = 0;
  uint64_t inode_ = 0;
  char path_[kPathBytes];
};

}  // namespace ftrace
