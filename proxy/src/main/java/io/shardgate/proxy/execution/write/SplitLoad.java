package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.write.LoadPlan;
import io.shardgate.routing.planner.write.StoredLiterals;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Splits a LOAD DATA file by shard, and has each shard load its part with the client's statement. After any warning or
 * error a working copy takes over, as the row numbers in the messages would be wrong.
 */
final class SplitLoad implements AutoCloseable {
    private static final int CHUNK_BYTES = 32 << 10;

    private final WriteContext write;
    private final StatementContext context;
    private final Load load;
    private final LoadPlan.Split plan;
    private final WriteTarget target;
    private final Map<Shard, Piece> pieces = new TreeMap<>(Shard.ORDER);

    private static final class Piece {
        final RowSpool file = new RowSpool(Long.MAX_VALUE);
        final StringBuilder unwritten = new StringBuilder();
        long rows;

        void add(String text) {
            if (unwritten.append(text).length() >= CHUNK_BYTES) {
                flush();
            }
        }

        void flush() {
            file.add(unwritten.toString().getBytes(ISO_8859_1));
            unwritten.setLength(0);
        }
    }

    private SplitLoad(WriteContext write, Load load, LoadPlan.Split plan) {
        this.write = write;
        this.context = write.context();
        this.load = load;
        this.plan = plan;
        this.target = plan.onShard().target();
    }

    /** Empty, with nothing changed, if the file needs a working copy. */
    static Optional<OkPacket> run(WriteContext write, Load load, LoadPlan.Split plan, RowSpool file) {
        return write.unlessDeclined(() -> {
            try (SplitLoad split = new SplitLoad(write, load, plan)) {
                return split.run(file);
            } catch (SqlError error) {
                boolean aboutTheFile = error instanceof ServerError
                        ? error.kind() != ErrorCode.Kind.RETRYABLE && !error.is(ErrorCode.QUERY_INTERRUPTED)
                        : error instanceof LoadByInserts.Unreadable;
                throw aboutTheFile ? new WriteContext.Declined() : error;
            }
        });
    }

    private OkPacket run(RowSpool file) {
        ShardConnection any =
                context.open(context.transactions().anyShard(target.stored().keyspace()), Effects.Access.SHARED_LOCK);
        FileFeed asked = FileFeed.to(any, context, load, plan.onShard());
        String charset = asked.charset();
        file.rewind();
        cut(new DelimitedFile(file::next, load.layout()), LoadByInserts.readable(charset));
        if (pieces.isEmpty()) {
            throw new WriteContext.Declined();
        }
        // Shard by shard, so that two loads that meet the same rows can't deadlock.
        List<OkPacket> ends = new ArrayList<>();
        pieces.forEach((shard, piece) -> {
            piece.flush();
            ShardConnection connection = write.forClient(shard);
            FileFeed feed = connection.equals(any) ? asked : FileFeed.to(connection, context, load, plan.onShard());
            OkPacket end = feed.run(piece.file, plan.onShard().sql());
            boolean warned =
                    end.warnings() > 0 || context.answer().diagnostics().count() > 0;
            if (warned
                    || ShardWrites.number(end, 0) != piece.rows
                    || !feed.charset().equals(charset)) {
                throw new WriteContext.Declined();
            }
            ends.add(end);
        });
        return ShardWrites.total(ends);
    }

    private void cut(DelimitedFile file, MysqlCharset charset) {
        String heading = file.takeText();
        Numbering numbering = new Numbering(context, target);
        List<ColumnSchema> placing = target.shardingColumns();
        ColumnSchema id = target.id();
        for (List<byte @Nullable []> fields = file.next(); fields != null; fields = file.next()) {
            if (fields.size() != plan.fields().size()) {
                throw new WriteContext.Declined();
            }
            if (id != null) {
                numbering.explicit(StoredLiterals.integer(value(fields, id, charset), id.type())
                        .filter(given -> !numbering.generates(given))
                        .orElseThrow(WriteContext.Declined::new));
            }
            List<Value> key = new ArrayList<>(placing.size());
            for (ColumnSchema column : placing) {
                key.add(value(fields, column, charset));
            }
            KeyspaceId place =
                    requireNonNull(target.placement()).placeLiteral(key).orElseThrow(WriteContext.Declined::new);
            Piece piece = pieces.computeIfAbsent(target.stored().shardOf(place), shard -> new Piece());
            if (piece.rows++ == 0) {
                piece.add(heading);
            }
            piece.add(file.takeText());
        }
        numbering.noteExplicit();
    }

    private Value value(List<byte @Nullable []> fields, ColumnSchema column, MysqlCharset charset) {
        byte[] field = fields.get(plan.fields().indexOf(column));
        if (field == null) {
            throw new WriteContext.Declined();
        }
        return new Value.Text(field, LoadByInserts.spelling(column, charset).mysqlName());
    }

    @Override
    public void close() {
        pieces.values().forEach(piece -> piece.file.close());
    }
}
