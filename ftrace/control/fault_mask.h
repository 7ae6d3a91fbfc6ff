// The kernel kills a thread that faults with that signal blocked, and runs no handler. So under
// --ftrace-last the faults stay open, and the mask only records which ones the program has blocked.
// Such a fault then ends the process just the same, but after the calls have been printed.
//
// The record is in the mask itself, as a pattern among eight real-time signals. So it follows the
// mask through handlers, siglongjmp, contexts and new threads, none of which we see.
#pragma once

#include <ucontext.h>

#include <csignal>

#include "ftrace/base/system.h"

namespace ftrace::fault_mask {

void set_wanted(bool is_wanted);
// Whether any thread's mask may hold the pattern, even if no trace wants that any more.
bool is_in_use();
// A signal that the program handles cannot be a part of the pattern.
void note_handler(int signal);

// Gives the calling thread the mask that the program has set, for a call that reads or changes it.
void reveal();
// Opens the faults again. The program's call could have changed only the signals in `named`.
void conceal(sys::SignalSet named = ~sys::SignalSet{0});

// Whether the program had this signal blocked, and it has come only because we had not.
bool is_held_back(int signal, const ucontext_t& interrupted);
// Makes such a signal wait, in this thread or another, as it would have.
void send_again(int signal, siginfo_t* info, ucontext_t& interrupted);

// A handler of the program's is about to run, with more signals blocked.
void handler_begins(ucontext_t& interrupted);

}  // namespace ftrace::fault_mask
