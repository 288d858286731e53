#include "formats/nomad/rules.h"

#include "formats/nomad/operators.h"
#include "spec/jobs/request_parser.h"

namespace allot::nomad {
namespace {

const Variables own_names{{"node.unique.name", "node.name"},
                          {"node.unique.id", "node.name"},
                          {"attr.unique.hostname", "node.name"},
                          {"node.datacenter", "node.datacenter"},
                          {"node.class", "node.class"},
                          {"node.pool", "node.node_pool"},
                          {"attr.cpu.arch", "node.arch"},
                          {"attr.cpu.numcores", "node.cpus"},
                          {"attr.memory.totalbytes", "node.memory"},
                          {"device.vendor", "vendor"},
                          {"device.type", "type"},
                          {"device.model", "model"},
                          {"device.ids", "id"},
                          {"device.attr.driver_version", "driver"}};

/// The attribute that one side of a constraint names, or nothing if that side is a literal value.
std::optional<std::string> read_target(const std::string& text, Scope scope) {
  if (!text.starts_with("${")) return std::nullopt;
  auto attribute = text.ends_with('}') ? attribute_for(text.substr(2, text.size() - 3)) : std::nullopt;
  if (!attribute)
    reject("{} is no attribute; write one such as ${{attr.cpu.arch}}, ${{meta.rack}} or ${{device.model}}",
           quote(text));
  if (scope == Scope::node && !attribute->starts_with(node_prefix))
    reject("{} has a meaning only inside a 'device' block", quote(text));
  return attribute;
}

/// The operator that gives the same result with its two sides swapped, or nothing if there is none.
std::optional<std::string> mirrored(const std::string& op) {
  if (op.starts_with('<') || op.starts_with('>')) return (op.front() == '<' ? ">" : "<") + op.substr(1);
  if (op.starts_with("set_contains")) return "set_contains_any";
  return op == "regexp" || op == "version" || op == "semver" ? std::nullopt : std::optional(op);
}

struct Written {
  std::string left;
  std::string op;
  std::string right;
};

Written read_written(Section& block) {
  Written rule{block.text("attribute"), lower(block.text("operator", "=")), block.text("value")};
  for (const auto* shorthand :
       {"version", "semver", "regexp", "set_contains", "set_contains_all", "set_contains_any"}) {
    if (const Tree* value = block.find(shorthand)) rule = {rule.left, shorthand, value->text()};
  }
  for (const auto* shorthand : {"is_set", "is_not_set"}) {
    if (block.find(shorthand) != nullptr) rule.op = shorthand;
  }
  if (const Tree* property = block.find("distinct_property")) rule = {property->text(), "distinct_property"};
  if (const Tree* hosts = block.find("distinct_hosts")) rule = {"", "distinct_hosts", hosts->text()};
  return rule;
}

std::vector<Test> tests_of(const Written& rule, Scope scope, const Location& where, Translation& out) {
  const auto lose = [&](std::string_view why) {
    out.lose(where, quote(trim(rule.left + ' ' + rule.op + ' ' + rule.right)), why);
    return std::vector<Test>{};
  };
  if (rule.op.starts_with("distinct_") && scope == Scope::device)
    reject("{} has no meaning for a device", quote(rule.op));
  if (rule.op == "distinct_property") return lose("allot keeps tasks apart only by node");
  if (rule.left.empty()) reject("this needs an 'attribute'");
  const auto left = read_target(rule.left, scope);
  const auto right = read_target(rule.right, scope);
  if (left && right) return lose("allot compares an attribute only with a value");
  if (!left && !right) reject("{} is no attribute; write one such as \"${{attr.cpu.arch}}\"", quote(rule.left));
  const auto op = left ? std::optional(rule.op) : mirrored(rule.op);
  if (!op) return lose("allot takes a pattern or a bound only as a value");

  std::vector<Test> tests = compare(left.value_or(right.value_or("")), *op, left ? rule.right : rule.left);
  for (Test& test : tests) {
    parse_tests(describe(test));  // Validate the test now, so that an error points at this block.
    test.or_missing =
        !test.values.empty() && (test.attribute == "node.datacenter" || test.attribute == "node.node_pool");
  }
  return tests;
}

}  // namespace

std::optional<std::string> attribute_for(std::string_view target) {
  const std::string name = lower(replace_all(replace_all(trim(target), "[\"", "."), "\"]", ""));
  if (own_names.contains(name)) return own_names.at(name);
  if (name.starts_with("node.attr.") && own_names.contains(name.substr(node_prefix.size())))
    return own_names.at(name.substr(node_prefix.size()));
  for (const std::string_view prefix : {"device.attr.", "node.attr.", "attr.", "meta."}) {
    if (name.starts_with(prefix) && is_word(name.substr(prefix.size())))
      return std::string(prefix == "device.attr." ? "" : node_prefix) + name.substr(prefix.size());
  }
  return std::nullopt;
}

void Rules::add(const Rules& more) {
  tests.insert(tests.end(), more.tests.begin(), more.tests.end());
  preferences.insert(preferences.end(), more.preferences.begin(), more.preferences.end());
  distinct_hosts = distinct_hosts || more.distinct_hosts;
}

std::vector<Test> read_constraint(Section& block, Scope scope, const Report& report) {
  return located(block.where(), [&] { return tests_of(read_written(block), scope, block.where(), report.out); });
}

Rules read_rules(Section& holder, Scope scope, const Report& report) {
  constexpr int heaviest = 100;
  Rules rules;
  for (const Tree* tree : holder.all("constraint")) {
    Section block(tree);
    const Written rule = read_written(block);
    report.finish(block, "constraint");
    if (rule.op == "distinct_hosts" && scope == Scope::node) {
      rules.distinct_hosts = rule.right.empty() || Tree::of(rule.right, block.where()).boolean();
    } else {
      rules.add({read_constraint(block, scope, report)});
    }
  }
  for (const Tree* tree : holder.all("affinity")) {
    Section block(tree);
    const auto weight = static_cast<int>(block.integer("weight", -heaviest, heaviest).value_or(heaviest / 2));
    for (Test& test : read_constraint(block, scope, report)) {
      test.or_missing = false;
      rules.preferences.push_back({std::move(test), weight});
    }
    report.finish(block, "affinity");
  }
  return rules;
}

}  // namespace allot::nomad
