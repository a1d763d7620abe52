#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

namespace berth {
namespace {

class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(bool takes_command) : takes_command_(takes_command) {}

  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string line = Formatter::make_usage(app, std::move(name));
    if (takes_command_) line.insert(line.find_last_not_of('\n') + 1, " -- COMMAND...");
    return "\n" + line;
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() ? "" : " " + option->get_type_name();
  }

 private:
  bool takes_command_;
};

}  // namespace

struct Arguments::Parser {
  CLI::App app;
  std::string_view example;
  std::span<char* const> words;
  std::vector<std::string>* command = nullptr;
  bool needs_command = false;
};

Arguments::Arguments(std::string_view verb, std::string_view summary, std::string_view example,
                     std::span<char* const> words)
    : parser_(new Parser{CLI::App(fmt::format("{}.", summary), fmt::format("berth {}", verb)), example, words}) {
  parser_->app.set_help_flag("-h,--help", "Show this");
  parser_->app.allow_extras();
}

Arguments::~Arguments() = default;

void Arguments::flag(const std::string& names, bool& value, const std::string& help) {
  parser_->app.add_flag(names, value, help);
}

void Arguments::option(const std::string& names, const std::string& placeholder, std::optional<std::string>& value,
                       const std::string& help) {
  const auto store = [&value](const CLI::results_t& results) {
    value = results.front();
    return true;
  };
  parser_->app.add_option(names, store, help)->type_name(placeholder);
}

void Arguments::option(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
                       const std::string& help) {
  const auto store = [&values](const CLI::results_t& results) {
    values = results;
    return true;
  };
  CLI::Option* option = parser_->app.add_option(names, store, help)->type_name(placeholder)->take_all();
  if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
}

void Arguments::each(const std::string& names, const std::string& placeholder,
                     std::function<void(const std::string&)> take, const std::string& help) {
  const auto store = [take = std::move(take)](const CLI::results_t& results) {
    take(results.back());
    return true;
  };
  parser_->app.add_option(names, store, help)->type_name(placeholder)->trigger_on_parse();
}

void Arguments::optional_command(std::vector<std::string>& argv) { parser_->command = &argv; }

void Arguments::command(std::vector<std::string>& argv) {
  optional_command(argv);
  parser_->needs_command = true;
}

void Arguments::parse() {
  auto& [app, example, words, command, needs_command] = *parser_;
  const auto end = command != nullptr ? std::ranges::find(words, std::string_view("--")) : words.end();
  const auto refuse = [&](std::string_view why) {
    throw UsageError(fmt::format("{}; see {} --help", why, app.get_name()));
  };
  const bool lacks_command = needs_command && words.end() - end < 2;
  constexpr std::string_view command_hint = "give the command after --, as in: -- ls -l";
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(end), words.rend()));
  } catch (const CLI::CallForHelp&) {
    app.formatter(std::make_shared<HelpFormatter>(command != nullptr));
    throw HelpWanted(fmt::format("{}Example:\n  {}\n", app.help(), example));
  } catch (const CLI::ParseError& error) {
    refuse(lacks_command ? command_hint : error.what());
  }
  if (lacks_command) refuse(command_hint);
  for (const std::string& extra : app.remaining()) {
    if (extra != "--")
      refuse(fmt::format("{} {}", extra.starts_with('-') ? "unknown option" : "unexpected word", extra));
  }
  if (end != words.end()) command->assign(end + 1, words.end());
}

}  // namespace berth
