package io.shardgate.routing.sql.hints;

import java.util.List;

/** A hint comment split into the proxy's hints and {@code forMysql}, the comment without them, or "" if empty. */
public record HintComment(List<Hint> ours, String forMysql) {}
