package io.shardgate.proxy.transaction;

import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.plan.Visibility;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a session's running statement has announced that it will do. It is reused, as every statement needs it. */
final class StatementNeeds {
    private @Nullable Visibility visibility;

    /** Whether all its plans so far are plain reads. */
    boolean onlyReads;

    boolean mixesReads;

    /** Whether its triggers or stored functions may open a snapshot, although it writes. */
    boolean hidesQueries;

    RowMovement movement = RowMovement.NONE;

    /** The tables in which it must miss no row that changes shards meanwhile. */
    Set<TableName> searched = Set.of();

    /** While it runs several steps: the shards that they are likely to read. */
    @Nullable
    List<Shard> steps;

    /** Set for a restart: all its snapshots must open together, so that they can't disagree. */
    boolean opensAll;

    /** While it reads under READ COMMITTED without snapshots. */
    @Nullable
    StatementViews views;

    /** A statement may run several plans, as for its subqueries. */
    void expect(Effects effects) {
        onlyReads = (visibility == null || onlyReads) && effects.access() == Effects.Access.READ;
        visibility = visibility == null ? effects.visibility() : visibility.plus(effects.visibility());
        mixesReads = effects.has(Effects.Trait.MIXES_READS);
        hidesQueries |= effects.has(Effects.Trait.TRIGGERS_QUERIES);
        movement = effects.movement();
    }

    void expectStoredCode() {
        visibility = visibility().plus(Visibility.UNKNOWN);
        hidesQueries = true;
    }

    Visibility visibility() {
        return Objects.requireNonNullElse(visibility, Visibility.UNKNOWN);
    }

    /** A write reads its own tables too, such as their lookups. */
    TableSet read() {
        return visibility().read().plus(visibility().written());
    }

    /** No plan tells what is written by the stored functions that a read or a view calls. */
    TableSet written() {
        return onlyReads || visibility().read().all()
                ? TableSet.ALL
                : visibility().written();
    }

    void clear() {
        visibility = null;
        onlyReads = false;
        mixesReads = false;
        hidesQueries = false;
        movement = RowMovement.NONE;
        opensAll = false;
    }
}
