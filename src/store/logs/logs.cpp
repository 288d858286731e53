#include "store/logs/logs.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "model/error.h"
#include "net/link.h"
#include "os/log.h"

namespace allot {
namespace {

/// A piece is stored as its channel's number, which is never 0, and then as a frame.
const auto overhead = static_cast<std::int64_t>(1 + framed("").size());
constexpr auto shortage_key = "logs in shortage";
constexpr auto lost_output = "it was lost before it reached the server's disk, or was removed from there";
constexpr auto removed_output = "it was removed from the server's disk";

std::string mark_for(std::string_view reason) {
  return fmt::format("\n[allot: output is left out here, since {}]\n", reason);
}

LogRefusal refusal_for(int error) {
  if (error == ENOSPC) return {.reason = "the server's disk is full"};
  return {.reason = fmt::format("the server cannot write the log: {}", std::strerror(error))};
}

/// To store a job's size with every piece would make each wait for a commit. So a restart forgets up to this much.
Bytes lag_for(Bytes size, std::optional<Bytes> cap) { return cap.value_or(std::max(size, 64 * mebibyte)) / 64; }

/// At most `count` bytes of the file; none if there is no such file.
std::string read_log_file(const Fd& file, std::int64_t position, std::int64_t count) {
  if (!file && errno == ENOENT) return "";
  if (!file) fail_to("open a log");
  std::string content(std::clamp<std::int64_t>(lseek(file.get(), 0, SEEK_END) - position, 0, count), '\0');
  content.resize(checked(static_cast<int>(pread(file.get(), content.data(), content.size(), position)), "read a log"));
  return content;
}

/// Appends the whole pieces in `records` to `output`, and returns how many bytes they took.
std::int64_t unpack_pieces(std::string_view records, std::optional<Channel> only, std::string& output) {
  std::int64_t used = 0;
  for (std::string_view rest = records; !rest.empty(); used = std::ssize(records) - std::ssize(rest)) {
    const auto channel = static_cast<Channel>(rest.front());
    rest.remove_prefix(1);
    if (channel == Channel{}) continue;  // A hole without a gap, as the last release left where a piece did not fit.
    const auto bytes = take_frame(rest);
    if (!bytes) break;
    if (!only || channel == only) output += *bytes;
  }
  return used;
}

/// Where the first whole piece begins in a stretch from the middle of a file. Output may hold what looks like the head
/// of a piece, so this is the place from which most pieces follow one another up to the end.
std::optional<size_t> first_piece_in(std::string_view records) {
  std::vector<int> pieces_from(records.size() + 1);
  std::optional<size_t> best;
  for (size_t at = records.size(); at-- > 0;) {
    if (const auto channel = static_cast<Channel>(records[at]); channel != Channel::out && channel != Channel::err)
      continue;
    std::string_view rest = records.substr(at + 1);
    const bool is_whole = take_frame(rest).has_value();
    // The last piece may be cut off, so a head that runs over the end counts, though only as the end of a longer run.
    if (!is_whole) pieces_from[at] = 1;
    if (!is_whole || (!rest.empty() && pieces_from[records.size() - rest.size()] == 0)) continue;
    pieces_from[at] = 2 + pieces_from[records.size() - rest.size()];
    if (!best || pieces_from[at] >= pieces_from[*best]) best = at;
  }
  return best;
}

}  // namespace

Logs::Logs(LogFiles& files, Store& store)
    : files_(files),
      gaps_(store.log_gaps),
      sizes_(store.log_sizes),
      settings_(store.settings),
      in_shortage_(from_tree<ByUser>(settings_.get(shortage_key).value_or(Tree::map()))) {}

std::int64_t Logs::length_for(std::int64_t pieces, std::int64_t bytes) { return bytes + pieces * overhead; }

Logs::Writer& Logs::writer_of(JobId job) {
  const auto [entry, is_new] = writers_.try_emplace(job);
  Writer& writer = entry->second;
  if (!is_new) return writer;
  writer.usage.size = writer.stored_size = sizes_.of(job);
  writer.has_gaps = gaps_.last(job).has_value();
  // A restart of the server must not give a job that was cut another share.
  writer.usage.has_had_share = writer.has_gaps;
  return writer;
}

std::optional<LogRefusal> Logs::write(JobId job, AttemptId attempt, const Piece& piece, std::optional<Bytes> cap,
                                      const std::string& user) {
  Writer& writer = writer_of(job);
  writer.cap = cap;
  writer.user = user;
  writer.held.erase(attempt);
  std::optional<LogGap> gap = writer.has_gaps ? gaps_.last(job, attempt) : std::nullopt;
  // It has come before. A gap never closes where it began, since readers may have seen its mark.
  if (gap && length_for(piece.index, piece.offset) < gap->beyond.value_or(gap->first + 1)) return std::nullopt;
  if (gap && gap->beyond) gap.reset();

  std::optional<LogRefusal> refusal = put(job, attempt, piece, gap);
  if (!refusal || gap) return std::nullopt;
  writer.held[attempt] = refusal->reason;
  if (std::exchange(writer.logged, refusal->reason) != refusal->reason)
    log("the output of job {} is not being written, since {}", to_string(job), refusal->reason);
  return refusal;
}

std::optional<LogRefusal> Logs::put(JobId job, AttemptId attempt, const Piece& piece,
                                    const std::optional<LogGap>& open) {
  Writer& writer = writers_.at(job);
  Fd file = files_.open(job, attempt, O_WRONLY);
  if (!file && errno != ENOENT) return refusal_for(errno);
  const std::int64_t length = file ? lseek(file.get(), 0, SEEK_END) : 0;
  const std::int64_t position = length_for(piece.index, piece.offset);
  const std::int64_t end = position + overhead + std::ssize(piece.bytes);
  const Bytes growth = std::max<Bytes>(end - std::max(length, position), 0);
  if (auto refusal = growth > 0 ? admit(writer) : std::nullopt) return refusal;

  if (!file) file = files_.open(job, attempt, O_WRONLY | O_CREAT);
  if (!file) return refusal_for(errno);
  if (!files_.write(file, position, static_cast<char>(piece.channel) + framed(piece.bytes))) {
    const int error = errno;
    // The rest of a torn record would read as zeros, once a later one is written.
    std::ignore = ftruncate(file.get(), std::min(length, position));
    return refusal_for(error);
  }
  const Bytes taken = length == 0 ? std::max(growth, space_.value_or(Space{}).smallest_file()) : growth;
  writer.usage.size += growth;
  store_size(job, writer, lag_for(writer.usage.size, writer.cap));
  writer.usage.in_shortage += taken;
  if (space_ && is_nearly_full(*space_)) in_shortage_[writer.user] += taken;
  until_measuring_ -= taken;
  writer.lengths[attempt] = end;

  if (open) add_gap(job, attempt, {open->first, position, open->reason});
  if (const std::int64_t expected = open ? open->first : position; length < expected)
    add_gap(job, attempt, {length, expected, lost_output});
  return std::nullopt;
}

/// The last measurement is good enough to admit output, but not to refuse it.
std::optional<LogRefusal> Logs::admit(Writer& writer) {
  const auto decide = [&] {
    const auto of_user = in_shortage_.find(writer.user);
    return admit_output(writer.usage, of_user == in_shortage_.end() ? 0 : of_user->second, space_, writer.cap);
  };
  const bool had_share = writer.usage.has_had_share;
  if (until_measuring_ > 0 && !decide()) return std::nullopt;
  space_ = files_.space();
  until_measuring_ = measuring_interval(space_);
  const bool is_over = !in_shortage_.empty() && (!space_ || !is_nearly_full(*space_));
  if (is_over) in_shortage_.clear();
  std::optional<LogRefusal> refusal = decide();
  // Or each restart of the server would give a flood another share.
  if (is_over || (writer.usage.has_had_share && !had_share)) settings_.set(shortage_key, to_tree(in_shortage_));
  return refusal;
}

void Logs::leave_out(JobId job, AttemptId attempt, const Piece& piece, const std::string& reason) {
  writer_of(job).held.erase(attempt);
  const std::int64_t position = length_for(piece.index, piece.offset);
  const std::int64_t settled = gaps_.last(job, attempt).value_or(LogGap{}).beyond.value_or(0);
  add_gap(job, attempt, {std::clamp(files_.length_of(job, attempt), settled, position), std::nullopt, reason});
}

void Logs::close(JobId job, AttemptId attempt, std::int64_t pieces, std::int64_t bytes) {
  const std::int64_t expected = length_for(pieces, bytes);
  if (const auto writer = writers_.find(job); writer != writers_.end()) {
    writer->second.held.erase(attempt);
    const auto written = writer->second.lengths.extract(attempt);
    if (written && written.mapped() == expected) return;
  }
  if (expected == 0) return;
  const std::optional<LogGap> gap = gaps_.last(job, attempt);
  if (gap && !gap->beyond) return;
  const std::int64_t length = std::max(files_.length_of(job, attempt), gap.value_or(LogGap{}).beyond.value_or(0));
  if (length < expected) add_gap(job, attempt, {length, std::nullopt, lost_output});
}

void Logs::add_gap(JobId job, AttemptId attempt, const LogGap& gap) {
  Writer& writer = writer_of(job);
  writer.has_gaps = true;
  gaps_.put(job, attempt, gap);
  store_size(job, writer);
}

void Logs::store_size(JobId job, Writer& writer, Bytes allowed_lag) {
  if (writer.usage.size - writer.stored_size <= allowed_lag) return;
  writer.stored_size = writer.usage.size;
  sizes_.put(job, writer.stored_size);
}

void Logs::forget(JobId job) {
  if (const auto writer = writers_.extract(job)) store_size(job, writer.mapped());
}

/// A reader that has had a gap's mark waits just inside the gap, until that closes.
Logs::Excerpt Logs::read(JobId job, AttemptId attempt, std::int64_t position, std::optional<Channel> only,
                         std::int64_t length, std::int64_t end) const {
  if (position >= end) return {.next = position};
  std::optional<LogGap> gap = gaps_.next(job, attempt, position);
  if (gap && gap->first >= end) gap.reset();
  if (gap && gap->first < position) return {.next = gap->beyond.value_or(position), .more = gap->beyond.has_value()};

  const std::int64_t most = std::min((gap ? gap->first : end) - position, mebibyte);
  const std::string records = read_log_file(files_.open(job, attempt, O_RDONLY), position, most);
  Excerpt excerpt{.more = std::ssize(records) == mebibyte};
  excerpt.next = position + unpack_pieces(records, only, excerpt.bytes);
  if (excerpt.more) return excerpt;
  if (gap) return {excerpt.bytes + mark_for(gap->reason), gap->first + 1, true};
  length = std::min(length, end);
  return excerpt.next < length ? Excerpt{excerpt.bytes + mark_for(removed_output), length} : excerpt;
}

std::int64_t Logs::position_of_last(JobId job, AttemptId attempt, Bytes count, std::int64_t end) const {
  const std::int64_t from = std::min(files_.length_of(job, attempt), end) - std::max<Bytes>(count, 1);
  if (from <= 0) return 0;
  const std::optional<LogGap> gap = gaps_.next(job, attempt, from);
  if (gap && gap->first <= from) return position_of_last(job, attempt, count, gap->first);
  const std::int64_t most = std::min((gap ? gap->first : no_end) - from, mebibyte / 2);
  const std::string records = read_log_file(files_.open(job, attempt, O_RDONLY), from, most);
  const std::optional<size_t> first = first_piece_in(records);
  const std::int64_t position = first ? from + static_cast<std::int64_t>(*first) : end;
  return position < end ? position : position_of_last(job, attempt, 2 * count + 1, end);
}

std::string Logs::notice_for(JobId job) const {
  if (const auto writer = writers_.find(job); writer != writers_.end() && !writer->second.held.empty())
    return "its output is held back, since " + writer->second.held.begin()->second;
  const std::optional<LogGap> gap = gaps_.last(job);
  return gap ? "some of its output is left out, since " + gap->reason : "";
}

Strings Logs::warnings() const {
  const std::optional<Space> space = files_.space();
  if (!space || !is_nearly_full(*space)) return {};
  return {fmt::format(
      "the disk of the server's home has only {} free, so output may be held back or left out",
      space->lacks_inodes ? counted(space->available / Space::per_inode, "inode") : format_size(space->available))};
}

void Logs::remove(JobId job) {
  files_.remove(job);
  writers_.erase(job);
}

}  // namespace allot
