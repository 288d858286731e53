#include "spec/jobs/options.h"

#include <algorithm>

#include "spec/jobs/request_parser.h"
#include "spec/sweeps/task_list.h"
#include "syntax/model_codec.h"

namespace allot {
namespace {

constexpr std::int64_t heaviest = 100;
constexpr size_t most_groups = 64;

struct NamedLayer {
  std::string name;
  Layer layer;
  Completion completion;
};

Completion read_completion(const Fields& fields, Completion inherited) {
  const auto count = [](const std::string& text) {
    return equal_ignoring_case(text, "never") ? Completion::never : parse_integer(text, 1, most_tasks);
  };
  if (const auto own = fields.read("succeed_after", count)) inherited.succeed_after = own;
  if (const auto own = fields.read("fail_after", count)) inherited.fail_after = own;
  return inherited;
}

std::vector<Preference> read_preferences(const Fields& job) {
  std::vector<Preference> preferences;
  for (const Tree& item : job.items("prefer")) {
    const Tree* test = &item;
    std::int64_t weight = heaviest / 2;
    if (item.is_map()) {
      const Fields fields(item, "preference", {"test", "weight"});
      test = &fields.required("test");
      weight = fields.integer("weight", -heaviest, heaviest).value_or(weight);
    }
    for (Test& each : read_scalar(*test, parse_tests))
      preferences.push_back({std::move(each), static_cast<int>(weight)});
  }
  return preferences;
}

/// Groups are a list of maps with names, or a map from names.
std::vector<NamedLayer> read_groups(const Fields& job) {
  const Tree* tree = job.find("groups");
  const Completion common = read_completion(job, {});
  if (tree == nullptr) return {{.completion = common}};
  std::vector<NamedLayer> groups;
  for (const Tree& item : tree->is_map() ? tree->entries() : tree->items()) {
    const Fields fields(item, "group", Layer::keys_and({"name", "succeed_after", "fail_after"}));
    const std::string name = tree->is_map() ? item.key() : read_argument(fields.required("name"));
    if (std::ranges::count(groups, name, &NamedLayer::name) > 0)
      reject_at(item.where(), "two groups are named {}", quote(name));
    groups.push_back({name, Layer::read(fields), read_completion(fields, common)});
    if (groups.size() > most_groups) reject_at(tree->where(), "a job may have at most {} groups", most_groups);
  }
  if (groups.empty()) reject_at(tree->where(), "the list of groups is empty");
  return groups;
}

void read_timing(const Fields& fields, Option& option) {
  option.patience = fields.read("patience", parse_duration).value_or(option.patience);
  if (const auto time = fields.read("time", parse_duration)) {
    if (*time == Duration::zero())
      reject_at(fields.find("time")->where(), "a time limit must be above zero; leave it out for none");
    option.time = time;
  }
}

void expand(const Option& common, const Layer& layer, const std::vector<NamedLayer>& groups, Job& job) {
  std::vector<Option> options{common};
  for (const auto& [name, own, completion] : groups) {
    const Layer merged = own.over(layer);
    job.gang = job.gang || merged.ranks || merged.ranks_per_node;
    options = multiply(options, merged.groups(name), [](Option option, Group group) {
      // Groups that must share a node hold its labels as one.
      for (size_t i = 0; i < option.groups.size() && option.spread == Spread::same_node; ++i) {
        for (const std::string& label : option.groups[i].distinct) std::erase(group.distinct, label);
      }
      option.groups.push_back(std::move(group));
      return option;
    });
  }
  if (options.front().ranks() > most_ranks) reject("a job may have at most {} ranks", most_ranks);
  std::ranges::move(options, std::back_inserter(job.options));
  if (job.options.size() > most_options) reject("a job may have at most {} options", most_options);
}

template <class Visit>
void for_each_need(Job& job, Visit visit) {
  for (Option& option : job.options) {
    for (Group& group : option.groups) std::ranges::for_each(group.needs, visit);
  }
}

void name_any(Job& job, const Need& meant) {
  for_each_need(job, [&](Need& need) {
    if (!need.type.empty()) return;
    need.vendor = meant.vendor;
    need.type = meant.type;
    need.tests.insert(need.tests.end(), meant.tests.begin(), meant.tests.end());
  });
}

/// A test on devices, in a job that asks for none, would silently hold everywhere.
void check_tests_have_subjects(const Fields& fields, const Layer& top, Job& job) {
  bool has_needs = false;
  for_each_need(job, [&](const Need&) { has_needs = true; });
  const auto test = std::ranges::find_if_not(top.require, &Test::on_node);
  if (has_needs || test == top.require.end()) return;
  reject_at(fields.find("require")->where(),
            "'{0}' is an attribute of devices, and the job asks for none; did you mean 'node.{0}'?", test->attribute);
}

}  // namespace

void read_options(const Fields& fields, Job& job) {
  const Layer top = Layer::read(fields);
  const std::vector<NamedLayer> groups = read_groups(fields);
  job.gang = fields.find("groups") != nullptr;
  job.completion.clear();
  std::ranges::transform(groups, std::back_inserter(job.completion), &NamedLayer::completion);
  Option common{.spread = fields.read("placement", enum_named<Spread>).value_or(Spread::any),
                .pack_ranks = fields.flag("pack_ranks"),
                .prefer = read_preferences(fields)};
  read_timing(fields, common);

  if (fields.items("options").empty()) expand(common, top, groups, job);
  for (const Tree& item : fields.items("options")) {
    const Fields entry(item, "option", Layer::keys_and({"time", "patience"}));
    Option option = common;
    read_timing(entry, option);
    expand(option, Layer::read(entry).over(top), groups, job);
  }
  if (const auto meant = fields.read("default_device", parse_device_name)) name_any(job, *meant);
  check_tests_have_subjects(fields, top, job);
}

}  // namespace allot
