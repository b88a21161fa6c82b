package io.shardgate.proxy.mysql.client;

/**
 * The server's side of a connection. A server that restarts gives the same ids again, so an id alone is not safe to KILL.
 *
 * @param run see {@link Census#run}
 */
public record ServerThread(String run, long id) {}
