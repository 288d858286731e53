#include "syntax/xml.h"

#include <expat.h>

#include <memory>

#include "model/text.h"

namespace allot {
namespace {

class XmlReader {
 public:
  explicit XmlReader(Location source) : source_(std::move(source)) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** attributes) {
          static_cast<XmlReader*>(self)->open(name, attributes);
        },
        [](void* self, const char*) { static_cast<XmlReader*>(self)->close(); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      static_cast<XmlReader*>(self)->open_.back().text.append(text, size);
    });
  }

  Tree read(std::string_view text) {
    if (XML_Parse(parser_.get(), text.begin(), static_cast<int>(text.size()), 1) != XML_STATUS_OK) {
      const bool too_deep = open_.size() > Tree::deepest;
      reject_at(here(), "not valid XML: {}",
                too_deep ? "it is nested too deeply" : XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }
    return std::move(open_.front().tree.children().front());
  }

 private:
  struct Element {
    std::string name;
    Tree tree = Tree::map();
    std::string text;
  };

  [[nodiscard]] Location here() const {
    return source_.at_line(static_cast<int>(XML_GetCurrentLineNumber(parser_.get())));
  }

  void open(const char* name, const char** attributes) {
    Element& element = open_.emplace_back(Element{name, Tree::map(here())});
    for (; *attributes != nullptr; attributes += 2)
      element.tree.add(std::string("@") + attributes[0], Tree::of(attributes[1], here()));
    if (open_.size() > Tree::deepest + 1) XML_StopParser(parser_.get(), XML_FALSE);
  }

  void close() {
    Element element = std::move(open_.back());
    open_.pop_back();
    Tree text = Tree::of(std::string(trim(element.text)), element.tree.where());
    const bool is_text = element.tree.entries().empty();
    if (!is_text && !text.text().empty()) element.tree.add("#text", text);
    open_.back().tree.add(std::move(element.name), is_text ? std::move(text) : std::move(element.tree));
  }

  Location source_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate("UTF-8"), XML_ParserFree};
  std::vector<Element> open_{1};
};

}  // namespace

Tree parse_xml(std::string_view text, const Location& source) { return XmlReader(source).read(trim(text)); }

std::string text_at(const Tree& tree, std::string_view path) {
  const std::vector<const Tree*> found = all_at(tree, path);
  return !found.empty() && found.front()->is_scalar() ? found.front()->text() : "";
}

std::vector<const Tree*> all_at(const Tree& tree, std::string_view path) {
  const size_t slash = path.find('/');
  if (slash != std::string_view::npos) {
    const Tree* inner = tree.find(path.substr(0, slash));
    return inner == nullptr ? std::vector<const Tree*>{} : all_at(*inner, path.substr(slash + 1));
  }
  std::vector<const Tree*> found;
  if (!tree.is_map()) return found;
  for (const Tree& entry : tree.entries()) {
    if (entry.key() == path) found.push_back(&entry);
  }
  return found;
}

}  // namespace allot
