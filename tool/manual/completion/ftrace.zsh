#compdef ftrace
# Completion of ftrace for zsh.

local -a specs subcommands=(
  # COMMANDS
)

if (( CURRENT == 2 )) && [[ $PREFIX == -* ]]; then
  _arguments '--help[Print the help]' '--version[Print the version]'
  return
elif (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
  _describe command subcommands
  return
fi

shift words
(( CURRENT-- ))
case $words[1] in
  # GRAMMARS
esac
_arguments -S : $specs
