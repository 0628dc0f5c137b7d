#!/bin/bash
# What the GitHub action and the GitLab component run: `gfxforge verify` or `gfxforge audit`.
# Their inputs arrive in variables, and are never read as shell text.
set -euo pipefail
# In both engines' own patterns, ** stands for any number of folders.
shopt -s globstar

source=$(cd "$(dirname "$0")/.." && pwd)
reports=${GFXFORGE_CHECK_REPORTS:-gfxforge-report}

refuse() {
    echo "error: $1" >&2
    exit 2
}

# The lines of an input, less blank ones and the spaces around each.
lines() { sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d' <<<"$1"; }

# A report of an earlier check must not pass for this one's.
rm -f -- "$reports"/report.{json,xml,sarif,md,html}

command=$(lines "${GFXFORGE_CHECK_COMMAND:-verify}")
[[ $command = verify || $command = audit ]] || refuse "\`command\` is verify or audit, and not '$command'"

paths=()
while IFS= read -r line; do
    if [ -e "$line" ]; then
        paths+=("$line")
        continue
    fi
    mapfile -t matches < <(compgen -G "$line" | sort)
    [ ${#matches[@]} != 0 ] || refuse "no file matches '$line'; \`paths\` takes one path or pattern on each line"
    paths+=("${matches[@]}")
done < <(lines "${GFXFORGE_CHECK_PATHS:-}")
[ ${#paths[@]} != 0 ] || refuse "\`paths\` is empty; name what to check"

options=()
for option in target assume require waivers; do
    input=GFXFORGE_CHECK_${option^^}
    while IFS= read -r line; do options+=("--$option=$line"); done < <(lines "${!input:-}")
done
# xargs takes quotes as a shell does, and expands nothing.
words=$(lines "${GFXFORGE_CHECK_ARGUMENTS:-}" | xargs -r printf '%s\n') || refuse "a quote in \`arguments\` is not closed"
[ -z "$words" ] || mapfile -t -O ${#options[@]} options <<<"$words"
for report in json=json junit=xml sarif=sarif markdown=md html=html; do
    options+=("--report=${report%=*}=$reports/report.${report#*=}")
done

program=${GFXFORGE_CHECK_PROGRAM:-$GFXFORGE_CHECK_HOME/bin/gfxforge}
if [[ -z ${GFXFORGE_CHECK_PROGRAM:-} && ! -x $program ]]; then
    command -v cargo >/dev/null || refuse "there is no Cargo to build gfxforge; install Rust, or give \`program\`"
    # From its own folder, so that the Rust and Cargo settings of the checked project do not apply.
    (cd "$source" && cargo install --locked --force --path crates/gfxforge --no-default-features \
        --features verify --root "$GFXFORGE_CHECK_HOME") || refuse "cannot build gfxforge"
fi

status=0
"$program" "$command" "${options[@]}" -- "${paths[@]}" || status=$?
if [[ -n ${GITHUB_STEP_SUMMARY:-} && -f $reports/report.md ]]; then
    # GitHub drops a summary of over 1 MiB.
    head -c 1000000 -- "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
fi
exit $status
