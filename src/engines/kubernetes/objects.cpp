#include "engines/kubernetes/objects.h"

#include <ranges>

namespace allot::kubernetes {

std::string escaped(const std::string& text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '$' && (i + 1 == text.size() || text[i + 1] == '$' || text[i + 1] == '(')) safe += '$';
    safe += text[i];
  }
  return safe;
}

Tree nested(std::initializer_list<const char*> keys, Tree value) {
  for (const char* key : std::views::reverse(keys)) value = Draft().put(key, value).tree();
  return value;
}

std::vector<Tree> tolerations_for(const Variables& limits) {
  std::vector<Tree> tolerations;
  for (const auto& [resource, count] : limits) {
    if (resource.find('/') != std::string::npos)
      tolerations.push_back(to_tree(Variables{{"key", resource}, {"operator", "Exists"}}));
  }
  return tolerations;
}

Variables own_labels() { return {{"app.kubernetes.io/managed-by", "allot"}}; }

}  // namespace allot::kubernetes
