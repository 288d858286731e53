#include "server/jobs/outlines.h"

#include "devices/facts.h"
#include "model/profile.h"
#include "model/shell.h"
#include "server/admission/intake.h"
#include "spec/fields.h"

namespace allot {
namespace {

bool is_in_outline(const Tree& entry) {
  const std::string_view key = entry.key();
  return key != "command" && key != "name" && key != "env" && std::ranges::count(after_keys, key) == 0;
}

/// Whether a mask holds is settled once, and the document of a job with `each` does not say how many tasks it has.
bool has_to_be_whole(const Tree& tree) {
  return tree.key() == "each" || (tree.is_scalar() && is_mask_variable(tree.key())) ||
         std::ranges::any_of(tree.children(), has_to_be_whole);
}

/// A job that goes by speeds needs the profile that its command gives it. Empty for any other.
std::string implied_profile(const Tree& document) {
  const auto has = [&](const char* key) { return document.find(key) != nullptr; };
  const bool is_implied = has("command") && !has("profile") && (has("choose") || has("resumable") || has("work"));
  return is_implied ? default_profile(read_command(*document.find("command"))) : "";
}

}  // namespace

std::shared_ptr<const Job> Outlines::of(const Tree& document, const std::string& user) {
  if (has_to_be_whole(document)) return nullptr;
  const std::string profile = implied_profile(document);
  std::string key = user + '\0' + profile;
  for (const Tree& entry : document.entries()) {
    if (is_in_outline(entry)) append_json(key.append("\n").append(entry.key()).append(":"), entry);
  }
  std::unique_lock lock(mutex_);
  if (auto outline = known_[key].lock()) return outline;
  lock.unlock();

  Tree common = Tree::map();
  std::ranges::copy_if(document.entries(), std::back_inserter(common.children()), is_in_outline);
  Job job = job_from(accounts_, common, user);
  if (!profile.empty()) job.profile = profile;
  // Not make_shared, whose memory would last as long as the entry.
  std::shared_ptr<const Job> outline = std::make_unique<Job>(std::move(job));
  lock.lock();
  known_[key] = outline;
  if (known_.size() > sweep_at_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * known_.size();
  }
  return outline;
}

size_t work_of(const Job& outline, const Tree& document) {
  const Tree* given = document.find("command");
  const Strings command = given == nullptr ? Strings{} : read_command(*given);
  const Strings& first = outline.options.front().groups.front().steps.front().arguments;
  const Tree* name = document.find("name");
  return Runtimes::work_of(outline, name != nullptr ? name->text() : default_name(first.empty() ? command : first),
                           command);
}

}  // namespace allot
