// Finds and runs other programs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ftrace::system {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more);

// Splits at white space as GCC splits a response file: quotes group, and a backslash escapes.
Words split_words(std::string_view text);
// The text that split_words takes back to `words`.
std::string join_words(const Words& words);

// Puts the words of each @FILE in its place. As for the compiler, one that cannot be read is an
// ordinary argument. Throws if they include each other without end.
Words expand_response_files(const Words& arguments);

// The folders of a list such as PATH.
Words split_search_path(std::string_view list);

// The variable's value, or "" if it is not set.
std::string environment(const char* name);

// The path with every symbolic link resolved, or an empty one if it leads nowhere.
std::filesystem::path real_path(const std::filesystem::path& path);

// The real path of this program.
std::filesystem::path own_path();

bool is_program(const std::filesystem::path& path);

// Every program that `name` could mean to a shell, best first.
Words find_programs(const std::string& name);

// Replaces this process. A first word with no slash is looked up on PATH. Throws if it cannot.
[[noreturn]] void become(const Words& command);

struct Finished {
  int status;  // as from waitpid
  std::string output;
};

// Runs a command to its end and collects its standard output. Its standard error is `errors`, or
// ours if that is -1.
Finished run(const Words& command, int errors = -1);

// Ends this process in the way that `status`, from waitpid, describes.
[[noreturn]] void exit_as(int status);

}  // namespace ftrace::system
