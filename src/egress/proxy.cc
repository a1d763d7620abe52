#include "egress/proxy.h"

#include <algorithm>

#include "async/notifier.h"
#include "async/together.h"
#include "base/text.h"
#include "egress/host.h"
#include "net/exchange.h"
#include "net/guest_network.h"
#include "net/relay.h"
#include "net/socket.h"

namespace berth::egress {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 8> own_fields{
    "connection",       "content-length",    "host",   "keep-alive", "proxy-authorization",
    "proxy-connection", "transfer-encoding", "upgrade"};

struct Request {
  bool is_tunnel = false;
  Place place;
  std::string authority;
  std::string path;
};

Request understand(const HttpHead& head) {
  constexpr std::string_view scheme = "http://";
  Request request{.is_tunnel = head.method == "CONNECT", .authority = head.target};
  if (!request.is_tunnel) {
    if (!head.target.starts_with(scheme)) fail(Fault::invalid, "this is a proxy, for CONNECT and for http:// URLs");
    const size_t end = std::min(head.target.find_first_of("/?", scheme.size()), head.target.size());
    request.authority = head.target.substr(scheme.size(), end - scheme.size());
    request.path = (head.target[end] == '/' ? "" : "/") + head.target.substr(end);
  }
  const auto place = Place::parse(request.authority);
  if (!place) fail(Fault::invalid, "\"{}\" is not a host", printable(request.authority.substr(0, 300)));
  request.place = {place->host, place->port != 0 ? place->port : std::uint16_t{80}};
  return request;
}

class Proxy {
 public:
  Proxy(Loop& loop, const Policy& policy, const Upstream& upstream, Refusals& refusals)
      : loop_(loop), policy_(policy), upstream_(upstream), refusals_(refusals) {}

  // One request, since a second could name another host.
  Task<> serve(Connection& client) {
    HttpReader reader(client, HttpReader::Kind::request);
    std::string reply;
    try {
      co_await reader.read_head(after(1min));
      const Request request = understand(reader.head());
      const auto via = upstream_.proxy_for(request.place, request.is_tunnel);
      const auto server = co_await reach(request.place, via);
      if (!request.is_tunnel) co_return co_await pass_on(reader, request, via, client, *server);
      if (via) co_await tunnel_through(*via, request.place, *server);
      client.defer(status_line(200) + "\r\n");
      co_return co_await splice_together(client, *server);
    } catch (const Error& error) {
      const std::string body = fmt::format("berth: {}\n", error.what());
      reply = fmt::format("{}Content-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                          status_line(http_status(error.fault())), text_type, body.size(), body);
    }
    co_await client.write(reply, after(1min));
  }

 private:
  [[noreturn]] void refuse(const Place& place, const std::string& why) {
    refusals_.note(fmt::format("{}: {}", place.text(), why));
    fail(Fault::forbidden, "refused {}: {}", place.text(), why);
  }

  Task<std::vector<Address>> addresses_of(std::string host) {
    if (const auto address = Address::parse(host)) co_return std::vector{*address};
    co_return co_await loop_.offload([&] { return look_up(host); });
  }

  // What is dialled is the very address that was judged, so a name cannot change its mind in between.
  Task<std::unique_ptr<Connection>> reach(Place place, std::optional<Upstream::Proxy> via) {
    if (!policy_.lets_ask_for(place)) refuse(place, "it is not allowed; to reach it, add --allow " + place.host);
    std::vector<Address> addresses = co_await addresses_of(place.host);
    std::optional<Address> blocked;
    std::erase_if(addresses, [&](const Address& address) {
      const bool is_blocked = !policy_.lets_name_lead_to(address, place.port, is_hosts_own);
      if (is_blocked) blocked = address;
      return is_blocked;
    });
    // The host's proxy chooses an address for itself, and may know names that the host does not.
    if (blocked && (via || addresses.empty())) {
      refuse(place, fmt::format("{} is private or the host's; to reach it, add --allow {}", blocked->text(),
                                Place{blocked->text(), place.port}.text()));
    }
    if (via) addresses = co_await addresses_of((place = via->place).host);

    std::string failure = fmt::format("there is no host {}", place.host);
    for (const Address& address : addresses) {
      try {
        co_return co_await connect_tcp(loop_, {address.text(), place.port});
      } catch (const std::exception& error) {
        failure = error.what();
      }
    }
    throw Error(Fault::disconnected, failure);
  }

  static HttpFields credentials_for(const std::optional<Upstream::Proxy>& via) {
    return via && !via->authorization.empty() ? HttpFields{{"Proxy-Authorization", via->authorization}} : HttpFields{};
  }

  static Task<> tunnel_through(Upstream::Proxy via, Place place, Connection& server) {
    co_await server.write(
        fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", place.text(), format_fields(credentials_for(via))));
    HttpReader reply(server, HttpReader::Kind::reply);
    co_await reply.read_head(after(1min));
    if (reply.head().status != 200)
      fail(Fault::disconnected, "the host's proxy answered {} for {}", reply.head().status, place.text());
  }

  // It is framed anew, so that the server sees one request and no more.
  static Task<> pass_body(HttpReader& reader, bool is_chunked, Connection& server) {
    for (bool open = co_await server.write(); open && !reader.done();) {
      const std::string_view piece = co_await reader.read_some(never);
      if (is_chunked && !piece.empty()) server.defer(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
      if (is_chunked && reader.done()) server.defer("0\r\n\r\n");
      open = co_await server.write(is_chunked ? "" : piece);
    }
  }

  static Task<> pass_on(HttpReader& reader, Request request, std::optional<Upstream::Proxy> via, Connection& client,
                        Connection& server) {
    const HttpHead& head = reader.head();
    // Its answer would show the guest the password of the host's proxy.
    if (head.method == "TRACE") fail(Fault::forbidden, "TRACE is refused");
    const bool is_chunked = !head.field("transfer-encoding").empty();
    const auto length = parse_number<std::uint64_t>(head.field("content-length"));
    if (!is_chunked && !length && !reader.done()) fail(Fault::invalid, "the body's length is unclear");
    HttpFields fields = credentials_for(via);
    fields.insert(fields.end(), {{"Host", request.authority}, {"Connection", "close"}});
    if (is_chunked) fields.emplace_back("Transfer-Encoding", "chunked");
    if (!is_chunked && length) fields.emplace_back("Content-Length", std::to_string(*length));
    std::ranges::copy_if(head.fields, std::back_inserter(fields),
                         [](const auto& field) { return std::ranges::count(own_fields, field.first) == 0; });
    server.defer(fmt::format("{} {}{} HTTP/1.{:d}\r\n{}\r\n", head.method, via ? "http://" + request.authority : "",
                             request.path, head.knows_chunks, format_fields(fields)));

    constexpr Duration longest_wait = 10min;
    bool answered = false;
    Notifier ended;
    const auto upwards = [&]() -> Task<> {
      co_await pass_body(reader, is_chunked, server);
      while (co_await client.fill() == Connection::Filled::more) client.take(client.buffered().size());
      // A client that has ended its side may still want the answer.
      for (const Time deadline = after(longest_wait); !answered && co_await ended.wait(deadline);) continue;
    };
    try {
      co_await together(relay(server, client), upwards(), [&] {
        answered = true;
        ended.notify_all();
        server.close();
        client.interrupt_reading();
      });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the server's answer has begun, so we can add none.
    }
  }

  Loop& loop_;
  const Policy& policy_;
  const Upstream& upstream_;
  Refusals& refusals_;
};

}  // namespace

std::map<std::string, std::string> proxy_variables() {
  const std::string url = fmt::format("http://{}:{}", guest_network::proxy, guest_network::proxy_port);
  const std::string own = "localhost,127.0.0.1,::1";
  return {{"http_proxy", url}, {"https_proxy", url}, {"no_proxy", own},
          {"HTTP_PROXY", url}, {"HTTPS_PROXY", url}, {"NO_PROXY", own}};
}

void serve_proxy(Fd listener, const Policy& policy, const Upstream& upstream, Refusals& refusals) {
  Loop loop;
  Descriptor callers(loop, std::move(listener));
  Proxy proxy(loop, policy, upstream, refusals);
  loop.run(accept_connections(loop, callers, std::bind_front(&Proxy::serve, &proxy)));
}

}  // namespace berth::egress
