#!/bin/sh
# Written by `gfxforge ci slurm`. Run it where the compute nodes see the same files.
set -eu
unset SBATCH_ARRAY_INX SBATCH_ERROR SBATCH_WAIT
reports=$(mktemp -d gfxforge-slurm.XXXXXX)
cluster=${SLURM_CLUSTERS:-${SBATCH_CLUSTERS:-}}
memory_is_stated=

# Sets $id. Later jobs follow to the same cluster, as a dependency cannot name another.
call_sbatch() {
    answer=$(sbatch ${cluster:+"--clusters=$cluster"} "$@" 2>"$reports/refusal") || return 1
    answer=$(echo "$answer" | grep -E '^[0-9]+(;|$)' | tail -n 1)
    id=${answer%;*}
    case $answer in *\;*) cluster=${answer#*;} ;; esac
    [ -n "$id" ]
}

refusal_has() { grep -Eq "$1" "$reports/refusal"; }

# Every limit gets this sentence, and a line before it names the limit, if Slurm knows it.
is_own_limit() {
    refusal_has 'MaxSubmitJob(Limit|PerUser)' ||
        { refusal_has 'accounting/QOS policy' && ! refusal_has 'Max|Min|Grp'; }
}

is_full() { is_own_limit || refusal_has 'MaxSubmitJob|GrpSubmitJobs|MaxJobCount|temporarily'; }

# Asked about several clusters, squeue prints the name of each.
has_no_jobs() {
    queued=$(squeue ${cluster:+"--clusters=$cluster"} --me --all --noheader --format=%i) &&
        ! echo "$queued" | grep -q '^[0-9]'
}

# The first option is the memory. A cluster whose nodes declare none refuses any guess at it.
offer() {
    call_sbatch "$@" && return
    if [ -n "$memory_is_stated" ] || is_full; then return 1; fi
    guess=$1
    shift
    call_sbatch "$@" && echo "Slurm refused $guess, so job $id asks for none" >&2
}

# Waits while a submit limit is reached. One that a user with no jobs keeps meeting allows none.
offer_until_taken() {
    pause=1 idle=0
    until offer "$@"; do
        if is_own_limit && has_no_jobs; then
            idle=$((idle + 1))
        else
            idle=0
        fi
        if ! is_full || [ $idle = 3 ]; then cat "$reports/refusal" >&2; exit 1; fi
        [ $pause != 1 ] || echo "waiting until Slurm takes more jobs" >&2
        sleep $pause
        pause=$((pause < 16 ? pause * 2 : 30))
    done
}

# submit JOBS NEEDS OPTION...: several jobs are one array, if Slurm takes that.
submit() {
    names=$1 after=
    for name in $2; do
        id=$(cat "$reports/$name.id")
        case $after: in *:$id:*) ;; *) after=$after:$id ;; esac
    done
    shift 2
    set -- "$@" ${after:+"--dependency=afterany$after"}
    last=$(($(echo "$names" | wc -w) - 1)) index=0
    # shellcheck disable=SC2086 # Each name is an argument.
    if [ $last != 0 ] && offer "$@" --job-name=gfxforge-cells --array=0-$last \
        --output="$reports/%A_%a.log" "$reports/array.sh" "$reports" $names; then
        for name in $names; do
            echo "$id" >"$reports/$name.id"
            echo "${id}_$index${cluster:+;$cluster} $name"
            index=$((index + 1))
        done
        return
    fi
    for name in $names; do
        offer_until_taken "$@" --job-name="gfxforge-$name" --output="$reports/$name.log" \
            "$reports/$name.sh" "$reports"
        echo "$id" >"$reports/$name.id"
        echo "$id${cluster:+;$cluster} $name"
    done
}
