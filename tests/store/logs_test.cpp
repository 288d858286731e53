#include "store/logs/logs.h"

#include <fcntl.h>

#include "helpers.h"
#include "store/store.h"

namespace allot {
namespace {

TEST(LogBudget, StopsWhoWritesMostAndThenEveryone) {
  using Cause = LogRefusal::Cause;
  constexpr Bytes gib = 1024 * mebibyte;
  struct Case {
    const char* what;
    LogUsage usage;
    std::optional<Space> space;
    std::optional<Bytes> cap;
    std::optional<Cause> refused;
    Bytes of_user = 0;
  };
  const auto with_free = [](Bytes mebibytes) { return Space{100 * gib, mebibytes * mebibyte}; };
  const std::vector<Case> cases{
      {"any size, with room", {50 * gib, 50 * gib}, with_free(1024), {}, {}},
      {"a disk that does not tell", {gib, gib}, {}, {}, {}},
      {"large logs from before a shortage", {50 * gib, mebibyte}, with_free(600), {}, {}},
      {"half of what is free", {gib, 300 * mebibyte}, with_free(600), {}, {}},
      {"more than half", {gib, 301 * mebibyte}, with_free(600), {}, Cause::share},
      {"one of a user's many floods", {mebibyte, mebibyte}, with_free(200), {}, Cause::share, 800 * mebibyte},
      {"that user's short log", {100, 100}, with_free(200), {}, {}, 800 * mebibyte},
      {"the same, near the floor", {100, 100}, with_free(30), {}, Cause::share, 800 * mebibyte},
      {"the next user's floods, near the floor", {1, 1}, with_free(19), {}, Cause::share, 7 * mebibyte},
      {"a third user's log, after those", {mebibyte, mebibyte}, with_free(18), {}, {}, mebibyte},
      {"a little room after a cut", {gib, 0, true}, with_free(1000), {}, Cause::share},
      {"the end of the shortage", {gib, gib, true}, with_free(1024), {}, {}},
      {"the floor", {}, with_free(16), {}, {}},
      {"below the floor", {}, with_free(15), {}, Cause::disk},
      {"filled by something else", {mebibyte, mebibyte}, with_free(0), {}, Cause::disk},
      {"a quarter of a small disk", {gib, gib}, Space{64 * mebibyte, 16 * mebibyte}, {}, {}},
      {"the floor of a small disk", {}, Space{64 * mebibyte, 2 * mebibyte}, {}, {}},
      {"below the cap", {mebibyte - 1}, with_free(2000), mebibyte, {}},
      {"at the cap", {mebibyte}, with_free(2000), mebibyte, Cause::cap},
  };
  for (Case each : cases) {
    const auto refusal = admit_output(each.usage, each.of_user, each.space, each.cap);
    EXPECT_EQ(refusal ? std::optional(refusal->cause) : std::nullopt, each.refused) << each.what;
  }
}

struct FaultyFiles final : LogFiles {
  using LogFiles::LogFiles;

  [[nodiscard]] Fd open(JobId job, AttemptId attempt, int flags) const override {
    errno = EMFILE;
    return has_descriptors ? LogFiles::open(job, attempt, flags) : Fd();
  }

  [[nodiscard]] bool write(const Fd& file, std::int64_t position, std::string_view bytes) override {
    const bool is_written = LogFiles::write(file, position, is_full ? bytes.substr(0, bytes.size() - 2) : bytes);
    errno = ENOSPC;
    return is_written && !is_full;
  }

  [[nodiscard]] std::optional<Space> space() const override { return std::nullopt; }

  bool has_descriptors = true;
  bool is_full = false;
};

class Log : public testing::Test {
 protected:
  static constexpr JobId job{1};
  static constexpr AttemptId attempt{2};

  /// "one ", "two ", "six " or "ten ". The second is an error.
  static Logs::Piece piece(std::int64_t index) {
    return {index, 4 * index, index == 1 ? Channel::err : Channel::out,
            std::string_view("one two six ten ").substr(4 * index, 4)};
  }

  static std::string mark(const std::string& reason) {
    return "\n[allot: output is left out here, since " + reason + "]\n";
  }

  void write(std::initializer_list<std::int64_t> indices) {
    for (const std::int64_t index : indices) EXPECT_FALSE(logs->write(job, attempt, piece(index), cap)) << index;
  }

  std::string refusal_of(std::int64_t index) {
    return logs->write(job, attempt, piece(index), cap).value_or(LogRefusal{}).reason;
  }

  std::string read_on(std::int64_t& position, std::optional<Channel> only = {}) const {
    std::string text;
    for (Logs::Excerpt excerpt{.more = true}; excerpt.more; position = excerpt.next) {
      excerpt = logs->read(job, attempt, position, only);
      text += excerpt.bytes;
    }
    return text;
  }

  [[nodiscard]] std::string read(std::optional<Channel> only = {}) const {
    std::int64_t position = 0;
    return read_on(position, only);
  }

  void restart(std::optional<Bytes> new_cap = {}) {
    logs = std::make_unique<Logs>(files, store);
    cap = new_cap;
  }
  [[nodiscard]] Path file() const { return scratch.path() / "logs/1/2"; }

  const std::string lost = mark("it was lost before it reached the server's disk, or was removed from there");
  std::optional<Bytes> cap;
  Scratch scratch;
  Store store{scratch.path() / "state"};
  FaultyFiles files{scratch.path() / "logs"};
  std::unique_ptr<Logs> logs = std::make_unique<Logs>(files, store);
};

TEST_F(Log, ARepeatedPieceIsKeptOnce) {
  write({0, 1, 0, 1, 2});
  logs->close(job, attempt, 3, 12);
  EXPECT_EQ(read(), "one two six ");
  EXPECT_EQ(read(Channel::out), "one six ");
  EXPECT_EQ(logs->notice_for(job), "");
}

TEST_F(Log, ARefusedPieceLeavesNothingAndCanBeTriedAgain) {
  write({0});
  files.is_full = true;
  EXPECT_EQ(refusal_of(1), "the server's disk is full");
  EXPECT_EQ(logs->notice_for(job), "its output is held back, since the server's disk is full");
  EXPECT_EQ(file_size(file()), 9U);
  files.is_full = files.has_descriptors = false;
  EXPECT_THAT(refusal_of(1), HasSubstr("Too many open files"));
  EXPECT_THROW(std::ignore = read(), Failure);
  files.has_descriptors = true;
  write({1, 2});
  EXPECT_EQ(read(), "one two six ");
  EXPECT_EQ(logs->notice_for(job), "");
}

TEST_F(Log, AGapIsMarkedOnceAndTheLogGoesOnAfterIt) {
  std::int64_t follower = 0;
  write({0});
  files.is_full = true;
  logs->leave_out(job, attempt, piece(1), "so");
  write({2});
  EXPECT_EQ(read_on(follower), "one " + mark("so"));
  EXPECT_EQ(read_on(follower), "");
  files.is_full = false;
  restart();
  write({0, 1, 3, 2, 3});
  logs->close(job, attempt, 4, 16);
  EXPECT_EQ(read_on(follower), "ten ");
  EXPECT_EQ(read(), "one " + mark("so") + "ten ");
  EXPECT_EQ(read(Channel::err), mark("so"));
  EXPECT_EQ(logs->notice_for(job), "some of its output is left out, since so");
}

TEST_F(Log, ALossOfPowerInTheMiddleOfAPieceIsMarked) {
  write({0, 1});
  resize_file(file(), file_size(file()) - 2);
  restart();
  write({2});
  EXPECT_EQ(read(), "one " + lost + "six ");
}

TEST_F(Log, AFileThatWasRemovedIsMarked) {
  write({0});
  remove_all(file().parent_path());
  write({1});
  EXPECT_EQ(read(), lost + "two ");
}

TEST_F(Log, AnEndThatNeverCameIsMarked) {
  write({0});
  logs->close(job, attempt, 2, 8);
  EXPECT_EQ(read(), "one " + lost);
}

TEST_F(Log, TheCapOutlastsARestartAndCountsARepeatedPieceOnce) {
  restart(18);
  write({0, 0, 0, 1});
  restart(18);
  write({1});
  EXPECT_THAT(refusal_of(2), HasSubstr("limit"));
  EXPECT_FALSE(logs->write(JobId{3}, AttemptId{4}, piece(0), cap));
}

TEST_F(Log, WhatAJobWroteBeforeItEndedCountsForALaterCap) {
  write({0, 1});
  logs->close(job, attempt, 2, 8);
  logs->forget(job);
  restart(27);
  EXPECT_FALSE(logs->write(job, AttemptId{3}, piece(0), cap));
  EXPECT_THAT(logs->write(job, AttemptId{3}, piece(1), cap).value_or(LogRefusal{}).reason, HasSubstr("limit"));
}

TEST_F(Log, ARestartForgetsAtMostA64thOfTheCap) {
  constexpr Bytes record = 9;
  constexpr std::int64_t fitting = 640;
  for (const std::int64_t before : {5, 321, 639, 640, 641}) {
    restart(fitting * record);
    std::int64_t index = 0;
    const JobId one{before};
    const auto write_next = [&] {
      const Logs::Piece next{index, 4 * index, Channel::out, "one "};
      const auto refusal = logs->write(one, attempt, next, cap);
      if (refusal) logs->leave_out(one, attempt, next, refusal->reason);
      ++index;
    };
    while (index < before) write_next();
    restart(cap);
    while (index < 2 * fitting) write_next();
    const std::int64_t beyond = files.length_of(one, attempt) / record - fitting;
    EXPECT_GE(beyond, 0) << before;
    EXPECT_LE(beyond, before > fitting ? 0 : fitting / 64) << before;
  }
}

TEST_F(Log, TheHolesOfAnEarlierReleaseAreSkipped) {
  using namespace std::string_literals;
  scratch.write("logs/1/2", "\1\0\0\0\4one "s + std::string(9, '\0') + "\2\0\0\0\4six "s);
  EXPECT_EQ(read(), "one six ");
}

}  // namespace
}  // namespace allot
