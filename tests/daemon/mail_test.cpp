// `mailto`, through msmtp as the system's sendmail, to an SMTP server on loopback.

#include <fmt/core.h>

#include "daemon/fixture.hpp"
#include "daemon/loopback.hpp"

namespace tickd::test {
namespace {

using testing::AllOf;

class Mail : public DaemonTest {
 protected:
  void serve_with_mail() {
    write_file(
        folder / ".msmtprc",
        fmt::format("account default\nhost 127.0.0.1\nport {}\nfrom tickd@example.com\n", smtp_.port()));
    serve("", "mkdir bin; ln -s $(command -v msmtp) bin/sendmail; exec env HOME=$PWD PATH=$PWD/bin:$PATH");
  }

  /// Waits for `count` mails, and gives all that the client said for each.
  Rows mails(std::size_t count) {
    const auto copy = [&] {
      const std::scoped_lock lock(mutex_);
      return mails_;
    };
    EXPECT_TRUE(eventually([&] { return copy().size() >= count; }));
    return copy();
  }

 private:
  void converse(Peer& peer) {
    std::string said;
    peer.write("220 test\r\n");
    for (std::string line; !(line = peer.read_until("\r\n")).empty();) {
      said += line;
      if (line == "DATA\r\n") {
        peer.write("354 go on\r\n");
        said += peer.read_until("\r\n.\r\n");
        const std::scoped_lock lock(mutex_);
        mails_.push_back(said);
      }
      peer.write(line.find("refused") == std::string::npos ? "250 ok\r\n" : "550 no such user\r\n");
    }
  }

  std::mutex mutex_;
  Rows mails_;
  LoopbackServer smtp_{[this](Peer& peer) { converse(peer); }};
};

TEST_F(Mail, CarriesOutputAndFailuresButNotSilence) {
  serve_with_mail();
  add_now("true", "mailto", "'quiet@example.com'");
  add_now("echo one; echo .; printf '%2000s' two", "name, mailto, env",
          R"('talk', 'a@example.com, b@example.com', '{"MAILFROM": "me@example.com"}')");
  EXPECT_THAT(mails(1),
              ElementsAre(AllOf(HasSubstr("MAIL FROM:<me@example.com>"),
                                HasSubstr("RCPT TO:<a@example.com>\r\nRCPT TO:<b@example.com>"),
                                HasSubstr(": talk succeeded\r\n"), HasSubstr("\r\n\r\none\r\n..\r\n"),
                                HasSubstr("two"), Not(HasSubstr(std::string(999, ' '))))));
  add_now("sleep 60", "name, mailto, timeout", "'slow', 'a@example.com', '50ms'");
  EXPECT_THAT(mails(2), ElementsAre(testing::_, AllOf(HasSubstr(": slow timed out\r\n"),
                                                      HasSubstr("its timeout of 50ms"))));
}

TEST_F(Mail, NoHeaderOrOptionCanBeInjected) {
  serve_with_mail();
  for (const char* bad : {"'-Cfile'", "'a@example.com' || char(10) || 'Bcc: b@example.com'", "'|cat'",
                          "'/tmp/file'", "'a, -X'"})
    add_now("echo x", "mailto", bad);
  EXPECT_TRUE(logs("is not a plain address", 5));
  add_now("echo Bcc: c@example.com", "name, mailto, env",
          R"('x' || char(13, 10) || 'Bcc: b@example.com', 'a@example.com', '{"MAILFROM": "-Cfile"}')");
  const std::string mail = mails(1).at(0);
  EXPECT_EQ(occurrences(mail, "RCPT TO"), 1);
  EXPECT_THAT(mail, AllOf(Not(HasSubstr("\nBcc: b")), HasSubstr("\r\n\r\nBcc: c"),
                          HasSubstr("MAIL FROM:<tickd@example.com>")));
}

TEST_F(Mail, ARefusalIsLogged) {
  serve_with_mail();
  add_now("echo x", "mailto", "'refused@example.com'");
  EXPECT_TRUE(logs("ERROR TIMER_1: the mail about run 1 was not sent"));
  EXPECT_THAT(log(), HasSubstr("no such user"));
}

TEST_F(Mail, WithNoSendmailTheLogSaysSoAtLoad) {
  if (run("PATH=$PATH:/usr/sbin:/usr/lib command -v sendmail").status == 0)
    GTEST_SKIP() << "this machine has a sendmail";
  add("name, cron, command, mailto", "'nightly', '@daily', 'true', 'root'");
  serve();
  EXPECT_THAT(log(), HasSubstr("WARN  TIMER_1 (nightly): mailto: there is no sendmail program"));
}

}  // namespace
}  // namespace tickd::test
