// A recording: its file, this process's place in it, and the names of its functions.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/base/memory.h"
#include "ftrace/outputs/output.h"
#include "ftrace/outputs/record/record_writer.h"
#include "ftrace/outputs/record/recording_file.h"

namespace ftrace {

class RecordOutput : public Output<RecordWriter> {
 public:
  explicit RecordOutput(Trace& trace) : Output(trace), file_(trace.clock) {}

  bool is_wanted() const { return !trace_.options.record_path.empty(); }
  const OutputFile* file() const { return &file_.file(); }

  bool open(Text& error);
  bool begin(Text& error) { return begin(trace_.existing_in(file_.file()), error); }
  bool begin_in_child(Text& error);
  void add_module(const Module& module);
  bool start(RecordWriter& writer, ThreadCalls& thread);
  void before_exec();
  void end(const Ending& ending);
  void end_vfork_child(const Ending& ending);
  void close();
  void free_memory();

  uint64_t add_untraced_process(std::string_view command) {
    return file_.add_untraced_process(command);
  }
  void retract_process(uint64_t offset) { file_.retract(offset); }
  // Writes the figures of --ftrace-budget, if there is a recording. It needs the Controller.
  void record_budget();
  // For --ftrace-meanwhile: no thread's events from `ticks` until now will be overwritten.
  void keep_blocks_since(uint64_t ticks);
  // Safe in any context. The program's handler of this thread's crash signal is about to run.
  void note_crash(const ThreadCalls& thread);
  // The thread that is in such a handler, or null; and how many signals there have been.
  const ThreadCalls* crashing_thread() const;
  uint32_t crash_signals() const { return crash_signals_; }
  // Safe in any context. Null if there is no memory.
  FiberWatch* make_fiber_watch();
  BlockPool& block_pool() { return block_pool_; }
  // Copies the recording as it stands, while the threads go on. Returns 0 or the error.
  long take_snapshot(const char* path);
  // From a SIGBUS handler. If the address is ours, someone has truncated the file, and the
  // recording is abandoned.
  bool rescue(uintptr_t address) { return file_.rescue(address); }

 private:
  struct KnownModule {
    const Module* module;
    std::atomic<bool> is_recorded;
    KnownModule* next;
  };

  bool begin(Existing existing, Text& error);
  RecordedProcess add_child() { return file_.add_process(process_.serial, last_id_, trace_.flags); }
  void watch_slow_calls(const Module& module);
  bool record_names();
  void end_fiber_watches(bool is_final);

  RecordedProcess process_ = {};
  uint64_t budget_offset_ = 0;
  size_t budget_bytes_ = 0;
  std::atomic<uint32_t> last_id_ = 0;  // The highest function id that has been added.
  std::atomic<KnownModule*> modules_ = nullptr;
  std::atomic<const ThreadCalls*> signalled_thread_ = nullptr;
  std::atomic<uint32_t> crash_signals_ = 0;
  std::atomic<FiberWatch*> fiber_watches_ = nullptr;
  std::atomic<bool> is_closed_ = false;
  bool has_dropped_names_ = false;
  Arena arena_ = {};
  RecordingFile file_;
  BlockPool block_pool_{file_};
};

}  // namespace ftrace
