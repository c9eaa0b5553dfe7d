// `url`, against servers on loopback.

#include <atomic>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "daemon/fixture.hpp"
#include "daemon/loopback.hpp"

namespace tickd::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::StartsWith;

class Http : public DaemonTest {
 protected:
  void call(const std::string& url, const std::string& columns = "description",
            const std::string& values = "NULL") const {
    add("run_at, url, " + columns, "'2027-01-01', '" + url + "', " + values);
  }

  /// Waits for `count` runs, and gives "status: detail" for each, by task.
  [[nodiscard]] Rows outcomes(std::size_t count = 1) const {
    EXPECT_TRUE(has_runs("finished_at NOT NULL", count));
    return state("SELECT status || ': ' || detail FROM runs ORDER BY task_id, id");
  }
};

std::string header_of(const std::string& request, const std::string& name) {
  const std::size_t at = request.find("\r\n" + name + ": ");
  if (at == std::string::npos) return "";
  const std::size_t start = at + name.size() + 4;
  return request.substr(start, request.find('\r', start) - start);
}

TEST_F(Http, GetsAndKeepsTheResponse) {
  const HttpServer server(200, "pong\n");
  serve();
  call(server.url("/ping?a=1"));
  EXPECT_EQ(output(), "pong\n");
  EXPECT_THAT(outcomes(), ElementsAre("succeeded: HTTP 200"));
  EXPECT_THAT(server.requests(), ElementsAre(StartsWith("GET /ping?a=1 HTTP/1.1\r\n")));
  EXPECT_TRUE(logs("TIMER_1 | pong"));
}

TEST_F(Http, InputMakesAPostAndMethodOverridesIt) {
  const HttpServer server(204);
  serve("--max-running 1");
  call(server.url(), "input", R"('{"a": 1}')");
  call(server.url(), "input, method, headers",
       R"('x', ' put', '{"content-type": "a/b", "X-Price": "$5 $${n}"}')");
  call(server.url(), "method", "'HEAD'");
  ASSERT_THAT(outcomes(3), testing::Each("succeeded: HTTP 204"));
  EXPECT_THAT(server.requests(),
              ElementsAre(AllOf(StartsWith("POST "), HasSubstr("Content-Type: application/json\r\n"),
                                EndsWith(R"({"a": 1})")),
                          AllOf(StartsWith("PUT "), HasSubstr("content-type: a/b\r\n"),
                                Not(HasSubstr("Content-Type")), HasSubstr("X-Price: $5 ${n}\r\n")),
                          StartsWith("HEAD ")));
  EXPECT_EQ(server.connections(), 1);
}

TEST_F(Http, AttemptsShareAKeyAndHonourRetryAfter) {
  const HttpServer server(503, "busy", "Retry-After: 1\r\n");
  serve();
  call(server.url(), "retries, retry_delay", "1, '10ms'");
  EXPECT_THAT(outcomes(2), ElementsAre("failed: HTTP 503", "failed: HTTP 503"));
  const Rows times = state("SELECT iif(attempt = 1, finished_at, started_at) FROM runs ORDER BY id");
  EXPECT_GE(at(times[1]) - at(times[0]), 1s);
  call(server.url());
  ASSERT_THAT(outcomes(3), SizeIs(3));
  const auto key = [&](std::size_t n) { return header_of(server.requests()[n], "Idempotency-Key"); };
  EXPECT_THAT(key(0), Not(IsEmpty()));
  EXPECT_EQ(key(0), key(1));
  EXPECT_NE(key(0), key(2));
}

TEST_F(Http, ASlowServerTimesOutAndHoldsUpNoOther) {
  const HttpServer silent([](Peer& peer, const std::string&) { return !peer.read_until("never").empty(); });
  const HttpServer quick(200);
  serve();
  call(silent.url());
  call(silent.url(), "timeout", "'200ms'");
  call(quick.url());
  EXPECT_TRUE(has_runs("task_id = 2 AND status = 'timed_out'"));
  EXPECT_TRUE(has_runs("task_id = 3 AND status = 'succeeded'"));
  EXPECT_EQ(count_runs("task_id = 1 AND status = 'running'"), 1);
  kill_daemon();
  serve();
  EXPECT_TRUE(has_runs("task_id = 1 AND status = 'interrupted'"));
}

TEST_F(Http, ARequestIsNeverSentTwiceWhenAReusedConnectionIsReset) {
  const HttpServer server([](Peer& peer, const std::string& request) {
    request.starts_with("POST") ? peer.abort() : peer.respond(200);
    return !request.starts_with("POST");
  });
  serve("--max-running 1");
  call(server.url());
  call(server.url(), "input", "'charge the card'");
  EXPECT_THAT(outcomes(2), ElementsAre("succeeded: HTTP 200", StartsWith("failed: ")));
  EXPECT_THAT(server.requests(), SizeIs(2));
}

TEST_F(Http, AnEndlessBodyIsCutOff) {
  const HttpServer server([](Peer& peer, const std::string&) {
    for (peer.write("HTTP/1.1 200 OK\r\n\r\n"); peer.write(std::string(65536, 'x'));) {
    }
    return false;
  });
  serve("--output-limit 1KiB");
  call(server.url());
  EXPECT_THAT(outcomes(), ElementsAre(HasSubstr("not read past 16 MiB")));
  EXPECT_THAT(output(), AllOf(HasSubstr("bytes cut here"), SizeIs(testing::Lt(1100))));
}

TEST_F(Http, AShortBodyAndARefusalFail) {
  const HttpServer server([](Peer& peer, const std::string&) {
    return !peer.write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf");
  });
  const std::string closed = HttpServer(200).url();
  serve();
  call(server.url());
  call(closed);
  EXPECT_THAT(outcomes(2), ElementsAre(testing::MatchesRegex("failed: .* 5 bytes .*"),
                                       StartsWith("failed: Failed to connect")));
}

TEST_F(Http, SecretsReachTheServerButNotTheLogOrHistory) {
  const HttpServer echo([](Peer& peer, const std::string& request) {
    peer.write(fmt::format("HTTP/1.1 500 X\r\nContent-Length: {}\r\n\r\n", request.size()));
    for (const char c : request) peer.write({&c, 1});
    return true;
  });
  serve("--log-level debug", "exec env API_KEY=open-sesame");
  call("http://ann:hunter%402@" + echo.address(), "headers", R"('{"X-Key": "k=${API_KEY}"}')");
  EXPECT_THAT(output(), AllOf(HasSubstr("X-Key: k=[secret]\r\n"), HasSubstr("Basic [secret]\r\n")));
  EXPECT_EQ(header_of(echo.requests()[0], "X-Key"), "k=open-sesame");
  EXPECT_EQ(header_of(echo.requests()[0], "Authorization"), "Basic YW5uOmh1bnRlckAy");
  call("http://ann:hunter2@host:port/");
  ASSERT_TRUE(logs("invalid"));
  EXPECT_EQ(run("cat log tasks.state.db* | grep -ac -e sesame -e hunter -e YW5uOmh1").out, "0\n");
}

TEST_F(Http, TokensInTheUrlAndInPlainHeadersAreNotRepeated) {
  const HttpServer echo([](Peer& peer, const std::string& request) {
    peer.respond(404, request);
    return true;
  });
  serve();
  call(echo.url("/hooks/T0K3N-T0K3N?key=sesame-1234"), "headers", R"('{"X-Key": "swordfish"}')");
  EXPECT_THAT(output(), AllOf(StartsWith("GET /hooks/[secret]?key=[secret] "), HasSubstr("X-Key: [secret]")));
}

TEST_F(Http, APostThatWasAcceptedIsNotRepeatedForItsShortAnswer) {
  const HttpServer server([](Peer& peer, const std::string&) {
    return !peer.write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf");
  });
  serve();
  call(server.url(), "input, retries", "'pay', 1");
  EXPECT_THAT(outcomes(), ElementsAre("succeeded: HTTP 200; the response was cut short"));
}

TEST_F(Http, AServerThatClosesUnannouncedGetsFreshConnections) {
  const HttpServer server([](Peer& peer, const std::string&) {
    peer.respond(200);
    peer.read_request();
    return false;
  });
  serve();
  add("fixed_delay, url", "'5ms', '" + server.url() + "'");
  ASSERT_TRUE(has_runs("status = 'succeeded'", 10));
  EXPECT_EQ(count_runs("status = 'failed'"), 1);
}

TEST_F(Http, SecretsFollowARedirectOnlyToTheSameServer) {
  const HttpServer other(200);
  const HttpServer first([&](Peer& peer, const std::string& request) {
    peer.respond(307, "moved",
                 "Location: " + (request.starts_with("POST /a") ? "/b" : other.url("/c")) + "\r\n");
    return true;
  });
  serve("", "exec env API_KEY=open-sesame");
  call("http://ann:hunter2@" + first.address() + "/a", "headers, input",
       R"('{"X-Key": "${API_KEY}", "X-Plain": "1"}', 'body')");
  EXPECT_THAT(outcomes(), ElementsAre("succeeded: HTTP 200"));
  EXPECT_THAT(first.requests(),
              AllOf(SizeIs(2), testing::Each(AllOf(HasSubstr("sesame"), HasSubstr("Basic")))));
  EXPECT_THAT(other.requests(), ElementsAre(AllOf(StartsWith("POST /c"), EndsWith("body"),
                                                  Not(HasSubstr("X-")), Not(HasSubstr("Basic")))));
}

TEST_F(Http, RedirectsEndAndStayOnHttp) {
  const HttpServer loop(302, "", "Location: /again\r\n");
  const HttpServer to_file(302, "", "Location: file://" + (folder / "empty.json").string() + "\r\n");
  const HttpServer done(200);
  const HttpServer see_other(303, "", "Location: " + done.url() + "\r\n");
  serve();
  call(loop.url());
  call(to_file.url());
  call(see_other.url(), "input", "'once'");
  EXPECT_THAT(outcomes(3), ElementsAre("failed: HTTP 302: more than 10 redirects",
                                       "failed: HTTP 302: a redirect from http to file is not followed",
                                       "succeeded: HTTP 200, after a redirect turned POST into GET"));
  EXPECT_THAT(done.requests(), ElementsAre(AllOf(StartsWith("GET "), Not(HasSubstr("once")))));
}

TEST_F(Http, NoHeaderCanBeForgedOrSentWithoutItsSecret) {
  const HttpServer server(200);
  serve("", "exec env TICKD_TOKEN=own");
  call(server.url(), "headers, env", R"('{"A": "${V}"}', '{"V": "x\r\nB: y"}')");
  call(server.url(), "headers", R"('{"A": "${UNSET}"}')");
  call(server.url(), "headers", R"('{"A": "${TICKD_TOKEN}"}')");
  call(server.url(), "headers", R"('{"A": "x\r\nB: y"}')");
  EXPECT_THAT(outcomes(3), ElementsAre(HasSubstr("V holds a line break"),
                                       HasSubstr("UNSET, which is not set"), HasSubstr("not set")));
  EXPECT_TRUE(logs("TIMER_4: headers: A holds a line break"));
  EXPECT_THAT(server.requests(), IsEmpty());
  EXPECT_THAT(error_of([&] { call("file:///nothing"); }), HasSubstr("url: must start with http"));
}

TEST_F(Http, CertificatesAreVerified) {
  ASSERT_EQ(run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext "
                "subjectAltName=IP:127.0.0.1 -keyout key -out cert")
                .status,
            0);
  const Process server("cd " + folder.path().string() +
                       " && exec openssl s_server -www -accept 127.0.0.1:0 -key key -cert cert >tls 2>&1");
  ASSERT_TRUE(eventually([&] { return file("tls").find("ACCEPT") != std::string::npos; }));
  const std::string port = std::to_string(std::stoi(run("sed -n 's/ACCEPT.*://p' tls").out));
  serve();
  call("https://127.0.0.1:" + port);
  call("https://127.0.0.1:" + port, "env", R"('{"SSL_CERT_FILE": "cert"}')");
  call("https://localhost:" + port, "env", R"('{"SSL_CERT_FILE": "cert"}')");
  EXPECT_THAT(outcomes(3), ElementsAre(HasSubstr("failed: SSL certificate problem"), "succeeded: HTTP 200",
                                       StartsWith("failed: SSL")));
}

TEST_F(Http, OneRowIsAChatAlert) {
  const HttpServer chat(200);
  add("name, cron, url", "'page-me', '@manual', '" + chat.url() + "'");
  serve("--on-failure page-me");
  add_now("echo '<!channel> disk full'; exit 3", "name", "'dump'");
  ASSERT_TRUE(has_runs("task = 'page-me' AND status = 'succeeded'"));
  const std::string request = chat.requests().at(0);
  const auto summary = nlohmann::json::parse(request.substr(request.find("\r\n\r\n")));
  EXPECT_EQ(header_of(request, "Content-Type"), "application/json");
  EXPECT_EQ(summary["text"], "tickd: dump failed: exit status 3\n```\n&lt;!channel&gt; disk full\n```");
  EXPECT_EQ(summary["exit_code"], 3);
  EXPECT_EQ(summary["output"], "<!channel> disk full\n");
}

TEST_F(Http, AFloodOfRemindersIsSentOnceEachOverFewConnections) {
  const HttpServer server(200);
  serve("--max-running 16");
  sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO tasks "
      "(run_at, url, input) SELECT '2027-01-01', '" +
      server.url() + "', 'n' || i FROM n");
  ASSERT_TRUE(has_runs("status = 'succeeded'", 2000));
  std::set<std::string> bodies;
  for (const std::string& request : server.requests()) bodies.insert(request.substr(request.rfind('\n')));
  EXPECT_THAT(bodies, SizeIs(2000));
  EXPECT_THAT(server.requests(), SizeIs(2000));
  EXPECT_LT(server.connections(), 200);
}

}  // namespace
}  // namespace tickd::test
