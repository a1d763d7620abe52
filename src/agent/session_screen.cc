#include "agent/session_screen.h"

#include <algorithm>

#include "agent/input_probe.h"
#include "base/text.h"
#include "terminal/text.h"

namespace berth {
namespace {

double confidence_in(InputProbe probe, terminal::ShellPhase phase, Duration still_for) {
  if (probe.wait == InputProbe::Wait::reads) return 1;
  if (probe.wait == InputProbe::Wait::no || probe.others_work) return 0;
  if (phase == terminal::ShellPhase::prompt) return 0.9;
  return still_for >= SessionScreen::settle_time ? 0.6 : 0;
}

}  // namespace

void SessionScreen::on_activity() {
  active_at_ = Clock::now();
  confidence_ = 0;
  ++version_;
  changed_.notify_all();
}

void SessionScreen::pass_on_effects() {
  const std::string departed = terminal_.take_departed();
  log_text_(departed);
  for (const auto& watch : watches_) {
    if (const auto living = watch.lock()) living->add_departed(departed);
  }
  input_.add_reply(terminal_.take_replies());
  for (terminal::Event& event : terminal_.take_events()) {
    if (event.kind != terminal::Event::Kind::clipboard) ++attention_seq_;
    if (event.kind == terminal::Event::Kind::notification) notification_ = std::move(event.text);
  }
  on_activity();
}

void SessionScreen::show(std::string_view output) {
  terminal_.feed(output);
  if (!terminal_.holds_frame()) {
    frame_due_ = never;
  } else if (frame_due_ == never || output.find("[?2026l") != std::string_view::npos) {
    frame_due_ = after(frame_patience);
    frame_opened_.notify_all();
  }
  pass_on_effects();
}

void SessionScreen::resize(TerminalSize size) {
  terminal_.resize(size);
  pass_on_effects();
}

void SessionScreen::add_watch(std::weak_ptr<TextWatch> watch) {
  std::erase_if(watches_, [](const auto& other) { return other.expired(); });
  watches_.push_back(std::move(watch));
}

void SessionScreen::note_input() {
  ++input_seq_;
  on_activity();
}

Task<> SessionScreen::limit_frames(std::shared_ptr<SessionScreen> self) {
  while (!self->finished_) {
    co_await self->frame_opened_.wait(self->frame_due_);
    if (Clock::now() < self->frame_due_) continue;
    self->frame_due_ = never;
    self->terminal_.release_frame();
    self->pass_on_effects();
  }
}

void SessionScreen::finish() {
  terminal_.release_frame();
  pass_on_effects();
  log_text_(unlogged_text());
  finished_ = true;
  frame_opened_.notify_all();
}

std::string SessionScreen::unlogged_text() const {
  if (finished_) return {};
  const terminal::Screen& screen = terminal_.screen();
  const std::string text = unwrapped_text(screen, 0, screen.size().rows);
  return text.empty() ? text : text + '\n';
}

Task<> SessionScreen::find_out_if_waiting() {
  // Of many who ask at once, one look serves all that came before it began.
  const Time asked_at = Clock::now();
  const auto turn = co_await probes_.take();
  if (probed_at_ > asked_at || input_.terminal() < 0) co_return;
  probed_at_ = Clock::now();

  const std::uint64_t version = version_;
  const Fd master = duplicate(input_.terminal());
  const InputProbe probe = co_await loop_.offload([&] { return probe_input(master.get()); });
  // The prompt may not be on the screen yet.
  if (version != version_ || !input_.is_empty() || wait_until_readable(master.get(), Clock::now())) co_return;
  const double confidence = confidence_in(probe, terminal_.shell_phase(), since(active_at_));
  if (std::exchange(confidence_, confidence) == confidence) co_return;
  ++version_;
  changed_.notify_all();
}

Snapshot SessionScreen::snapshot() const {
  const terminal::Screen& screen = terminal_.screen();
  Snapshot snapshot{.rows = screen.size().rows,
                    .cols = screen.size().cols,
                    .text = screen_text(screen),
                    .cursor = screen.cursor().place(),
                    .scrollback_tail = rows_text(screen, -std::min(screen.grid().history(), Snapshot::tail_rows), 0),
                    .prompt_detected = waits_for_input(),
                    .confidence = confidence_,
                    .input_seq = input_seq_,
                    .version = version_,
                    .alternate_screen = screen.shows_alternate(),
                    .attention_seq = attention_seq_,
                    .notification = notification_};
  if (waits_for_input()) snapshot.prompt_text.emplace(trim(row_text(screen, screen.cursor().row)));
  if (!terminal_.title().empty()) snapshot.title = terminal_.title();
  return snapshot;
}

size_t SessionScreen::memory_held() const {
  const terminal::Screen& screen = terminal_.screen();
  return sizeof(terminal::Cell) * screen.size().cols * (screen.size().rows + screen.main_page().grid.history());
}

}  // namespace berth
