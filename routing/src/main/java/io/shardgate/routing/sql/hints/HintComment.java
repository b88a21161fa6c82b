package io.shardgate.routing.sql.hints;

import java.util.List;

/**
 * A hint comment taken apart. {@code forMysql} is the comment, with its markers, without our hints; empty when nothing
 * else was in it.
 */
public record HintComment(List<Hint> ours, String forMysql) {}
