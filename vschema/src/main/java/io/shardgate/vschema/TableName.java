package io.shardgate.vschema;

/** A table in a keyspace. Both names are case-sensitive. */
public record TableName(String keyspace, String name) {
    @Override
    public String toString() {
        return keyspace + "." + name;
    }
}
