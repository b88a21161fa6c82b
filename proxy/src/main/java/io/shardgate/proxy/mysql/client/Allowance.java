package io.shardgate.proxy.mysql.client;

/**
 * How many connections this proxy's pools may have to one server. It is seven eighths of what all others leave, so
 * proxies that know nothing of each other settle on equal shares, and one that comes late finds room (Choudhury and
 * Hahne's dynamic thresholds).
 *
 * @param ceiling all that others leave, for work that is stuck
 * @param limit the server's, or the account's if that is nearer
 */
record Allowance(int connections, int ceiling, int limit) {
    /** Until the first connection has asked. */
    static final Allowance UNKNOWN = new Allowance(32, 32, 151);

    private static final int LEAST = 2;

    /** For control connections, {@code check} and an operator. */
    private static final int MOST_HEADROOM = 8;

    private static final int SHORT_LADDER = 8;

    /** @param own how many of the server's connections are these pools' */
    static Allowance of(Census census, int own) {
        int room = room(census.limit(), census.connected() - own);
        int accountRoom =
                census.accountLimit() == 0 ? room : room(census.accountLimit(), census.accountConnected() - own);
        int least = Math.min(room, accountRoom);
        return new Allowance(
                Math.max(LEAST, least - least / 8),
                Math.max(LEAST, least),
                accountRoom < room ? census.accountLimit() : census.limit());
    }

    private static int room(int limit, int others) {
        return limit - Math.max(0, others) - Math.clamp(limit / 5, LEAST, MOST_HEADROOM);
    }

    /** After the server has refused one more. */
    Allowance atMost(int open) {
        int most = Math.clamp(open, LEAST, connections);
        return new Allowance(most, most, limit);
    }

    /**
     * New work leaves a quarter to work that has begun. And as in the banker's algorithm, whoever takes a connection
     * leaves enough to reach the server's other shards, so that someone can always finish.
     */
    boolean admits(HeldConnections holding, int inUse, int shards) {
        // One for each shard, and one to probe a key.
        int mostNeeded = Math.min(shards + 1, Math.max(SHORT_LADDER, connections / 2));
        return connections - inUse >= Math.max(1, mostNeeded - holding.onServer())
                && (holding.any() || admitsStuck(holding, inUse));
    }

    /** For when nothing has moved for a while, as those with connections are idle, or wait for a waiter's locks. */
    boolean admitsStuck(HeldConnections holding, int inUse) {
        return inUse < (holding.any() ? ceiling : connections - connections / 4);
    }
}
