#!/bin/bash
# A file of the library includes only from its own folder and from those before it in this list.
set -euo pipefail

order=(core device parallel sparse linalg assembly product krylov precond multigrid gamg composite
  solver eigen io gallery interop cairn c python)
declare -A place
for i in "${!order[@]}"; do place[${order[i]}]=$i; done

status=0
checked=0
while IFS=: read -r file line include; do
  from=${file#include/cairn/}
  from=${from#lib/}
  from=${from%%[/.]*}
  to=${include#*[<\"]cairn/}
  to=${to%%[/.]*}
  checked=$((checked + 1))
  if [[ -z ${place[$from]:-} || -z ${place[$to]:-} ]]; then
    echo "$file:$line: $from or $to is not in the list of $0"
    status=1
  elif ((place[$to] > place[$from])); then
    echo "$file:$line: $from may not include from $to"
    status=1
  fi
done < <(grep -rnE '^# *include [<"]cairn/' include lib |
  grep -v '^include/cairn/linalg/assembly.hpp:')  # it only lists the headers of assembly/

# A relative path would slip past the check above.
if grep -rnE '^# *include "\.\.' include lib; then status=1; fi
echo "$checked includes checked"
((checked > 0 && status == 0))
