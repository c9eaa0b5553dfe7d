// SIGHUP and `tickd reload`, and what the daemon tells systemd.

#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/cli_fixture.hpp"
#include "daemon/loopback.hpp"

namespace tickd::test {
namespace {

class Reload : public CliTest {
 protected:
  /// From a copy of the binary, which a test can replace.
  void serve_copy(const std::string& flags = "") {
    ok("mkdir bin; cp $(command -v tickd) bin");
    serve(flags, "exec env PATH=$PWD/bin:$PATH");
  }
};

TEST_F(Reload, AnUpgradeDuringABackupKeepsItsOutputAndStatus) {
  serve_copy("--output-limit 20");
  add_now(std::string("echo $$ >pids; seq 100; ") + kBlock + "; echo end; exit 3", "name, mutex",
          "'offsite', 'm'");
  add_now("echo twin >>pids", "mutex", "'m'");
  ASSERT_TRUE(logs("| 100"));
  ok("cp bin/tickd bin/new; mv bin/new bin/tickd; tickd reload; tickd reload");
  EXPECT_EQ(std::filesystem::read_symlink("/proc/" + std::to_string(daemon.value().pid()) + "/exe"),
            folder / "bin/tickd");
  EXPECT_THAT(state("SELECT status FROM runs"), ElementsAre("running", "waiting"));
  EXPECT_THAT(ok("tickd logs offsite --follow | { read -r line; rm hold; cat; }"),
              testing::EndsWith("\n100\nend\n"));
  EXPECT_EQ(output(), "1\n2\n3\n4\n5\n\n[tickd: 276 bytes cut here]\n9\n100\nend\n");
  EXPECT_THAT(state("SELECT status, exit_code FROM runs WHERE id = 1"), ElementsAre("failed|3"));
  EXPECT_TRUE(logs("(offsite) | end"));
}

TEST_F(Reload, KeepsTimeoutsAndThePipesOfChildrenLeftBehind) {
  serve();
  add_now(std::string("{ ") + kBlock + "; echo still heard; } &");
  add_now("sleep 60", "timeout", "'2s'");
  ASSERT_TRUE(has_runs("status IN ('succeeded', 'running')", 2));
  ok("tickd reload");
  release();
  EXPECT_TRUE(logs("TIMER_1 | still heard"));
  EXPECT_TRUE(has_runs("status = 'timed_out'"));
}

TEST_F(Reload, TakesUpNewSettingsAndZoneData) {
  ok("mkdir -p zones/My; cp $TZDIR/Asia/Kolkata zones/My/Zone");
  add("cron, timezone", "'0 0 0 1 1 ? 2100', 'My/Zone'");
  serve("", "umask 022; exec env TZDIR=$PWD/zones");
  write_file(folder / "empty.json", R"({"log_format": "json"})");
  ok("cp $TZDIR/Asia/Shanghai zones/My/Zone; tickd reload");
  sql("UPDATE tasks SET description = 'x'");
  EXPECT_TRUE(logs("next at 2099-12-31T16:00:00.000Z\"}"));
  add_now("umask; env | grep HANDOVER; ls /proc/$$/fd; grep SigBlk /proc/self/status");
  EXPECT_EQ(output(), "0022\n0\n1\n2\nSigBlk:\t0000000000000000\n");
}

TEST_F(Reload, ABadConfigOrBinaryChangesNothing) {
  add("interval", "'10ms'");
  serve_copy();
  const auto refuses = [&](const std::string& change, const std::string& why) {
    EXPECT_THAT(run(change + "; tickd reload --config /dev/null"), fails_with(1, why));
    EXPECT_TRUE(logs("succeeded", occurrences(log(), "succeeded") + 2));
  };
  refuses(R"(echo '{"max_running": 0}' >empty.json)", "max_running");
  refuses(R"(echo '{"log_file": "/dev/null/log"}' >empty.json)", "log_file");
  refuses("echo {} >empty.json; rm bin/tickd", "No such file");
  refuses("cp /bin/true bin/tickd", "not a tickd");
  refuses("head -c 9000 $(command -v tickd) >bin/tickd", "the new binary failed");
  EXPECT_EQ(occurrences(log(), "tickd ready"), 1);
}

TEST_F(Reload, AnOlderBinaryLeavesANewerDatabaseAlone) {
  sql("UPDATE tickd_meta SET schema_version = 99");
  for (const char* command : {"tickd serve --check", "tickd serve", "tickd add a --cron @daily"})
    EXPECT_THAT(run(command), fails_with(1, "is from a newer tickd"));
}

TEST_F(Reload, UnderLoadLosesAndDoublesNothing) {
  const HttpServer server([](Peer& peer, const std::string&) {
    std::this_thread::sleep_for(30ms);
    peer.respond(200);
    return true;
  });
  const std::string witness = "'sleep 0.02; echo $TICKD_RUN_ID >>witness'";
  add("interval, overlap, missed, command",
      "'15ms', 'allow', 'once', " + witness + "), ('50ms', 'queue', 'all', " + witness);
  add("interval, overlap, url", "'10ms', 'allow', '" + server.url() + "'");
  serve("--history-runs 1000000");
  ok("for i in $(seq 12); do tickd reload || exit; sleep 0.03; done");
  stop_daemon();
  EXPECT_EQ(count_runs("started_at NOT NULL AND status <> 'succeeded'"), 0);
  EXPECT_EQ(lines_of(ok("sort -n witness")),
            state("SELECT id FROM runs WHERE task_id < 3 AND started_at NOT NULL ORDER BY id"));
  EXPECT_EQ(server.requests().size(), count_runs("task_id = 3 AND started_at NOT NULL"));
}

TEST_F(Reload, AStopDuringOneIsObeyed) {
  for (int wait = 0; wait < 24; wait += 3) {
    serve();
    daemon.value().signal(SIGHUP);
    std::this_thread::sleep_for(Duration{wait});
    stop_daemon();
  }
}

using Systemd = CliTest;

TEST_F(Systemd, HearsOfReadinessReloadsAndTheLoopsHealth) {
  const Descriptor listener(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (folder / "notify").string().copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const auto hears = [&](const std::string& text) {
    return eventually([&] {
      std::string message(512, '\0');
      return recv(listener.get(), message.data(), message.size(), 0) > 0 &&
             message.find(text) != std::string::npos;
    });
  };
  add("cron", "'@yearly'");
  serve("", "exec env NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=2000000");
  EXPECT_TRUE(hears("READY=1\nWATCHDOG=1\nSTATUS=1 scheduled, 0 running"));
  EXPECT_TRUE(hears("WATCHDOG=1"));
  daemon.value().signal(SIGHUP);
  EXPECT_TRUE(hears("RELOADING=1") && hears("READY=1"));
  daemon.value().signal(SIGTERM);
  EXPECT_TRUE(hears("STOPPING=1"));
}

TEST_F(Systemd, JournalLinesHaveAPriorityAndNoTime) {
  add("cron", "'0 25 * * *'");
  serve("--log-file t.log", "touch log; exec env JOURNAL_STREAM=$(stat -c %d:%i log)");
  stop_daemon();
  EXPECT_THAT(log(), AllOf(StartsWith("<6>tickd 0."), HasSubstr("\n<3>TIMER_1: cron: hour 25")));
  EXPECT_THAT(file("t.log"), HasSubstr("Z ERROR TIMER_1: cron"));
}

}  // namespace
}  // namespace tickd::test
