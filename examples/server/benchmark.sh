#!/bin/sh
# Starts a server, loads it and stops it, all in one command. The argument is the number of requests.
set -eu
socket=${TMPDIR:-/tmp}/redis-$$.sock
redis-server --port 0 --unixsocket "$socket" --save '' >/dev/null &
server=$!
trap 'kill "$server"; wait' EXIT

until redis-cli -s "$socket" ping >/dev/null 2>&1; do
    kill -0 "$server"
    sleep 0.02
done
redis-benchmark -s "$socket" -n "${1:-2000}" -c 4 -t set,get >/dev/null
