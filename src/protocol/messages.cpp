#include "protocol/messages.h"

#include <array>

#include "syntax/take_from_tree.h"
#include "syntax/to_json.h"

namespace allot {

BOOST_DESCRIBE_STRUCT(Unknown, (), ())
BOOST_DESCRIBE_STRUCT(Mount, (), (source, target, read_only))
BOOST_DESCRIBE_STRUCT(Allowance, (), (cpus, limits))
BOOST_DESCRIBE_STRUCT(Order, (), (attempt, steps, takes_input, mounts, allowance, output, files))
BOOST_DESCRIBE_STRUCT(Image, (), (name, devices, inherit, skip_entrypoint))
BOOST_DESCRIBE_STRUCT(Setup, (),
                      (account, context, cpus, time, grace, cutoff, keep_output, console, limits, image, has_devices,
                       locks, remote, on_pilot, is_rank, defaults, masks, clipped, resumable, warning, node_lasts,
                       last_grace))
BOOST_DESCRIBE_STRUCT(Grant, (), (reservation, setup, orders))
BOOST_DESCRIBE_STRUCT(Prefetch, (), (reservation, orders))
BOOST_DESCRIBE_STRUCT(Revoke, (), (reservation))
BOOST_DESCRIBE_STRUCT(Stop, (), (reservation, attempt, is_planned))
BOOST_DESCRIBE_STRUCT(Progressed, (), (reservation, attempt, report))
BOOST_DESCRIBE_STRUCT(Remark, (), (reservation, attempt, text))
BOOST_DESCRIBE_STRUCT(Release, (), (reservation))
BOOST_DESCRIBE_STRUCT(WantPorts, (), (reservation, count))
BOOST_DESCRIBE_STRUCT(Ack, (), (reservation, sequence, output_only))
BOOST_DESCRIBE_STRUCT(Holding, (), (reservation, attempts))
BOOST_DESCRIBE_STRUCT(Condition, (), (node, readings, warnings, notes))
BOOST_DESCRIBE_STRUCT(Hello, (),
                      (name, boot_id, condition, held, agent, directory, time_left, masks, account, users, machine,
                       partial, wind_up))
BOOST_DESCRIBE_STRUCT(AllHeard, (), ())
BOOST_DESCRIBE_STRUCT(SetAside, (), (devices))
BOOST_DESCRIBE_STRUCT(Pong, (), (sent_at))
BOOST_DESCRIBE_STRUCT(Dismiss, (), (error))
BOOST_DESCRIBE_STRUCT(Alive, (), (left, since))
BOOST_DESCRIBE_STRUCT(Abandon, (), (reason))
BOOST_DESCRIBE_STRUCT(Ping, (), (sent_at))
BOOST_DESCRIBE_STRUCT(Leaving, (), (reason))
BOOST_DESCRIBE_STRUCT(Ports, (), (reservation, numbers))
BOOST_DESCRIBE_ENUM(Readers, all, console, log)
BOOST_DESCRIBE_STRUCT(Output, (), (reservation, sequence, attempt, piece, offset, channel, readers))
BOOST_DESCRIBE_STRUCT(Ended, (), (reservation, sequence, attempt, outcome, log_pieces, log_bytes))
BOOST_DESCRIBE_STRUCT(Attach, (), (submission, console))
BOOST_DESCRIBE_STRUCT(Input, (), (reservation, attempt, offset, last))
BOOST_DESCRIBE_STRUCT(Signal, (), (reservation, number, to_handlers))
BOOST_DESCRIBE_STRUCT(Resize, (), (reservation, window))
BOOST_DESCRIBE_STRUCT(Shut, (), (reservation, channel))
BOOST_DESCRIBE_STRUCT(Waiting, (), (job, reason))
BOOST_DESCRIBE_STRUCT(Running, (), (reservation, attempt, takes_input, has_terminal))
BOOST_DESCRIBE_STRUCT(Activity, (),
                      (reservation, attempt, input_read, asks, keys_wanted, modes, has_job_control, stops))
BOOST_DESCRIBE_STRUCT(Keys, (), (reservation, last))
BOOST_DESCRIBE_STRUCT(Notice, (), (text))
BOOST_DESCRIBE_STRUCT(Finished, (), (exit_code, message, job))
BOOST_DESCRIBE_STRUCT(Retime, (), (reservation, attempt, time))
BOOST_DESCRIBE_STRUCT(Using, (), (reservation, attempt, used))
BOOST_DESCRIBE_STRUCT(Join, (), (job, wants_screen))
BOOST_DESCRIBE_STRUCT(Detach, (), (job, reason))
BOOST_DESCRIBE_STRUCT(Screen, (), ())
BOOST_DESCRIBE_STRUCT(Enter, (), (reservation, visit, arguments, window, terminal_type, port_name, attempt, host, port))
BOOST_DESCRIBE_STRUCT(Chunk, (), (reservation, visit, channel, last))
BOOST_DESCRIBE_STRUCT(Credit, (), (reservation, visit, size))
BOOST_DESCRIBE_STRUCT(Reshape, (), (reservation, visit, window))
BOOST_DESCRIBE_STRUCT(Left, (), (reservation, visit, exit_code, error))

namespace {

/// In the order of Message.
constexpr auto names = std::to_array<std::string_view>(
    {"unknown", "all_heard", "grant",     "lease",   "revoke",   "stop",      "release", "want_ports", "ack",
     "holding", "hello",     "condition", "ports",   "output",   "ended",     "attach",  "input",      "signal",
     "resize",  "shut",      "waiting",   "running", "activity", "finished",  "pong",    "dismiss",    "alive",
     "abandon", "ping",      "leaving",   "keys",    "notice",   "set_aside", "remark",  "progressed", "retime",
     "using",   "join",      "detach",    "screen",  "enter",    "chunk",     "credit",  "reshape",    "left"});
static_assert(names.size() == std::variant_size_v<Message>);

template <class T>
concept HasBytes = requires(T message) { message.bytes; };

}  // namespace

std::string encode(const Message& message) {
  const auto write = [&]<class T>(const T& each) {
    std::string frame = fmt::format("{} {}\n", names.at(message.index()), to_json(each));
    if constexpr (HasBytes<T>) frame += each.bytes;
    return frame;
  };
  return std::visit(write, message);
}

Message decode(std::string_view frame) {
  const size_t space = frame.find(' ');
  const size_t newline = frame.find('\n');
  if (space >= newline || newline == std::string_view::npos) reject("a message is damaged: {}", quote(frame));
  const auto index = static_cast<size_t>(std::ranges::find(names, frame.substr(0, space)) - names.begin());
  return boost::mp11::mp_with_index<names.size()>(index % names.size(), [&](auto which) -> Message {
    using T = std::variant_alternative_t<which, Message>;
    Tree fields = parse_json(frame.substr(space, newline - space));
    if constexpr (std::is_same_v<T, Attach>) {
      return take_from_tree<T>(std::move(fields));
    } else {
      T message = from_tree<T>(fields);
      if constexpr (HasBytes<T>) message.bytes = frame.substr(newline + 1);
      return message;
    }
  });
}

bool is_for_task(const Message& message) {
  return std::holds_alternative<Input>(message) || std::holds_alternative<Keys>(message) ||
         std::holds_alternative<Signal>(message) || std::holds_alternative<Resize>(message) ||
         std::holds_alternative<Shut>(message);
}

ReservationId reservation_of(const Message& message) {
  const auto read = [](const auto& each) {
    if constexpr (requires { each.reservation; }) return each.reservation;
    return ReservationId{};
  };
  return std::visit(read, message);
}

VisitId visit_of(const Message& message) {
  const auto read = [](const auto& each) {
    if constexpr (requires { each.visit; }) return each.visit;
    return VisitId{};
  };
  return std::visit(read, message);
}

void address(Message& message, ReservationId reservation, VisitId visit) {
  const auto write = [&](auto& each) {
    if constexpr (requires { each.visit; }) std::tie(each.reservation, each.visit) = std::tie(reservation, visit);
  };
  std::visit(write, message);
}

}  // namespace allot
