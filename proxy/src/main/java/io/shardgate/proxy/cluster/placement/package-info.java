/**
 * Refuses a configuration or a server under which existing rows would silently go missing. Two things are known of each
 * shard's database:
 *
 * <ul>
 *   <li>Its {@code Placement} follows from the stored topology, and says which rows of each table it holds. {@code
 *       Inventory} refuses a vschema that would look for existing rows elsewhere.
 *   <li>Its {@code Roster} names the database and {@code server_uuid} of every shard. {@code IdentityCheck} compares the
 *       rosters to refuse a wrong, empty or restored database, and accepts a promoted replica by its {@code ReplicationHistory}.
 * </ul>
 *
 * <p>{@code PrimaryValidator} runs both checks at start, at reload, and before a restarted server is used, and then a {@code
 * RosterUpdate}. {@code Adoption} lets the operator overrule the records.
 */
@NullMarked
package io.shardgate.proxy.cluster.placement;

import org.jspecify.annotations.NullMarked;
