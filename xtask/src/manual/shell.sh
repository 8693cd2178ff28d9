# shellcheck shell=bash
# The shell in which one page's blocks run. Each function takes a block's file, which is named
# after its line. $TRIAL is the page's temporary folder, and only loopback exists here.

set -euo pipefail
shopt -s inherit_errexit
ip link set lo up
echo "127.0.0.1 localhost guardian.example.com db.example.com" >"$TRIAL/hosts"
mount --bind "$TRIAL/hosts" /etc/hosts
mkdir -p "$HOME/project"
cd "$HOME/project"
# Whoever asks for a passphrase gets this one. Its 16 bytes divide every buffer, so no line is torn.
exec < <(yes "only for trials")

run() {
    # shellcheck source=/dev/null
    source "$1" >"$TRIAL/output"
}

query() {
    duckdb -bail -markdown "$TRIAL/events.db" <"$1" >"$TRIAL/output"
}

compare() {
    diff "$1" "$TRIAL/output" >&2
}

listeners() {
    ss --no-header --listening --tcp | wc -l
}

# Leaves a block running in a process group of its own, once it has opened a port.
start() {
    local before
    before=$(listeners)
    setsid bash -euo pipefail "$1" >&2 &
    server=$!
    until (($(listeners) > before)); do
        kill -0 "$server"
        sleep 0.05
    done
}

# Ends the block that was started last.
stop() {
    kill -- "-$server"
    wait "$server" || true
    while kill -0 -- "-$server" 2>/dev/null; do sleep 0.05; done
}

# Loads an example as the file $2 of a new home, beside the rules that the page's home has.
load() (
    ACS_HOME=$(mktemp --directory)
    export ACS_HOME
    mkdir "$ACS_HOME/policy"
    cd "$ACS_HOME"
    if [[ $2 == *_test.* ]]; then cp ~/.acs/policy/rules.rego policy/; fi
    if [[ $2 == *.rego ]] && ! grep --quiet ^package "$1"; then echo "package acs" >"$2"; fi
    cat "$1" >>"$2"
    acs policy check >&2
    if [[ $2 == *_test.* ]]; then acs policy test >&2; fi
)
