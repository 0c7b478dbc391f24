# What a reader does between the lines of a page. It runs in namespaces of its own, whose processes end with it.
set -Eeuo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
unset "${!USHER_@}" http_proxy https_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY all_proxy
ip link set lo up
printf '%s\n' '127.0.0.1 localhost usher.example.com' '127.0.0.2 db' '127.0.0.3 node-1 node-2' '127.0.0.4 sentinel-1 sentinel-2 sentinel-3' >hosts
mount --bind hosts /etc/hosts

await() {
  for _ in $(seq 1200); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.1
  done
  "$@"
}
shows() { "${@:2}" | grep "$1"; }

# A program that keeps running gets a terminal of its own, where the last one of its kind is stopped first.
declare -A terminals
terminal() {
  local kind=$1 ready=$2 log
  if [ -n "${terminals[$kind]:-}" ]; then
    kill -INT -- "-${terminals[$kind]}"
    wait "${terminals[$kind]}" || true
    await ended "${terminals[$kind]}"
  fi
  log=$(mktemp)
  set -m
  command "${@:3}" >"$log" 2>&1 </dev/null &
  set +m
  terminals[$kind]=$!
  until grep -q "$ready" "$log"; do
    kill -0 $! || { cat "$log"; return 1; }
    sleep 0.05
  done
  cat "$log"
  eval "$(grep '^ *export USHER_' "$log" || true)"
}
ended() { ! kill -0 -- "-$1"; }

# With a key of its own, a front end prints no greeting.
front_is_ready() {
  if [[ "$* ${!USHER_*}" =~ admin-key|ADMIN_KEY ]]; then echo 'usher is serving'; else echo 'export USHER_KEY'; fi
}

usher() {
  case $1 in
    serve | demo) terminal front "$(front_is_ready "$@")" usher "$@" ;;
    agent) terminal agent 'the agent is running' usher "$@" ;;
    run) terminal game 'listening on' usher "$@" ;;
    *) command usher "$@" ;;
  esac
}
go() {
  case $1 in
    run) terminal front 'export USHER_KEY' go -C "$CHECKOUT" "$@" ;;
    *) command go -C "$CHECKOUT" "$@" ;;
  esac
}
examplematchmaker() { terminal matchmaker 'listening on' examplematchmaker "$@"; }
examplegame() {
  if [ "$1" = --play ]; then command examplegame "$@"; else terminal game 'listening on' examplegame "$@"; fi
}

# A refusal fails the page. A stream is left after its first event.
curl() {
  if [ "$1" = -N ]; then grep -m 1 '^data:' < <(command curl -sS "$@"); else command curl -sS --fail-with-body "$@"; fi
}

beat() {
  curl -H "Authorization: Bearer $USHER_KEY" http://127.0.0.1:8470/v1/envs/dev/fleets/arena/heartbeat -d '{"instance": "pod", "rooms": [{"name": "m", "capacity": 2}]}'
}
certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=trial -days 1 -keyout privkey.pem -out fullchain.pem \
    -addext subjectAltName=DNS:eu1.example.com,DNS:fra1.example.com
}
redis() { terminal "$1" 'Ready to accept' redis-server --bind "$1" --protected-mode no --save '' --appendonly yes --appenddirname "$1" "${@:2}"; }
cluster() {
  redis node-1 --cluster-enabled yes --cluster-announce-ip 127.0.0.3
  redis-cli -e -h node-1 cluster addslotsrange 0 16383
  await shows cluster_state:ok redis-cli -h node-1 cluster info
}
sentinel() {
  redis localhost --requirepass password
  printf '%s\n' 'sentinel monitor usher 127.0.0.1 6379 1' 'sentinel auth-pass usher password' >sentinel.conf
  terminal sentinel '+monitor' redis-server sentinel.conf --sentinel --bind 127.0.0.4 --protected-mode no
}
