#!/bin/sh
# Runs the packed tests, then the benchmarks, on forgeblas~tensile and on forgeblas+tensile.
# It goes on after a failure, and exits 1 if there was one.
#
#   ./run [test [FILTER...] | bench [N...]]
set -u
cd "$(dirname "$0")" || exit 2
what=${1:-all}
case $what in
  all | test | bench) [ $# -eq 0 ] || shift ;;
  *) echo "usage: $0 [test [FILTER...] | bench [N...]]" >&2; exit 2 ;;
esac
failed=

# on_each_variant PROGRAM [ARGUMENT...]
on_each_variant() {
  for variant in fallback tensile; do
    printf '\n== %s on %s\n' "$1" "$variant"
    LD_LIBRARY_PATH=$PWD/$variant/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@" ||
      failed="$failed $1($variant)"
  done
}

if [ "$what" != bench ]; then
  for program in tests/*; do
    # The c_api tests need a compiler and the checkout.
    on_each_variant "$program" --quiet --skip c_api "$@"
  done
fi
if [ "$what" != test ]; then
  for program in bench/*; do
    on_each_variant "$program" "$@"
  done
fi

if [ -n "$failed" ]; then
  printf '\nfailed:%s\n' "$failed"
  exit 1
fi
printf '\nall passed\n'
