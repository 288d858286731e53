#pragma once

#include "cli/client/client.h"
#include "cli/input/command.h"

// How commands are told which jobs and tasks are meant.
namespace allot {

/// --name, --user, --state and --mine.
std::vector<Flag> selector_flags();
/// Those, and then the command's own.
std::vector<Flag> selector_flags_and(const std::vector<Flag>& others);
inline Operands selector_operands() { return {"ID...", 0, Operands::any}; }
/// For a command's --help.
constexpr auto selector_help =
    "An ID is 7, 7.3, 7.10-19, 7-12 or last. Ranges of jobs and flags pick among your own jobs, unless --user is "
    "given.";

/// An id, or "last" for the caller's newest job, with any tasks after a dot.
Reference resolve(Client& client, const std::string& text);

/// Hands over the jobs that the selectors match, whoever owns them, as JSON and oldest first.
void list_selected(Client& client, const Arguments& arguments, const std::function<void(std::span<const Tree>)>& take);
bool has_selectors(const Arguments& arguments);

/// The jobs and tasks that a command is to act on. An id counts as it stands, unless flags are given too. Ranges of
/// jobs and flags pick those in the `usual` states, unless --state says otherwise. Rejects a command line without a
/// selector.
std::vector<Reference> select(Client& client, const Arguments& arguments, const std::vector<State>& usual = {},
                              const std::function<bool(const JobView&)>& is_usual = {});

inline const std::vector<State> unfinished{State::queued, State::running};

}  // namespace allot
