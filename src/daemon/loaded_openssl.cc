#include "daemon/loaded_openssl.h"

#include <dlfcn.h>

#include "base/error.h"
#include "net/openssl.h"

namespace berth {
namespace {

constexpr const char* openssl_file = "libssl.so.3";

void* find_function(void* handle, const char* name) {
  void* function = ::dlsym(handle, name);
  if (function == nullptr) fail(Fault::failed, "{} lacks {}", openssl_file, name);
  return function;
}

OpenSsl load_openssl() {
  void* handle = ::dlopen(openssl_file, RTLD_NOW);
  if (handle == nullptr) fail(Fault::failed, "TLS needs OpenSSL 3, so install libssl3: {}", ::dlerror());
#define BERTH_FIND(name) reinterpret_cast<decltype(OpenSsl::name)>(find_function(handle, #name)),
  return {BERTH_OPENSSL_FUNCTIONS(BERTH_FIND)};
#undef BERTH_FIND
}

}  // namespace

const OpenSsl& loaded_openssl() {
  static const OpenSsl library = load_openssl();
  return library;
}

}  // namespace berth
