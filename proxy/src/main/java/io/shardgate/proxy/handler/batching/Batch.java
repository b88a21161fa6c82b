package io.shardgate.proxy.handler.batching;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.shardgate.proxy.mysql.client.RelayListener;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One merged query in flight. Its reply is buffered to the end, as a warning or an error can't be attributed to one
 * member's row. In that case each member runs its own statement again.
 */
final class Batch implements RelayListener {
    /** A larger result isn't buffered: each member runs alone, and streams its row. */
    private static final int MOST_BYTES = 4 << 20;

    private final List<Member> members;
    private final Shard shard;
    private final EventLoop loop;
    private final Runnable ended;
    /** Null for a single member, whose own statement is sent. */
    private final @Nullable MergedQuery merged;

    private final Request request;
    private final Map<List<String>, byte[]> rows = new HashMap<>();
    private volatile @Nullable ShardConnection connection;
    private List<ColumnDefinition> columns = List.of();
    private long bytes;
    private boolean usable = true;
    private int staying;

    /** @param ended runs on the event loop when the reply is complete, before any member is answered */
    Batch(Plan.Routed plan, Shard shard, List<Member> members, EventLoop loop, Runnable ended) {
        this.members = members;
        this.shard = shard;
        this.loop = loop;
        this.ended = ended;
        this.staying = members.size();
        this.merged = members.size() == 1 ? null : new MergedQuery(requireNonNull(plan.pointRead()), members, shard);
        this.request = merged == null ? members.getFirst().context().request(plan.sql(), shard) : merged.request();
    }

    void send() {
        members.forEach(member -> member.sentIn(this));
        SessionState session = members.getFirst().context().session();
        Settings settings = session.settings();
        ShardConnection idle = shards().tryAcquire(shard, session);
        if (idle != null && idle.use(settings).canRelay(request)) {
            connection = idle;
            idle.relay(request, this, failure -> finish(false));
        } else {
            Thread.startVirtualThread(() -> runBlocking(idle, session, settings));
        }
    }

    /** For when a connection must first be opened or waited for, or the statement prepared. */
    private void runBlocking(@Nullable ShardConnection idle, SessionState session, Settings settings) {
        boolean clean = false;
        try {
            ShardConnection held = (idle != null ? idle : shards().acquire(shard, session, false)).use(settings);
            connection = held;
            held.send(request);
            Reply.Rows reply = held.readRows();
            columns(reply.columns());
            for (byte[] row = reply.next(); row != null; row = reply.next()) {
                row(row);
            }
            clean = reply.end().warnings() == 0;
        } catch (SqlError eachMemberFindsOutAlone) {
            // Each member now runs alone, so the error reaches only a member whose row causes it.
        } finally {
            boolean succeeded = clean;
            loop.execute(() -> finish(succeeded));
        }
    }

    /** The query is killed only when its last member has left. */
    void memberLeft() {
        ShardConnection held = connection;
        if (--staying == 0 && held != null) {
            shards().abort(held);
        }
    }

    private ShardPools shards() {
        return members.getFirst().pools();
    }

    @Override
    public void columns(List<ColumnDefinition> definitions) {
        columns = definitions;
    }

    @Override
    public void row(byte[] row) {
        if (merged == null) {
            usable &= rows.put(members.getFirst().key(), row) == null;
            return;
        }
        bytes += row.length;
        boolean binary = request.parameters() != null;
        List<String> key = usable && bytes <= MOST_BYTES ? merged.keyOf(Row.cells(row, columns, binary)) : null;
        usable = key != null && rows.put(key, Row.keepFirst(visibleColumns(), row, columns, binary)) == null;
    }

    @Override
    public void end(OkPacket end) {
        finish(end.warnings() == 0);
    }

    @Override
    public void ok(OkPacket ok) {
        requireNonNull(connection).skipsReply(ok);
    }

    @Override
    public void error(ServerError error) {
        requireNonNull(connection).failed(error);
        finish(false);
    }

    @Override
    public void connectionLost(ShardUnavailable error) {
        finish(false);
    }

    private int visibleColumns() {
        return columns.size() - (merged == null ? 0 : merged.hiddenColumns());
    }

    private void finish(boolean clean) {
        ShardConnection held = connection;
        connection = null;
        if (held != null) {
            held.release();
        }
        ended.run();
        if (held == null || !clean || !usable) {
            members.forEach(Member::runAlone);
            return;
        }
        List<ColumnDefinition> visible = held.names().columns(columns.subList(0, visibleColumns()));
        members.forEach(member -> member.answer(visible, rows.get(member.key())));
    }
}
