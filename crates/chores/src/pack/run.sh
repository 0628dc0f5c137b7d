#!/bin/sh
# Runs the packed tests and benchmarks on forgeblas~tensile and on forgeblas+tensile, then
# forgestream, then the checks of each profiler. It goes on after a failure, and exits 1 if there
# was one.
#
#   ./run [test [FILTER...] | bench [N...] | stream [OPTION...] | trace [N]]
set -u
cd "$(dirname "$0")" || exit 2
what=${1:-all}
case $what in
  all) set -- ;;
  test | bench | stream | trace) shift ;;
  *)
    echo "usage: $0 [test [FILTER...] | bench [N...] | stream [OPTION...] | trace [N]]" >&2
    exit 2
    ;;
esac
failed=

wanted() {
  [ "$what" = all ] || [ "$what" = "$1" ]
}

# on FOLDER PROGRAM [ARGUMENT...]
on() {
  folder=$1
  shift
  printf '\n== %s on %s\n' "$1" "$folder"
  LD_LIBRARY_PATH=$PWD/$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@" ||
    failed="$failed $1($folder)"
}

on_each_variant() {
  on fallback "$@"
  on tensile "$@"
}

if wanted test; then
  for program in tests/*; do
    # The c_api tests need a compiler and the checkout.
    on_each_variant "$program" --quiet --skip c_api "$@"
  done
fi
if wanted bench; then
  for program in bench/*; do
    on_each_variant "$program" "$@"
  done
fi
if wanted stream; then
  printf '\n== forgestream\n'
  ./forgestream --memcpy "$@" || failed="$failed forgestream"
fi
if wanted trace; then
  on traced/events ./trace_bench "${1:-@LU_SIZE@}" traced/*/lib
fi

if [ -n "$failed" ]; then
  printf '\nfailed:%s\n' "$failed"
  exit 1
fi
printf '\nall passed\n'
