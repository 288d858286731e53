#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "os/directory.h"
#include "store/sqlite/reserve.h"
#include "syntax/to_json.h"

struct sqlite3;
struct sqlite3_stmt;

namespace allot {

/// Reading or writing the store failed, so what is in memory can no longer be trusted to match it.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A statement under way. Ids and times are integers; named enums are text; anything else is JSON.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement);

  bool next();

  template <class T>
  void bind(const T& value) {
    if constexpr (codec::is_a<T, std::optional>) {
      value ? bind(*value) : bind_null();
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      bind_text(value);
    } else if constexpr (codec::is_named_enum<T>) {
      bind_text(name_of(value));
    } else if constexpr (std::is_same_v<T, Time>) {
      bind_integer(value.time_since_epoch().count());
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      bind_integer(static_cast<std::int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      bind_real(value);
    } else {
      bind_text(to_json(value));
    }
  }

  /// Reads the row's next columns.
  template <class... Ts>
  void read(Ts&... values) {
    ((values = column<Ts>()), ...);
  }

  template <class T>
  T column() {
    if constexpr (codec::is_a<T, std::optional>) {
      return skip_null() ? T{} : T{column<typename T::value_type>()};
    } else if constexpr (std::is_same_v<T, std::string>) {
      return text();
    } else if constexpr (codec::is_named_enum<T>) {
      return enum_named<T>(text());
    } else if constexpr (std::is_same_v<T, Time>) {
      return Time{Duration{integer()}};
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(integer());
    } else if constexpr (std::is_floating_point_v<T>) {
      return real();
    } else {
      return from_tree<T>(parse_json(text()));
    }
  }

 private:
  void bind_null();
  void bind_integer(std::int64_t value);
  void bind_real(double value);
  void bind_text(std::string_view value);
  bool skip_null();
  std::int64_t integer();
  double real();
  std::string text();

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
  int read_ = 0;
};

/// The first of some rows, if there is one.
template <class T>
std::optional<T> first_of(std::vector<T> rows) {
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

/// SQLite, for one process. Changes gather in a transaction until `commit`. Statements can call sha256(text), and
/// mentions(text, part), which ignores case in any script.
class Database {
 public:
  /// A write that finds the disk full draws on `reserve`, which must outlive it.
  explicit Database(const Path& path, Reserve* reserve = nullptr);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// The same `sql` must not be run again while its rows are being read.
  template <class... Args>
  Rows query(std::string_view sql, const Args&... args) {
    Rows rows(prepared(sql));
    (rows.bind(args), ...);
    return rows;
  }

  /// The first column of the first row.
  template <class T, class... Args>
  std::optional<T> value(std::string_view sql, const Args&... args) {
    Rows rows = query(sql, args...);
    return rows.next() ? std::optional<T>(rows.column<T>()) : std::nullopt;
  }

  /// The first column of every row.
  template <class T, class... Args>
  std::vector<T> values(std::string_view sql, const Args&... args) {
    std::vector<T> all;
    for (Rows rows = query(sql, args...); rows.next();) all.push_back(rows.column<T>());
    return all;
  }

  /// Returns the id of the row that was inserted last.
  template <class... Args>
  std::int64_t change(std::string_view sql, const Args&... args) {
    begin();
    query(sql, args...).next();
    return last_row();
  }

  /// How many rows the last change met.
  [[nodiscard]] int rows_changed() const;

  void run_script(const std::string& sql);
  /// Where it is now, even if its directory has been moved.
  [[nodiscard]] Path path() const;
  [[nodiscard]] bool has_changes() const;
  [[nodiscard]] const Reserve* reserve() const { return reserve_; }
  /// Returns once the changes are on disk.
  void commit();
  /// Commits, and leaves nothing of what was deleted in the write-ahead log either.
  void scrub();

 private:
  friend class StoreCopy;
  struct ReservedFile;

  sqlite3_stmt* prepared(std::string_view sql);
  void begin();
  [[nodiscard]] std::int64_t last_row() const;

  Directory directory_;
  Reserve* reserve_;
  std::vector<std::unique_ptr<ReservedFile>> reserved_;  // They outlive the connection, whose closing writes.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace allot
