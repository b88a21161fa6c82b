package io.shardgate.routing.plan;

import io.shardgate.routing.sql.splice.SqlTemplate;

/** A query that each shard of a site runs on its own tables and on the copies that it has received. */
public record Fragment(Site site, SqlTemplate sql) {}
