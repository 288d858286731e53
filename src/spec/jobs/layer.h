#pragma once

#include <optional>
#include <vector>

#include "model/job.h"
#include "spec/fields.h"

// How keys are inherited within a job file: a group overrides its option, which overrides the job.
namespace allot {

/// A device request: its options, in order.
using Request = std::vector<Needs>;

struct Step {
  Invocation invocation;  ///< Without arguments, it runs the layer's command.
  std::string name;
  std::optional<Request> devices;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
};

/// The keys that can be set at each of those three levels.
struct Layer {
  std::optional<Request> devices;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::vector<Test> require;
  std::optional<size_t> ranks;
  std::optional<size_t> ranks_per_node;
  Strings command;
  std::vector<Step> steps;
  Variables env;
  std::optional<std::string> image;
  std::optional<bool> entrypoint;
  Mounts mounts;
  Strings distinct;

  static Strings keys_and(const Strings& others);
  static Layer read(const Fields& fields);

  /// Returns `base` overridden by this layer. Variables are replaced by name, required tests by attribute and mounts by
  /// target. Labels add up, and any other key is replaced whole.
  [[nodiscard]] Layer over(Layer base) const;
  /// One group for each option of its request, large enough for every step.
  [[nodiscard]] std::vector<Group> groups(const std::string& name) const;
};

constexpr size_t most_options = 64;
constexpr std::int64_t most_ranks = 4096;

/// The Cartesian product, with `first` changing slowest. Rejects one with more than `most_options` items.
template <class A, class B, class Combine>
std::vector<A> multiply(const std::vector<A>& first, const std::vector<B>& second, Combine combine) {
  if (first.size() * second.size() > most_options)
    reject("the requests multiply out to more than {} options", most_options);
  std::vector<A> product;
  for (const A& a : first) {
    for (const B& b : second) product.push_back(combine(a, b));
  }
  return product;
}

}  // namespace allot
