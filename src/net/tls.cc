#include "net/tls.h"

#include <sys/socket.h>

#include <array>

#include "base/error.h"
#include "base/file.h"
#include "net/openssl.h"

namespace berth {
namespace {

std::string last_reason(const OpenSsl& library) {
  const unsigned long code = library.ERR_peek_error();
  if (ERR_SYSTEM_ERROR(code)) return describe_errno(ERR_GET_REASON(code));
  const char* reason = library.ERR_reason_error_string(code);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

// OpenSSL works on memory alone, so that a read never has to wait for a write, nor a write for a read.
class TlsStream final : public Stream {
 public:
  enum class Handshake : std::uint8_t { done, refused, cut_short };

  TlsStream(std::unique_ptr<Stream> below, const OpenSsl& library, SSL_CTX& context)
      : below_(std::move(below)), library_(library), session_(library.SSL_new(&context), library.SSL_free) {
    if (!session_) throw std::bad_alloc();
    received_ = library.BIO_new(library.BIO_s_mem());
    unsent_ = library.BIO_new(library.BIO_s_mem());
    library.SSL_set_bio(session(), received_, unsent_);
    if (received_ == nullptr || unsent_ == nullptr) throw std::bad_alloc();
  }

  [[nodiscard]] SSL* session() const { return session_.get(); }
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  Task<Handshake> shake_hands() {
    for (const Time deadline = after(Tls::handshake_patience);;) {
      library_.ERR_clear_error();
      const int result = library_.SSL_do_handshake(session());
      const bool refused = result != 1 && !wants_more(result);
      if (refused) refusal_ = last_reason(library_);
      const bool sent = co_await send(deadline);
      if (refused) co_return Handshake::refused;
      if (sent && result == 1) co_return Handshake::done;
      if (!sent || (co_await receive(deadline)).value_or(0) == 0) co_return Handshake::cut_short;
    }
  }

  Task<std::optional<size_t>> read_some(std::span<char> buffer, Time deadline) override {
    for (size_t size = 0;;) {
      library_.ERR_clear_error();
      const int result =
          library_.SSL_read(session(), buffer.data() + size, static_cast<int>(std::min(buffer.size() - size, batch)));
      if (result > 0) size += result;
      if (size == buffer.size() || (result <= 0 && (size > 0 || !wants_more(result)))) co_return size;
      if (result > 0) continue;
      if (const auto received = co_await receive(deadline); received.value_or(0) == 0) co_return received;
    }
  }

  Task<bool> write(std::string_view first, std::string_view second, Time deadline) override {
    for (std::string_view rest : {first, second}) {
      while (!rest.empty()) {
        library_.ERR_clear_error();
        const int taken = library_.SSL_write(session(), rest.data(), static_cast<int>(std::min(rest.size(), batch)));
        if (taken <= 0) co_return false;
        rest.remove_prefix(taken);
        if (library_.BIO_ctrl_pending(unsent_) >= batch && !co_await send(deadline)) co_return false;
      }
    }
    co_return co_await send(deadline);
  }

  // The notice is left out if it cannot go at once. Each protocol above marks its own ends.
  void end_writing() override {
    if (!within_record_ && library_.SSL_shutdown(session()) >= 0) {
      const std::string notice = take_unsent();
      ::send(carrier()->get(), notice.data(), notice.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    below_->end_writing();
  }

  void interrupt_read() override { below_->interrupt_read(); }
  void close() override { below_->close(); }
  Descriptor* carrier() override { return below_->carrier(); }
  bool holds_unread() override {
    return library_.BIO_ctrl_pending(received_) > 0 || library_.SSL_has_pending(session()) != 0;
  }

 private:
  // About this much is held in each direction.
  static constexpr size_t batch = size_t{64} << 10;
  using Batch = std::array<char, batch>;

  [[nodiscard]] bool wants_more(int result) const {
    return library_.SSL_get_error(session(), result) == SSL_ERROR_WANT_READ;
  }

  std::string take_unsent() {
    std::string records(library_.BIO_ctrl_pending(unsent_), '\0');
    library_.BIO_read(unsent_, records.data(), static_cast<int>(records.size()));
    return records;
  }

  Task<bool> send(Time deadline) {
    const std::string records = take_unsent();
    within_record_ = true;
    within_record_ = !co_await below_->write(records, {}, deadline);
    co_return !within_record_;
  }

  Task<std::optional<size_t>> receive(Time deadline) {
    const auto size = co_await below_->read_some(*arrived_, deadline);
    if (size > 0U && library_.BIO_write(received_, arrived_->data(), static_cast<int>(*size)) <= 0) co_return 0;
    co_return size;
  }

  std::unique_ptr<Stream> below_;
  const OpenSsl& library_;
  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  BIO* received_ = nullptr;  // The session owns both.
  BIO* unsent_ = nullptr;
  std::unique_ptr<Batch> arrived_ = std::make_unique_for_overwrite<Batch>();
  std::string refusal_;
  bool within_record_ = false;
};

}  // namespace

Tls::Tls(const OpenSsl& library) : library_(&library) {
  // The configuration may name modules, which a static program cannot load. And threads may be at work at the exit.
  library.OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_LOAD_SSL_STRINGS |
                               OPENSSL_INIT_LOAD_CRYPTO_STRINGS,
                           nullptr);
  library.ERR_clear_error();
  context_.reset(library.SSL_CTX_new(library.TLS_method()), library.SSL_CTX_free);
  if (!context_) fail(Fault::failed, "cannot set up TLS: {}", last_reason(library));
  library.SSL_CTX_ctrl(context_.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  library.SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION);
}

Tls Tls::for_server(const OpenSsl& library, const std::string& certificate, const std::string& key) {
  Tls tls(library);
  SSL_CTX* context = tls.context_.get();
  library.SSL_CTX_set_num_tickets(context, 0);
  library.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
  library.SSL_CTX_set_default_passwd_cb_userdata(context, const_cast<char*>(""));  // Or it would ask at the terminal.
  if (library.SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    fail(Fault::invalid, "cannot use {} as a PEM certificate: {}", certificate, last_reason(library));
  }
  if (library.SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      library.SSL_CTX_check_private_key(context) != 1) {
    fail(Fault::invalid, "cannot use {} as that certificate's PEM key, without a passphrase: {}", key,
         last_reason(library));
  }
  return tls;
}

Tls Tls::for_client(const OpenSsl& library, const std::string& trusted) {
  Tls tls(library);
  library.SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER, nullptr);
  std::string file = trusted;
  // The places are named here, since the program may run on another system than the one that built it. Debian's folder
  // is read only as needed, and Red Hat has a bundle alone.
  if (constexpr const char* bundle = "/etc/pki/tls/certs/ca-bundle.crt"; file.empty() && path_exists(bundle))
    file = bundle;
  if (library.SSL_CTX_load_verify_locations(tls.context_.get(), file.empty() ? nullptr : file.c_str(),
                                            trusted.empty() ? "/etc/ssl/certs" : nullptr) != 1) {
    fail(Fault::invalid, "cannot read certificates from {}: {}", file, last_reason(library));
  }
  return tls;
}

Task<bool> Tls::accept(Connection& connection) const {
  auto& stream = connection.add_layer<TlsStream>(*library_, *context_);
  library_->SSL_set_accept_state(stream.session());
  co_return co_await stream.shake_hands() == TlsStream::Handshake::done;
}

Task<> Tls::connect(Connection& connection, const Authority& server) const {
  auto& stream = connection.add_layer<TlsStream>(*library_, *context_);
  std::string host = server.host;
  library_->SSL_set_connect_state(stream.session());
  if (library_->SSL_set1_host(stream.session(), host.c_str()) != 1)
    fail(Fault::invalid, "no certificate can name {}", host);
  if (!server.is_numeric())
    library_->SSL_ctrl(stream.session(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host.data());

  const auto outcome = co_await stream.shake_hands();
  if (outcome == TlsStream::Handshake::done) co_return;
  if (outcome == TlsStream::Handshake::cut_short) fail(Fault::unavailable, "{} did not finish the TLS handshake", host);
  const long verdict = library_->SSL_get_verify_result(stream.session());
  if (verdict == X509_V_OK) fail(Fault::failed, "cannot speak TLS with {}: {}", host, stream.refusal());
  fail(Fault::failed,
       "the certificate of {} is refused: {}; it must be for that name, and from the system's authorities or one in "
       "BERTH_CA",
       host, library_->X509_verify_cert_error_string(verdict));
}

bool Tls::names(const Authority& authority) const {
  X509* certificate = library_->SSL_CTX_get0_certificate(context_.get());
  const std::string& host = authority.host;
  return (authority.is_numeric() ? library_->X509_check_ip_asc(certificate, host.c_str(), 0)
                                 : library_->X509_check_host(certificate, host.data(), host.size(), 0, nullptr)) == 1;
}

}  // namespace berth
