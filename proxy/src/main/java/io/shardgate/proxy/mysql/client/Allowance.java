package io.shardgate.proxy.mysql.client;

/**
 * How many connections this proxy's pools may have to one server: seven eighths of what other clients leave free.
 * Proxies thus converge on equal shares without talking to each other, and a new proxy finds room (Choudhury and
 * Hahne's dynamic thresholds).
 *
 * @param ceiling all that other clients leave free, which only stalled sessions may use
 * @param limit max_connections, or max_user_connections if that leaves less room
 */
record Allowance(int connections, int ceiling, int limit) {
    /** Assumed until the first login has taken a {@link Census}. */
    static final Allowance UNKNOWN = new Allowance(32, 32, 151);

    private static final int MIN_CONNECTIONS = 2;

    /** The most connections left free for control connections, {@code shardgate check} and an operator. */
    private static final int MAX_HEADROOM = 8;

    private static final int MIN_NEED_CAP = 8;

    /** {@code own} is how many of the server's connections belong to this proxy's pools. */
    static Allowance of(Census census, int own) {
        int room = room(census.limit(), census.connected() - own);
        int accountRoom =
                census.accountLimit() == 0 ? room : room(census.accountLimit(), census.accountConnected() - own);
        int least = Math.min(room, accountRoom);
        return new Allowance(
                Math.max(MIN_CONNECTIONS, least - least / 8),
                Math.max(MIN_CONNECTIONS, least),
                accountRoom < room ? census.accountLimit() : census.limit());
    }

    private static int room(int limit, int others) {
        return limit - Math.max(0, others) - Math.clamp(limit / 5, MIN_CONNECTIONS, MAX_HEADROOM);
    }

    /** Shrinks the allowance to what is open, after the server has refused a login with "Too many connections". */
    Allowance atMost(int open) {
        int most = Math.clamp(open, MIN_CONNECTIONS, connections);
        return new Allowance(most, most, limit);
    }

    /**
     * A caller's first connection must leave a quarter of the allowance for callers that already hold one. As in the
     * banker's algorithm, each caller also leaves enough to reach the server's other shards, so one can always finish.
     */
    boolean admits(HeldConnections holding, int inUse, int shards) {
        // One connection for each shard, and a side connection to look for a key.
        int mostNeeded = Math.min(shards + 1, Math.max(MIN_NEED_CAP, connections / 2));
        return connections - inUse >= Math.max(1, mostNeeded - holding.onServer())
                && (holding.any() || admitsStuck(holding, inUse));
    }

    /** The looser rule for a stalled queue, whose connections are all with idle or lock-waiting sessions. */
    boolean admitsStuck(HeldConnections holding, int inUse) {
        return inUse < (holding.any() ? ceiling : connections - connections / 4);
    }
}
