package io.shardgate.proxy.mysql.client;

/**
 * The connections that a caller already holds while it asks for another.
 *
 * @param any whether it holds any, from any pool, which lets it use the connections kept in reserve
 * @param onServer how many of them are to the server in question
 */
public record HeldConnections(boolean any, int onServer) {
    public static final HeldConnections NONE = new HeldConnections(false, 0);
    public static final HeldConnections ELSEWHERE = new HeldConnections(true, 0);
}
