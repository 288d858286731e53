#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "os/fd.h"

namespace allot {

using Path = std::filesystem::path;

/// Opens with O_CLOEXEC; a new file is private to its owner. Throws a Failure.
Fd open_file(const Path& path, int flags);

/// A file that the user named, or standard input for "-". Rejects one that cannot be read with an InputError.
std::string read_input(const std::string& name);
/// Nothing if it cannot be opened.
std::optional<std::string> read_file(const Path& path);
/// Without the space around it; empty if it cannot be read. For the small files of /sys.
std::string read_value(const Path& path);
/// In natural order; empty if it cannot be read.
std::vector<Path> list_directory(const Path& path);
/// The paths that match a shell pattern, in natural order.
std::vector<Path> match_files(const Path& pattern);
/// Readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view bytes);
/// Also to another file system, and never over a file. Returns once it is on disk there. Throws a Failure.
void move_file(const Path& from, const Path& to);
void remove_file(const Path& path);

/// With its parents, if they are missing.
void make_private_directory(const Path& path);

/// An exclusive lock, which lasts as long as the descriptor.
Fd wait_for_lock(const Path& path);
/// Empty if another holds it.
Fd try_lock(const Path& path);

}  // namespace allot
