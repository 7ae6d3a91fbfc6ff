// What the text of a symbol says about its function. All results are printable.
#pragma once

#include <string>
#include <string_view>

namespace ftrace::reader {

// The symbol less the suffixes that mark a clone, such as ".constprop.0". Suffixes that tell one
// function from another, such as "._omp_fn.1" or ".lto_priv.2", stay.
std::string without_clone_suffixes(std::string_view symbol);

// Whether the symbol names one function in the whole program, however many files have a copy. That
// is so for a C++ symbol unless some part of it is static or in an anonymous namespace.
bool is_external_cxx(std::string_view symbol);

// The name with its template arguments and parameters, and no return type. A C symbol has neither.
std::string signature_of(std::string_view symbol);

// "deleting", "complete" or "base" for a constructor or a destructor, and otherwise empty.
std::string_view variant_of(std::string_view symbol);

// A short name from a trace, with what the runtime left mangled made readable: Rust's names, and
// some from C++20 modules.
std::string readable_name(std::string_view recorded);

// A signature as the call log would print it: with no parameters, and templates as "<...>".
std::string shortened(std::string_view signature);

// Replaces the template arguments that are nested more than `depth` deep with "<...>".
std::string elide_templates(std::string_view text, int depth);

// Keeps only the first of each list of template arguments.
std::string first_template_arguments(std::string_view text);

// Where the function's own parameters begin; the signature's size if it has none.
size_t parameters_start(std::string_view signature);

// Whether this short name is one of the standard library's functions that only call what
// std::function or std::thread was given.
bool is_invoker(std::string_view name);
// The type of the lambda that such a function calls; empty if it calls something else.
std::string_view invoked_lambda(std::string_view signature);

}  // namespace ftrace::reader
