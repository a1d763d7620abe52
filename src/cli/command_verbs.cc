// run, x and sh.

#include <unistd.h>

#include "cli/flags.h"
#include "cli/foreground.h"
#include "cli/job_folders.h"
#include "cli/output.h"
#include "cli/verb.h"
#include "session/key.h"

namespace berth {
namespace {

Task<int> start_detached(Client& client, std::string sandbox_id, Attachment::Plan plan) {
  Attachment attachment(client.dialer(sandbox_id), std::move(plan));
  NoOutput nowhere;
  const auto outcome = co_await attachment.run(nowhere);
  if (outcome && !outcome->started()) co_return report_outcome(*outcome);
  print(public_session_id(sandbox_id, attachment.key()) + "\n");
  co_return 0;
}

// It may have gone by itself, and the daemon may die at any moment.
Task<> discard(Client& client, std::string sandbox_id) {
  for (int tries_left = 3;;) {
    try {
      co_await client.remove(sandbox_id, Client::Removal::regardless);
      co_return;
    } catch (const Error& error) {
      if (error.fault() == Fault::not_found) co_return;
      if (error.fault() == Fault::disconnected && --tries_left > 0) continue;
      co_return tell(fmt::format("the sandbox is not removed yet: {}", error.what()));
    }
  }
}

Task<int> run(Invocation& call) {
  SandboxFlags sandbox_flags(call.arguments);
  CommandFlags command_flags(call.arguments);
  JobFolders folders(call.arguments);
  call.arguments.parse();
  const Command command = command_flags.command();
  if (folders.has_results() && command.detached)
    throw UsageError("with --detach, nobody would be there to fetch --out");
  folders.prepare();
  Attachment::Plan plan = Attachment::starting(command);
  Client& client = call.client();

  // Both see to the removal if we are killed: the first at once, the second also from afar, or without a daemon.
  CreateRequest request = sandbox_flags.request();
  request.ends_with_caller = !command.detached && client.endpoint().home();
  if (!folders.has_results()) request.sole_session = plan.key;
  request.persistent = false;
  request.secrets = command_flags.environment().secrets();
  const Instance sandbox = co_await client.create(std::move(request), tell_progress, sandbox_flags.wait());
  const std::string& id = sandbox.id;

  int status = 0;
  std::exception_ptr failure;
  bool stays = false;
  std::optional<Foreground> foreground;
  try {
    co_await folders.push(client, id, command.user);
    if (command.detached) co_return co_await start_detached(client, id, std::move(plan));
    foreground.emplace(call.loop, client.dialer(id), std::move(plan), [&] { return discard(client, id); });
    stays = folders.has_results();
    status = co_await foreground->run();
    stays = !co_await folders.fetch(client, id, command.user, status != 0);
  } catch (...) {
    failure = std::current_exception();
  }
  if (stays) {
    co_await client.keep(id);
    tell(fmt::format("the sandbox {0} stays, with its files, until: berth rm {0}", sandbox.name));
    if (status == 0) status = 125;
  } else {
    co_await discard(client, id);
  }
  if (failure) std::rethrow_exception(failure);
  co_return status;
}

Task<int> execute(Invocation& call) {
  call.takes_sandbox();
  CommandFlags flags(call.arguments);
  call.arguments.parse();
  Command command = flags.command();
  const std::string sandbox = co_await call.sandbox();
  co_await flags.environment().give_secrets(call.client(), sandbox, command.env);
  if (command.detached) {
    const Instance instance = co_await call.client().get(sandbox);
    co_return co_await start_detached(call.client(), instance.id, Attachment::starting(std::move(command)));
  }
  co_return co_await Foreground(call.loop, call.client().dialer(sandbox), Attachment::starting(std::move(command)))
      .run();
}

Task<int> shell(Invocation& call) {
  std::optional<std::string> user;
  call.takes_sandbox();
  EnvironmentFlags environment(call.arguments);
  call.arguments.option("-u,--user", "USER[:GROUP]", user, "The user to log in as, such as root");
  call.arguments.parse();

  Command command{
      .env = environment.environment(), .user = user.value_or(""), .input = true, .merge_output = stderr_is_stdout()};
  if (::isatty(STDIN_FILENO) != 0) give_terminal(command);
  std::string sandbox;
  if (!call.names_sandbox() && (co_await call.client().list()).empty()) {
    sandbox = (co_await call.client().create({}, tell_progress)).name;
    tell(fmt::format("made the sandbox {0}; it stays until: berth rm {0}", sandbox));
  } else {
    sandbox = co_await call.sandbox();
  }
  co_await environment.give_secrets(call.client(), sandbox, command.env);
  Attachment::Plan plan = Attachment::starting(std::move(command));
  if (plan.terminal) plan.view = View::replay;
  Foreground foreground(call.loop, call.client().dialer(sandbox), plan);
  if (plan.terminal) foreground.allow_detaching();
  const int status = co_await foreground.run();
  if (foreground.detached()) tell_how_to_attach(plan.key);
  co_return status;
}

}  // namespace

std::vector<Verb> command_verbs() {
  return {
      {"run", "Run one command in a fresh sandbox, and remove it", "berth run --in . --out dist:dist -- make", run,
       true},
      {"x", "Run a command in a sandbox", "berth x web --timeout 5m -- make test", execute, true},
      {"sh", "Open a login shell in a sandbox, making one if there is none", "berth sh web -u root", shell, true},
  };
}

}  // namespace berth
