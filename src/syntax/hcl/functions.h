#pragma once

#include <map>
#include <span>

#include "syntax/tree.h"

// HCL's operators and functions. All of these reject what is of the wrong kind with an InputError.
namespace allot::hcl {

/// The bound on all that one file may compute, in bytes.
constexpr size_t largest_result = size_t{256} << 20;
[[noreturn]] void reject_too_large();

/// Maps are in the order of their keys.
using Entries = std::map<std::string, Tree>;
Tree from_entries(Entries entries);

long double as_number(const Tree& value);
Tree from_number(long double number);
const Tree& element_of(const Tree& collection, const Tree& key);

Tree call_function(const std::string& function, std::span<const Tree> arguments);

}  // namespace allot::hcl
