# shellcheck shell=bash
# Completes ampt's commands and options, as its --help lists them.
_ampt() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help | sed -n 's/^  ampt \([a-z]*\) .*/\1/p')"
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --strategy ]]; then
    choices=$("$1" tune --help | sed -n 's/.*One of \(.*\);.*/\1/p' | tr -d ,)
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _ampt ampt
