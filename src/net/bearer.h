#pragma once

#include <string>

#include "net/http_message.h"

namespace berth {

// Fails unless the file holds one token of at least 16 characters, so that a bad file never means "no token needed".
std::string read_token_file(const std::string& path);

// Takes as long whichever character differs.
bool tokens_match(std::string_view given, std::string_view expected);

// Fails with Fault::unauthorized.
void require_bearer(const HttpHead& request, std::string_view token);

// Empty if there is none. A browser cannot set a header on a WebSocket, so it offers its token as the subprotocol
// bearer.BASE64URL.
std::string token_of(const HttpHead& request);

// Browsers name the page behind a request, and other clients name none. Fails with Fault::forbidden for any page.
void refuse_web_pages(const HttpHead& request);

}  // namespace berth
