// Shell completion, made from the commands' definitions. A task's name is never run as shell code.

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "cli/command.hpp"

namespace tickd {
namespace {

constexpr std::string_view kBashStart = R"sh(_tickd_tasks() {
  local name i where=()
  for ((i = 2; i < COMP_CWORD - 1; i++)); do
    case ${COMP_WORDS[i]} in
      --db | --config)
        name=${COMP_WORDS[i + 1]}
        [[ $name != = ]] || name=${COMP_WORDS[i + 2]}
        where+=("${COMP_WORDS[i]}" "${name/#\~/$HOME}")
        ;;
    esac
  done
  while IFS= read -r name; do
    printf -v name %q "$name"
    [[ $name != "$word"* ]] || COMPREPLY+=("$name")
  done < <("${COMP_WORDS[0]}" list --names "${where[@]}" 2>/dev/null)
}

_tickd() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} flags='' wanted='' choice
  COMPREPLY=()
  case $((COMP_CWORD == 1))${COMP_WORDS[1]} in
)sh";

constexpr std::string_view kBashEnd = R"sh(  esac
  [[ $word != -* ]] || wanted=$flags
  case $wanted in
    TASK) _tickd_tasks ;;
    FILE) compopt -o default 2>/dev/null ;;
    *) for choice in ${wanted//|/ }; do [[ $choice != "$word"* ]] || COMPREPLY+=("$choice"); done ;;
  esac
}
complete -F _tickd tickd
)sh";

constexpr std::string_view kZshStart = R"sh(#compdef tickd

_tickd_tasks() {
  local -a names where
  [[ -z ${opt_args[--db]} ]] || where+=(--db ${${(Q)opt_args[--db]}/#\~/$HOME})
  [[ -z ${opt_args[--config]} ]] || where+=(--config ${${(Q)opt_args[--config]}/#\~/$HOME})
  names=(${(f)"$($program list --names $where 2>/dev/null)"})
  compadd -a names
}

_tickd() {
  local program=$words[1]
)sh";

constexpr std::string_view kZshEnd = R"sh(  esac
}

if [[ $funcstack[1] == _tickd ]]; then _tickd "$@"; else compdef _tickd tickd; fi
)sh";

bool is_choice(std::string_view value_name) { return value_name.find('|') != std::string_view::npos; }
bool is_completed(std::string_view value_name) {
  return value_name == "TASK" || value_name == "FILE" || is_choice(value_name);
}

std::string bash_case(const Command& command) {
  std::string flags;
  std::string values;
  for (const Flag& flag : command.all_flags()) {
    flags += "|--" + flag.name;
    if (!flag.value_name.empty())
      values += fmt::format("        --{}) wanted='{}' ;;\n", flag.name,
                            is_completed(flag.value_name) ? flag.value_name : "");
  }
  return fmt::format(
      "    0{})\n      flags='{}'\n      case $previous in\n{}        *) wanted='{}' ;;\n      esac\n      "
      ";;\n",
      command.name, flags, values, is_completed(command.arguments.name) ? command.arguments.name : "");
}

std::string bash_script() {
  std::string names;
  std::string cases;
  for (const CommandGroup& group : all_commands()) {
    for (const Command& command : group.commands) {
      names += fmt::format("|{}", command.name);
      cases += bash_case(command);
    }
  }
  return fmt::format("{}    1*) wanted='{}' flags='--help|--version' ;;\n{}{}", kBashStart, names, cases,
                     kBashEnd);
}

std::string zsh_action(std::string_view value_name) {
  if (value_name == "TASK") return ":task:_tickd_tasks";
  if (value_name == "FILE") return ":file:_files";
  return is_choice(value_name)
             ? fmt::format(":value:({})", boost::replace_all_copy(std::string(value_name), "|", " "))
             : ":value: ";
}

std::string zsh_case(const Command& command) {
  std::string text = fmt::format("    {})\n      _arguments -S", command.name);
  for (const Flag& flag : command.all_flags()) {
    const bool is_switch = flag.value_name.empty();
    text +=
        " \\\n        " + shell_word(fmt::format("*--{}{}[{}]{}", flag.name, is_switch ? "" : "=", flag.help,
                                                 is_switch ? "" : zsh_action(flag.value_name)));
  }
  if (command.arguments.most > 0)
    text += " \\\n        " +
            shell_word((command.arguments.most > 1 ? "*" : "1") + zsh_action(command.arguments.name));
  return text + "\n      ;;\n";
}

std::string zsh_script() {
  std::string names;
  std::string cases;
  for (const CommandGroup& group : all_commands()) {
    for (const Command& command : group.commands) {
      names += fmt::format("\n    {}", shell_word(fmt::format("{}:{}", command.name, command.summary)));
      cases += zsh_case(command);
    }
  }
  return fmt::format(
      "{}  local -a known=({})\n  if ((CURRENT == 2)); then\n    _describe command known\n    return\n  fi\n "
      " shift words\n  ((CURRENT--))\n  case $words[1] in\n{}{}",
      kZshStart, names, cases, kZshEnd);
}

int completion(const Invocation& invocation) {
  const std::string& shell = invocation.arguments.front();
  if (shell != "bash" && shell != "zsh") throw UsageError("completion is for bash or zsh");
  fmt::print("{}", shell == "bash" ? bash_script() : zsh_script());
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a script that completes commands, flags and tasks",
          .example = "source <(tickd completion bash)",
          .arguments = {.name = "bash|zsh", .least = 1, .most = 1},
          .settings = {},
          .run = completion};
}

}  // namespace tickd
