// The examples in the README and the manual, run page by page. No daemon serves them, so none of their jobs
// starts.

#include <algorithm>

#include "torture/torture.hpp"

namespace tickd::test {
namespace {

namespace fs = std::filesystem;

struct Block {
  std::string language;
  std::string text;
};

std::vector<Block> fenced_blocks(const std::string& page) {
  std::vector<Block> blocks;
  bool is_inside = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```")) {
      is_inside = !is_inside;
      if (is_inside) blocks.push_back({.language = line.substr(3)});
    } else if (is_inside) {
      blocks.back().text += line + '\n';
    }
  }
  return blocks;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// The line as it can run in the test's folder, or nothing if it needs a daemon, a server or another program.
std::optional<std::string> sandboxed(std::string line) {
  line = replaced(line, "build/tickd ", "tickd ");
  const auto has = [&](std::string_view part) { return line.find(part) != std::string::npos; };
  constexpr std::array kNeedMore{"tickd run ",   "tickd kill ", "tickd reload",
                                 "tickd status", "--follow",    "postgres"};
  if (!(line.starts_with("tickd ") || line.starts_with("sqlite3 ")) || std::ranges::any_of(kNeedMore, has))
    return std::nullopt;
  line = replaced(replaced(line, " /", " ./"), " ~/", " ./");
  if (!line.starts_with("tickd serve")) return line;
  line = replaced(line.substr(0, line.find_first_of("&#")), "0.0.0.0", "127.0.0.1");
  return replaced(line, ":8080", ":0") + " --check";
}

class Docs : public TortureTest {
 protected:
  /// What went wrong with the examples of a page, which run in order on a new database.
  [[nodiscard]] Rows faults_in(const std::string& page) {
    must(
        "rm -rf tasks.* demo var && mkdir -p etc/app var/backups && echo '@yearly true' >etc/app/crontab && "
        "tickd init && tickd init --db demo/tasks.db");
    faults_.clear();
    const int examples_before = examples_;
    for (const Block& block : fenced_blocks(page)) try_block(block);
    if (examples_ > examples_before) try_command("tickd check && tickd check --db demo/tasks.db");
    return faults_;
  }

  [[nodiscard]] int examples() const { return examples_; }

 private:
  void try_block(const Block& block) {
    if (block.language == "sql") {
      ++examples_;
      const std::string error = error_of([&] {
        sql(fmt::format("ATTACH '{}' AS state; {}", (folder / "tasks.state.db").string(), block.text));
      });
      if (error != "no error") faults_.push_back(block.text + error);
    } else if (block.language == "json" && block.text.starts_with('[')) {
      write_file(folder / "tasks.json", block.text);
    } else if (block.text.starts_with("$ ")) {
      try_transcript(block.text.substr(2));
    } else {
      for (const std::string& line : lines_of(replaced(block.text, "\\\n", ""))) try_line(line);
    }
  }

  /// A command, then what it prints.
  void try_transcript(const std::string& text) {
    const std::size_t end = text.find('\n');
    const std::optional<std::string> printed = try_line(text.substr(0, end));
    if (printed && *printed != text.substr(end + 1)) faults_.push_back(text + "but it prints:\n" + *printed);
  }

  std::optional<std::string> try_line(const std::string& line) {
    const std::optional<std::string> command = sandboxed(line);
    if (!command) return std::nullopt;
    ++examples_;
    return try_command(*command);
  }

  std::string try_command(const std::string& command) {
    const Result result = run("export HOME=$PWD XDG_DATA_HOME=$PWD; " + command);
    if (result.status != 0) faults_.push_back(command + '\n' + result.out + result.err);
    return result.out;
  }

  Rows faults_;
  int examples_ = 0;
};

TEST_F(Docs, ExamplesRun) {
  std::vector<fs::path> pages{SOURCE_FOLDER "/README.md"};
  for (const fs::path& path : fs::directory_iterator(SOURCE_FOLDER "/docs")) {
    if (path.extension() == ".md" && path.filename() != "cluster.md") pages.push_back(path);
  }
  for (const fs::path& page : pages) EXPECT_THAT(faults_in(read_file(page)), IsEmpty()) << page;
  EXPECT_GE(examples(), 20);
  report(fmt::format("{} examples", examples()));
}

TEST_F(Docs, ABrokenExampleIsCaught) {
  for (const char* example : {"sql\nINSERT INTO tasks (crom) VALUES ('@daily');",
                              "sql\nINSERT INTO tasks (cron) VALUES ('0 25 * * *');",
                              "sh\ntickd list --no-such-flag", "text\n$ tickd list --json\n[1]"})
    EXPECT_THAT(faults_in(fmt::format("```{}\n```\n", example)), SizeIs(1)) << example;
}

}  // namespace
}  // namespace tickd::test
