package io.shardgate.proxy.backend;

/**
 * The connections that a caller has while it asks for another.
 *
 * @param any whether it has one of any pool, and so may use the reserves
 * @param onServer how many of them go to the server that it asks
 */
public record Holding(boolean any, int onServer) {
    public static final Holding NONE = new Holding(false, 0);
    public static final Holding ELSEWHERE = new Holding(true, 0);
}
