# Runs its arguments as an outside agent, and later ends all that the agent started. See keeper.rs.
#
# This file is in the episode's folder. Standard input is a socket: the agent's exit status is
# written to it, and its closing is the order to end. No variable is set outside a subshell, since
# the agent would inherit it.

exec 3<&0 </dev/null

# Whether the kernel lists children, and /proc belongs to our own namespace.
can_list_children() {
    [ -r "/proc/$$/task/$$/children" ] && [ /proc/self -ef "/proc/$$" ]
}

# Kills the keeper's children until only this subshell is left. Their own children take their
# place each time, so nothing but a child of the keeper, or the group that it leads, is signalled.
end_descendants() {
    rounds=0
    while [ "$rounds" -lt 500 ]; do
        # Were the keeper gone, its id could be another's.
        read -r self _ _ parent _ </proc/self/stat && [ "$parent" = "$$" ] || return
        # While it is stopped it reaps no child, so no id in the list can pass to a stranger.
        kill -s STOP "$$"
        children=
        read -r children <"/proc/$$/task/$$/children"
        for child in $children; do
            [ "$child" = "$self" ] || kill -s KILL -- "-$child" "$child"
        done
        kill -s CONT "$$"
        [ "$children" = "$self" ] && return
        rounds=$((rounds + 1))
        sleep 0.01
    done
}

remove_folder() {
    rm -rf -- "$1" && return
    find "$1" -type d -exec chmod u+rwx {} \;
    rm -rf -- "$1"
}

clean_up_when_told() {
    trap '' HUP TERM PIPE
    read -r _ <&3
    # Without its input, an agent that has yet to start never will.
    rm -f -- "${0%/*}/in"
    "$1" && end_descendants
    remove_folder "${0%/*}"
    kill -s KILL 0
}

# A signal that is caught, unlike one that is ignored, has its usual effect on the agent.
trap : HUP INT QUIT TERM PIPE
if can_list_children; then
    clean_up_when_told true >/dev/null 2>&1 &
    # In a group of its own, the agent cannot kill the keeper with `kill 0`.
    command -v setsid >/dev/null && set -- setsid -- "$@"
else
    clean_up_when_told false >/dev/null 2>&1 &
fi

(exec "$@" <"${0%/*}/in" 3<&-)
set -- "$?"
trap '' HUP INT QUIT TERM PIPE
exec >/dev/null 2>&1
echo "$1" >&3
wait
