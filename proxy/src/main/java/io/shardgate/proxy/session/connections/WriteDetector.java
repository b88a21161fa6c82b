package io.shardgate.proxy.session.connections;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;

/** What a connection's replies say of its transaction: whether it has changed a row, and whether it lost a deadlock. */
public final class WriteDetector {
    private static final String DELETE = "DELETE";

    private boolean watching;
    private boolean unexplained;
    private boolean changed;
    private boolean deleting;
    private boolean deadlocked;
    private boolean begun;
    private boolean selectsInto;

    WriteDetector() {}

    public void expectWrite() {
        watching = true;
        unexplained = true;
    }

    /** A SELECT .. INTO reports the row that it read as an affected one. */
    public void expectSelectInto() {
        selectsInto = true;
    }

    void assumeWrite() {
        changed = true;
    }

    void sent(byte[] sql) {
        deleting = watching
                && DELETE.equalsIgnoreCase(new String(sql, 0, Math.min(sql.length, DELETE.length()), ISO_8859_1));
    }

    void answered(OkPacket ok) {
        begun |= (ok.status() & ServerStatus.IN_TRANSACTION) != 0;
        if (selectsInto && ok.affectedRows() == 1) {
            selectsInto = false;
        } else if (watching && ok.affectedRows() != 0) {
            changed = true;
        } else if (ok.warnings() == 0
                && !ok.hasMoreResults()
                && (deleting || ok.info().startsWith("Rows matched: 0 "))) {
            unexplained = false;
        } else if (watching && !ok.info().isEmpty()) {
            changed = true;
        }
    }

    void failed(SqlError error) {
        deadlocked |= error.code() == ErrorCode.DEADLOCK.number();
    }

    void statementEnded() {
        changed |= unexplained;
        unexplained = false;
    }

    public boolean hasBegun() {
        return begun;
    }

    public boolean wasDeadlocked() {
        return deadlocked;
    }

    /** A write counts unless it provably met no row: one that left a row as it was may still have fired a trigger. */
    public boolean mayHaveWritten() {
        return changed || unexplained;
    }
}
