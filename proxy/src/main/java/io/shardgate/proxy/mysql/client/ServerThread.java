package io.shardgate.proxy.mysql.client;

/**
 * A connection's thread on the server. Thread ids are reused after a restart, so an id alone isn't safe to KILL.
 *
 * @param run see {@link Census#run}
 */
public record ServerThread(String run, long id) {}
