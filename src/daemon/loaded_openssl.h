#pragma once

namespace berth {

struct OpenSsl;

// The system's shared library. Fails if it is not installed.
const OpenSsl& loaded_openssl();

}  // namespace berth
