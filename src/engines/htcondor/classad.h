#pragma once

#include "export/export.h"

// Tests as ClassAd expressions.
namespace allot::htcondor {

/// What a submit file's strings can hold. Their only escape is \", and the schedd fills in $$(NAME).
constexpr auto string_pattern = R"((?:(?:\\*\$)?\\*[^\\"$\pC]|(?:\\*\$)?")*(?:\\*\$)?)";

/// Throws Unsayable.
std::string string_of(const std::string& text);

/// True of a GPU's own ad if the need could take it.
std::string device_condition(Export& out, const Need& need);
/// True of a slot that passes the group's tests on nodes and on runtimes.
std::string slot_condition(Export& out, const Group& group);
/// True of a slot that passes the test, or has a free GPU that does. Throws Unsayable.
std::string preference_condition(const Test& test);

/// The user's own expression, on one line and in brackets that it cannot break out of.
std::string bracketed(const std::string& expression);

}  // namespace allot::htcondor
