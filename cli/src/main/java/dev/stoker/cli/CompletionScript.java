package dev.stoker.cli;

import dev.stoker.model.TaskState;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** One completion script for bash and zsh. Only the list of jobs starts Stoker; what it cannot offer is a file name. */
final class CompletionScript {
    private static final String SCRIPT = """
            # Sets verbs, options, valued (OPTION:KIND for those with a value) and operand (a KIND) for a verb.
            _stoker_verb() {
              case $1 in
            @VERBS@  esac
            }

            # Takes the words up to the cursor. Sets offers, and sets fallback to files or commands for when none fits.
            _stoker_offer() {
              local verb=stoker verbs options valued operand kind= queue=${STOKER_QUEUE-} word
              offers=() fallback=files
              _stoker_verb stoker
              while (($# > 1)); do
                word=$1
                shift
                if [[ -n $kind ]]; then
                  [[ $kind == queue ]] && queue=$word
                  kind=
                elif [[ $word == -- ]]; then
                  (($# == 1)) && fallback=commands
                  return
                elif [[ $valued == *" $word:"* ]]; then
                  kind=${valued#*" $word:"} kind=${kind%% *}
                elif [[ $verbs == *" $word "* ]]; then
                  verb+=" $word"
                  _stoker_verb "$verb"
                fi
              done
              local list=$verbs lead=
              [[ -z $kind && $1 == -* ]] && kind=options
              case ${kind:-$operand} in
                options) list=$options ;;
                jobs) list=$(STOKER_QUEUE=$queue timeout 5 "$program" completion --jobs 2>/dev/null </dev/null) ;;
                states) list='@STATES@' lead=${1%"${1##*,}"} ;;
                *) [[ -z $kind ]] || list= ;;
              esac
              for word in $(printf %s "$list"); do
                [[ $lead$word == "$1"* ]] && offers+=("$lead$word")
              done
            }

            _stoker_bash() {
              local IFS=$' \\t\\n' offers fallback program=${1/#\\~/$HOME} typed=() word i
              # Bash makes words of the = in --state=failed and of each : in a URL.
              for ((i = 1; i <= COMP_CWORD; i++)); do
                word=${COMP_WORDS[i]}
                if ((i > 1)) && [[ $word == : || ${COMP_WORDS[i - 1]} == : ||
                  ($word == = || ${COMP_WORDS[i - 1]} == =) && ${typed[-1]} != --* ]]; then
                  typed[-1]+=$word
                elif [[ $word != = ]]; then
                  typed+=("$word")
                elif ((i == COMP_CWORD)); then
                  typed+=("")
                fi
              done
              _stoker_offer "${typed[@]}"
              COMPREPLY=("${offers[@]}")
              if [[ $fallback == commands && -n $2 && $2 != */* ]]; then
                mapfile -t COMPREPLY < <(compgen -c -- "$2")
              fi
            }

            _stoker_zsh() {
              local offers fallback program=${words[1]/#\\~/$HOME} option
              [[ $PREFIX == --*=* ]] && option=${PREFIX%%=*} && compset -P 1 '*='
              _stoker_offer "${words[@]:1:$((CURRENT - 2))}" $option "$PREFIX"
              compadd -a offers && return
              if [[ $fallback == commands ]]; then _command_names -e; else _files; fi
            }

            if [[ -n ${ZSH_VERSION-} ]]; then
              type compdef >/dev/null || { autoload -U compinit && compinit; }
              compdef _stoker_zsh stoker
            else
              complete -o bashdefault -o default -F _stoker_bash stoker
            fi""";

    private CompletionScript() {}

    static String of(CommandSpec root) {
        return SCRIPT.replace("@VERBS@", cases(root))
                .replace(
                        "@STATES@",
                        Stream.of(TaskState.values()).map(TaskState::label).collect(Collectors.joining(" ")));
    }

    private static String cases(CommandSpec verb) {
        List<CommandSpec> verbs = verb.subcommands().values().stream()
                .map(line -> line.getCommandSpec())
                .filter(spec -> !spec.usageMessage().hidden())
                .distinct()
                .toList();
        List<OptionSpec> options =
                verb.options().stream().filter(option -> !option.hidden()).toList();
        Stream<String> valued = options.stream()
                .filter(option -> option.arity().min() > 0)
                .flatMap(option -> Stream.of(option.names()).map(name -> name + ":" + kind(option)));
        return "    '" + verb.qualifiedName() + "') verbs="
                + list(verbs.stream().map(CommandSpec::name))
                + " options=" + list(options.stream().flatMap(option -> Stream.of(option.names())))
                + " valued=" + list(valued)
                + " operand="
                + verb.positionalParameters().stream()
                        .findFirst()
                        .map(CompletionScript::kind)
                        .orElse("")
                + " ;;\n"
                + verbs.stream().map(CompletionScript::cases).collect(Collectors.joining());
    }

    private static String kind(ArgSpec argument) {
        if (argument instanceof OptionSpec option && option.longestName().equals("--queue")) {
            return "queue";
        }
        return switch (argument.paramLabel()) {
            case "JOB", "TASK", "JOB|TASK" -> "jobs";
            case "STATE" -> "states";
            default -> "other";
        };
    }

    private static String list(Stream<String> words) {
        return words.collect(Collectors.joining(" ", "' ", " '"));
    }
}
