#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

// clang-format off
#define BERTH_OPENSSL_FUNCTIONS(X) \
  X(BIO_ctrl_pending) X(BIO_new) X(BIO_read) X(BIO_s_mem) X(BIO_write) X(ERR_clear_error) X(ERR_peek_error) \
  X(ERR_reason_error_string) X(OPENSSL_init_ssl) X(SSL_CTX_check_private_key) X(SSL_CTX_ctrl) X(SSL_CTX_free) \
  X(SSL_CTX_get0_certificate) X(SSL_CTX_load_verify_locations) X(SSL_CTX_new) \
  X(SSL_CTX_set_default_passwd_cb_userdata) X(SSL_CTX_set_num_tickets) X(SSL_CTX_set_options) X(SSL_CTX_set_verify) \
  X(SSL_CTX_use_PrivateKey_file) X(SSL_CTX_use_certificate_chain_file) X(SSL_ctrl) X(SSL_do_handshake) X(SSL_free) \
  X(SSL_get_error) X(SSL_get_verify_result) X(SSL_has_pending) X(SSL_new) X(SSL_read) X(SSL_set1_host) \
  X(SSL_set_accept_state) X(SSL_set_bio) X(SSL_set_connect_state) X(SSL_shutdown) X(SSL_write) X(TLS_method) \
  X(X509_check_host) X(X509_check_ip_asc) X(X509_verify_cert_error_string)
// clang-format on

namespace berth {

// What we call of OpenSSL. A client links it, since it may be static. berthd loads it when TLS is configured: it starts
// a copy of itself for each container, and each copy would have to relocate the library.
struct OpenSsl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define BERTH_MEMBER(name) decltype(&::name) name;
  BERTH_OPENSSL_FUNCTIONS(BERTH_MEMBER)  // NOLINT(readability-identifier-naming)
#undef BERTH_MEMBER
};

}  // namespace berth
