// What a job's process gets, and how it ends.

#include <algorithm>

#include <sys/xattr.h>

#include "daemon/fixture.hpp"

namespace tickd::test {
namespace {

using Jobs = DaemonTest;

TEST_F(Jobs, GetTheirVariablesAndNoneOfTheDaemons) {
  serve("",
        "exec env -i PATH=$PATH KEPT=1 DROPPED=1 TICKD_DB=tasks.db TICKD_TOKEN=secret NOTIFY_SOCKET=x "
        "WATCHDOG_USEC=1 LISTEN_FDS=1");
  add("name, run_at, argv, env",
      R"('n', '2027-01-01 10:00', '["env"]', '{"PATH": "/usr/bin:/bin", "OWN": "a $b", "DROPPED": null}')");
  EXPECT_THAT(lines_of(output()),
              testing::UnorderedElementsAre("PATH=/usr/bin:/bin", "KEPT=1", "OWN=a $b", "TICKD_TASK_ID=1",
                                            "TICKD_TASK=n", "TICKD_RUN_ID=1", "TICKD_ATTEMPT=1",
                                            "TICKD_SCHEDULED_AT=2027-01-01T10:00:00.000Z",
                                            testing::StartsWith("TICKD_RUN_KEY=")));
}

TEST_F(Jobs, GetNoDescriptorsOrSignalSettings) {
  serve("", "ulimit -n $(ulimit -Hn); ulimit -Sn 999; umask 022; trap '' INT USR1; exec 7<hold; exec");
  add_now("ls /proc/$$/fd; ulimit -n; umask; exec grep -E 'Sig(Ign|Blk)' /proc/self/status");
  EXPECT_EQ(output(), "0\n1\n2\n999\n0022\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST_F(Jobs, GetInputFolderShellAndAnOrdinaryPercent) {
  serve("", "mkdir -p home/sub; exec env HOME=$PWD/home");
  add_now(R"(wc -c; basename "$PWD"; echo ${BASH_VERSION:+bash}; date -d @0 "+%Y")", "input, workdir, env",
          R"(zeroblob(3000000), '~/sub', '{"SHELL": "bash"}')");
  EXPECT_EQ(output(), "3000000\nsub\nbash\n1970\n");
}

TEST_F(Jobs, ArgvIsNeverInterpreted) {
  serve();
  add("run_at, argv", R"('2020-01-01', '["printf", "%s|", "$(id); *", ""]')");
  EXPECT_EQ(output(), "$(id); *||");
}

TEST_F(Jobs, EachFailureSaysWhy) {
  add("run_at, argv", R"('2020-01-01', '["no-such-program"]'), ('2020-01-01', '["./hold"]')");
  add_now("true", "workdir", "'/no/such/folder'");
  add_now("true", "run_as", "'no-such-account'");
  add_now("kill -USR1 $$");
  add_now("exit 3");
  serve();
  ASSERT_TRUE(has_runs("status = 'failed'", 6));
  EXPECT_THAT(state("SELECT exit_code, detail FROM runs ORDER BY task_id"),
              ElementsAre("|could not start: cannot run no-such-program: No such file or directory",
                          HasSubstr("./hold: Permission denied"),
                          HasSubstr("cannot enter the workdir /no/such/folder"),
                          HasSubstr("there is no account"), HasSubstr("signal 10"), "3|exit status 3"));
}

TEST_F(Jobs, RunAsDropsEveryPrivilege) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  serve("", "exec env SECRET=1 setpriv --groups 4,5");
  add_now(
      "grep -E '^(Uid|Gid|Groups|CapEff|CapPrm)' /proc/$$/status | xargs; echo $USER $SECRET $PWD "
      ">/dev/stdout",
      "run_as", "'nobody'");
  EXPECT_EQ(output(),
            "Uid: 65534 65534 65534 65534 Gid: 65534 65534 65534 65534 Groups: 65534 CapPrm: "
            "0000000000000000 CapEff: 0000000000000000\nnobody /\n");
}

TEST_F(Jobs, ARunEndsWithItsShellAndItsChildrenLiveOn) {
  serve();
  add_now("(" + std::string(kBlock) + "; echo late) & echo $! >pids; echo ok");
  EXPECT_EQ(output(), "ok\n");
  EXPECT_TRUE(is_alive(pids(1).front()));
  release();
  EXPECT_TRUE(logs("| late"));
}

TEST_F(Jobs, ATimeoutEndsTheWholeTree) {
  write_file(folder / "child", std::string("echo $$ >>pids; ") + kBlock);
  serve();
  add_now(
      "setsid sh child & (setsid sh child &); (env -i sh child &); (trap '' TERM; exec setsid env -i sh "
      "child) & timeout 300 sh child | cat",
      "timeout", "'2s'");
  const std::vector<pid_t> tree = pids(5);
  ASSERT_TRUE(has_runs("status = 'timed_out'"));
  EXPECT_EQ(std::ranges::count_if(tree, is_alive), 0);
}

/// A cgroup of the test's own, marked as systemd marks one that it delegates. Empty if none can be made.
std::filesystem::path make_delegated_cgroup(const std::string& name) {
  const std::string cgroups = read_file("/proc/self/cgroup");
  const std::string own = lines_of(cgroups.substr(cgroups.find("0::") + 3)).front();
  for (const std::string mount : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    std::filesystem::path cgroup = std::filesystem::path(mount + own) / name;
    std::error_code error;
    if (!exists(cgroup.parent_path() / "cgroup.controllers") || !create_directory(cgroup, error)) continue;
    setxattr(cgroup.c_str(), "trusted.delegate", "1", 1, 0);
    return cgroup;
  }
  return {};
}

TEST_F(Jobs, ADelegatedCgroupCatchesAChildThatShedsEveryTie) {
  const std::filesystem::path cgroup = make_delegated_cgroup(folder.path().filename());
  if (cgroup.empty()) GTEST_SKIP() << "needs a writable cgroup";
  write_file(folder / "child", std::string("echo $$ >>pids; ") + kBlock);
  serve("", "echo $$ >" + (cgroup / "cgroup.procs").string() + "; exec");
  add_now(std::string("(setsid env -i sh child &); ") + kBlock, "timeout", "'2s'");
  const pid_t escapee = pids(1).front();
  EXPECT_TRUE(has_runs("status = 'timed_out'"));
  EXPECT_FALSE(is_alive(escapee));
  release();
  kill_daemon();
  EXPECT_TRUE(eventually([&] { return rmdir(cgroup.c_str()) == 0; })) << "the job's cgroup was left behind";
}

TEST_F(Jobs, AsPidOneItReapsOrphansAndLosesNoStatus) {
  const std::string as_init = "unshare --pid --fork --mount-proc --kill-child";
  if (run(as_init + " true").status != 0) GTEST_SKIP() << "needs a pid namespace";
  sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) INSERT INTO tasks "
      "(run_at, command) SELECT '2020-01-01', '(sleep 0.1 &); exit 3' FROM n");
  serve("", "exec " + as_init);
  EXPECT_THAT(log(), HasSubstr("pid 1,"));
  EXPECT_TRUE(has_runs("exit_code = 3", 1000));
  const auto children_of = [](const std::string& pid) {
    return "$(cat /proc/" + pid + "/task/*/children | xargs)";
  };
  const std::string count_children = "echo " + children_of(children_of(std::to_string(daemon.value().pid())));
  EXPECT_TRUE(eventually([&] { return run(count_children).out == "\n"; }));
  kill_daemon();
}

TEST_F(Jobs, GigabytesOfOutputTakeFlatMemoryAndABoundedLog) {
  serve();
  const auto peak_kib = [&] {
    const std::string status = read_file("/proc/" + std::to_string(daemon.value().pid()) + "/status");
    return std::stol(status.substr(status.find("VmHWM:") + 6));
  };
  const long before = peak_kib();
  add_now("echo first; head -c 1G /dev/zero | tr '\\0' x; echo; yes | head -c 1G; echo last");
  const std::string kept = output();
  EXPECT_THAT(kept, testing::StartsWith("first\nxxx"));
  EXPECT_THAT(kept, testing::EndsWith("y\nlast\n"));
  EXPECT_THAT(kept, HasSubstr("[tickd: 2147418124 bytes cut here]"));
  EXPECT_LT(kept.size(), 66'000U);
  EXPECT_LT(peak_kib() - before, 40'000);
  EXPECT_TRUE(logs("left out of the log"));
  EXPECT_LT(log().size(), 5'000'000U);
}

}  // namespace
}  // namespace tickd::test
