#include "server/sites/direct_dispatcher.h"

#include <algorithm>

namespace allot {

void DirectDispatcher::resume() {
  std::map<std::string, std::vector<DirectTask::Offer*>> sent;
  for (DirectTask& task : tasks_) {
    for (DirectTask::Offer& offer : task.offers()) {
      const EngineOffer& record = offer.record();
      if (record.state == OfferState::made && !record.is_unsent)
        sent[record.array.empty() ? offer.name() : record.array].push_back(&offer);
    }
  }
  for (auto& [name, offers] : sent) add_batch(std::move(offers));
}

void DirectDispatcher::add(HandoverRecord record) {
  const DirectTask& task = tasks_.emplace_back(shared_, std::move(record));
  by_job_[task.record().job].insert(&task);
}

size_t DirectDispatcher::hand_over(const LiveJob& live, size_t& site_load) {
  const size_t max_jobs = site().max_jobs;
  const auto ready = static_cast<size_t>(live.life.tasks().count_ready() / live.job().width());
  if (ready == 0 || site_load >= max_jobs) return 0;
  std::set<TaskIndex> handed;
  size_t waiting = 0;
  if (const auto own = by_job_.find(live.id); own != by_job_.end()) {
    for (const DirectTask* task : own->second) {
      handed.insert(task->record().task);
      waiting += task->is_waiting() ? 1 : 0;
    }
  }
  const size_t most = live.job().max_running.value_or(most_waiting + live.elsewhere->size());
  if (handed.size() >= most || ready <= waiting) return 0;
  const size_t each = std::clamp<size_t>(alternatives_for(live.job(), site()).size(), 1, max_jobs);
  const size_t room = std::min(most - handed.size(), (max_jobs - site_load) / each);
  if (room == 0) site_load = max_jobs;  // Or later jobs with fewer alternatives would always take its place.
  // While the engine has enough to start, tasks gather, so that they go as a few large arrays.
  if (room < std::min(waiting, ready - waiting)) return 0;
  size_t added = 0;
  for (const Range range : live.life.tasks().ready()) {
    for (TaskIndex task = range.first; task < range.end && added < std::min(room, handed_at_once);
         task += live.job().width()) {
      if (!handed.insert(task).second) continue;
      add({.job = live.id, .task = task});
      site_load += each;
      ++added;
    }
  }
  return added;
}

void DirectDispatcher::review() {
  batches_.remove_if([](const OfferBatch& batch) { return batch.stage() == EngineJob::Stage::cleared; });
  std::vector<DirectTask::Offer*> unsent;
  for (DirectTask& task : tasks_) {
    task.review();
    for (DirectTask::Offer& offer : task.offers()) {
      if (!offer.record().is_unsent) continue;
      offer.should_be_submitted() ? unsent.push_back(&offer) : offer.close("it was not wanted");
    }
  }
  if (shared_.state.clock.now() >= retry_at_.value_or(Time{})) retry_at_.reset();
  if (batches_.empty() && !unsent.empty() && !retry_at_) send_next(std::move(unsent));
  tasks_.remove_if([&](const DirectTask& task) {
    if (!task.is_done()) return false;
    shared_.state.change().store.sites.remove_handover(task.record().id);
    const auto own = by_job_.find(task.record().job);
    own->second.erase(&task);
    if (own->second.empty()) by_job_.erase(own);
    return true;
  });
}

/// One batch at a time, so that each has the size that the last has shown to be possible. A limit may be that of one
/// queue, so a cohort that has met it lets the others try first.
void DirectDispatcher::send_next(std::vector<DirectTask::Offer*> unsent) {
  const auto is_deferred = [&](const DirectTask::Offer* offer) { return deferred_.contains(offer->cohort()); };
  if (std::ranges::all_of(unsent, is_deferred)) deferred_.clear();
  const auto cohort = (*std::ranges::find_if_not(unsent, is_deferred))->cohort();
  std::erase_if(unsent, [&](const DirectTask::Offer* offer) { return offer->cohort() != cohort; });
  unsent.resize(std::min(unsent.size(), shared_.engine.arrays.write == nullptr ? 1 : array_size_));
  const std::string array = unsent.size() > 1 ? unsent.front()->array_name() : "";
  size_t index = shared_.engine.arrays.first_index;
  for (DirectTask::Offer* offer : unsent) offer->send(array, index++);
  add_batch(std::move(unsent));
}

void DirectDispatcher::add_batch(std::vector<DirectTask::Offer*> offers) {
  batches_.emplace_back(shared_, std::move(offers), std::bind_front(&DirectDispatcher::note_result, this));
}

/// The engine does not say how many jobs it would take, so arrays halve until it takes one, and then double.
void DirectDispatcher::note_result(const OfferBatch& batch, OfferBatch::Result result, const std::string& complaint) {
  if (result == OfferBatch::Result::accepted) {
    array_size_ = std::clamp(2 * batch.size(), array_size_, most_waiting);
    limit_.clear();
    deferred_.clear();
  } else if (result == OfferBatch::Result::too_many) {
    array_size_ = std::max<size_t>(batch.size() / 2, 1);
    if (batch.size() > 1) return;
    limit_ = complaint;
    retry_at_ = shared_.state.clock.now() + site().poll;
    deferred_.insert(batch.cohort());
  }
}

Time DirectDispatcher::act() {
  Time next = retry_at_.value_or(never);
  std::vector<EngineJob*> jobs;
  for (OfferBatch& batch : batches_) jobs.push_back(&batch);
  for (DirectTask& task : tasks_) {
    next = std::min(next, task.next_offer_at());
    for (DirectTask::Offer& offer : task.offers()) jobs.push_back(&offer);
  }
  return std::min(next, shared_.client.drive(site(), jobs));
}

size_t DirectDispatcher::load() const {
  size_t total = 0;
  for (const DirectTask& task : tasks_) total += task.load();
  return total;
}

bool DirectDispatcher::is_withdrawing() const {
  return std::ranges::any_of(tasks_, [](const DirectTask& task) { return task.record().withdrawn; });
}

std::string DirectDispatcher::explain(JobId job) const {
  const auto is_its = [&](const DirectTask& task) { return task.record().job == job; };
  const auto waiting =
      std::ranges::find_if(tasks_, [&](const DirectTask& task) { return is_its(task) && task.is_waiting(); });
  Strings parts = waiting == tasks_.end() ? Strings{} : waiting->describe_offers();
  const auto is_unsent = [&](const DirectTask& task) {
    return is_its(task) && std::ranges::count(task.record().offers, OfferState::made, &EngineOffer::state) > 0;
  };
  if (!limit_.empty() && std::ranges::any_of(tasks_, is_unsent))
    parts.push_back(fmt::format("{} takes no more jobs for now: {}", shared_.engine.title, limit_));
  if (const std::string& trouble = shared_.client.trouble(); !trouble.empty())
    parts.insert(parts.begin(), fmt::format("it waits for the site {}: {}", site().name, trouble));
  const bool has_queued = shared_.state.scheduler.jobs().at(job).life.counts().queued > 0;
  if (parts.empty() && has_queued && std::ranges::any_of(tasks_, is_its))
    return fmt::format("it waits for its other tasks in {}", shared_.engine.title);
  return join(parts, "; ");
}

}  // namespace allot
