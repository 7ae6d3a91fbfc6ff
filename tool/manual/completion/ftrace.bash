# Completion of ftrace for bash, with bash-completion.

# Completes $cur as a value of the kind $1. The choices follow the kind `words`.
_ftrace_offer() {
  case $1 in
    words) mapfile -t COMPREPLY < <(compgen -W "${*:2}" -- "$cur") ;;
    file) _filedir ;;
    folder) _filedir -d ;;
    process) _pids ;;
    signal) _signals ;;
  esac
}

# If the cursor is at the program that `ftrace run` is given or after it, completes for that program.
_ftrace_program() {
  local first before i length=0
  for ((first = 2; first <= cword; first++)); do
    [[ ${words[first]} == -* ]] || break
    [[ ${words[first]} == -- && $first -lt $cword ]] && ((first++)) && break
  done
  ((first <= cword)) || return
  # COMP_WORDS is also split at each "=" and ":", so it has other indices.
  printf -v before %s "${words[@]:0:first}"
  for ((i = 0; length < ${#before}; i++)); do ((length += ${#COMP_WORDS[i]})); done
  _command_offset "$i"
  return 0
}

_ftrace() {
  local cur prev words cword split operand=none value
  local -A flags=()
  local commands=(
    # COMMANDS
  )
  _init_completion -s -n : || return

  if ((cword == 1)); then
    _ftrace_offer words "${commands[@]}" help --help --version
    return
  fi
  case ${words[1]} in
    help) operand="words ${commands[*]}" ;;
    # GRAMMARS
  esac
  [[ $operand == program ]] && _ftrace_program && return

  if [[ ${words[cword]} == --*=* ]]; then
    value=${flags[$prev]-${flags[$prev=]-none}}
  elif [[ ${flags[$prev]-none} != none ]]; then
    value=${flags[$prev]}
  elif [[ $cur == -* ]]; then
    value="words ${!flags[*]}"
  else
    value=$operand
  fi
  _ftrace_offer "${value%% *}" "${value#* }"
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -F _ftrace ftrace
