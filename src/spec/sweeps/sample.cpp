#include "spec/sweeps/sample.h"

#include <set>

namespace allot {
namespace {

Strings form_of(const Tree& line) {
  Strings form;
  for (const Tree& part : line.entries()) {
    if (part.is_scalar() || !part.children().empty()) form.push_back(part.key());
    if (!part.is_map()) continue;
    for (const Tree& variable : part.entries()) form.push_back("$" + variable.key());
  }
  return form;
}

}  // namespace

void cut_to_sample(Tree& document) {
  Tree sample = Tree::list();
  std::set<Strings> forms;
  for (const Tree& line : document.find("each")->items()) {
    if (forms.insert(form_of(line)).second) sample.push(line);
  }
  document.set("each", std::move(sample));
}

}  // namespace allot
