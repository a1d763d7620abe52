#include "daemon/loaded_openssl.h"

#include <dlfcn.h>

#include "base/error.h"
#include "net/openssl.h"

namespace berth {
namespace {

constexpr const char* file = "libssl.so.3";

void* find(void* handle, const char* name) {
  void* function = ::dlsym(handle, name);
  if (function == nullptr) fail(Fault::failed, "{} lacks {}", file, name);
  return function;
}

OpenSsl load() {
  void* handle = ::dlopen(file, RTLD_NOW);
  if (handle == nullptr) fail(Fault::failed, "TLS needs OpenSSL 3, so install libssl3: {}", ::dlerror());
#define BERTH_FIND(name) reinterpret_cast<decltype(OpenSsl::name)>(find(handle, #name)),
  return {BERTH_OPENSSL_FUNCTIONS(BERTH_FIND)};
#undef BERTH_FIND
}

}  // namespace

const OpenSsl& loaded_openssl() {
  static const OpenSsl library = load();
  return library;
}

}  // namespace berth
