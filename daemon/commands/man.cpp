// The man page, made from the commands' definitions.

#include "cli/command.hpp"

namespace tickd {
namespace {

constexpr std::string_view kStart = R"(.TH TICKD 1 "" "tickd )" TICKD_VERSION R"("
.nh
.ad l
.SH NAME
tickd \- a job scheduler whose tasks are rows in a SQLite table
.SH SYNOPSIS
.B tickd
.I COMMAND
.RI [ FLAGS ]
.SH DESCRIPTION
.B tickd serve
runs the tasks in a database, and follows edits to it live.
The other commands read and write that database, so only those that act on a job need a daemon.
A TASK is a name or an id.
A DURATION has a unit, as in 90s or 1h30m.
A TIME is local unless it has an offset, and may be now, or as +2h.
)";

constexpr std::string_view kEnd = R"(.SH EXIT STATUS
0 on success, 1 on failure or bad input, and 2 on wrong usage.
.B run \-\-wait
exits with the job's status, or 124 for a timeout.
.SH ENVIRONMENT
Each flag of
.B serve
has a variable, as TICKD_DB and TICKD_MAX_RUNNING do, and a key in the config file, which TICKD_CONFIG may name.
NO_COLOR turns colour off.
.SH FILES
.TP
.I /etc/tickd/tickd.json
The settings.
.TP
.I /usr/share/doc/tickd
The manual.
.SH SEE ALSO
.BR crontab (5),
.BR sqlite3 (1)
)";

std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) {
    const std::size_t special = std::string_view("\\-'~").find(c);
    out += special == std::string_view::npos ? std::string(1, c)
                                             : std::array{"\\e", "\\-", "\\(aq", "\\(ti"}.at(special);
  }
  return out;
}

void print_command(const Command& command) {
  fmt::print(".SS {}\n{}.\n.PP\n.RS\n.EX\n{}\n.EE\n.RE\n",
             roff(fmt::format("tickd {} {}", command.name, command.arguments.usage())), roff(command.summary),
             roff(command.example));
  for (const Flag& flag : command.all_flags()) {
    if (flag.name == "help" || flag.name == "config") continue;
    const std::string letter = flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "";
    fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(letter + "--" + flag.name), roff(flag.value_name),
               roff(flag.help));
  }
}

int man(const Invocation& /*invocation*/) {
  fmt::print("{}", kStart);
  for (const CommandGroup& group : all_commands()) {
    std::string title(group.title);
    for (char& c : title) c = static_cast<char>(std::toupper(c));
    fmt::print(".SH {}\n", title);
    for (const Command& command : group.commands) print_command(command);
  }
  fmt::print("{}", kEnd);
  return 0;
}

}  // namespace

Command man_command() {
  return {.name = "man",
          .summary = "Print the man page",
          .example = "tickd man | man -l -",
          .settings = {},
          .run = man};
}

}  // namespace tickd
