#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

// One logfmt line for each event, on stderr: time=... level=info event="sandbox created" name=web
namespace berth::log {

struct Field {
  std::string_view name;
  std::string value;
};

void info(std::string_view event, std::initializer_list<Field> fields = {});
void error(std::string_view event, std::initializer_list<Field> fields = {});

// Points stderr at a file. At 16 MiB it becomes PATH.1, and the one before that is dropped. Fails if it cannot be
// opened.
void redirect_to(const std::string& path);

}  // namespace berth::log
