package io.shardgate.proxy.mysql.client;

/**
 * The connections that a caller has while it asks for another.
 *
 * @param any whether it has one of any pool, and so may use the reserves
 * @param onServer how many of them go to the server that it asks
 */
public record HeldConnections(boolean any, int onServer) {
    public static final HeldConnections NONE = new HeldConnections(false, 0);
    public static final HeldConnections ELSEWHERE = new HeldConnections(true, 0);
}
