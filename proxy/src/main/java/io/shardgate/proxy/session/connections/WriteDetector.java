package io.shardgate.proxy.session.connections;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;

/** Infers from a connection's replies whether its transaction may have changed a row, or has lost a deadlock. */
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
        deadlocked |= error.is(ErrorCode.DEADLOCK);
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

    /** True unless every write provably matched no row. An UPDATE that changes nothing may still fire a trigger. */
    public boolean mayHaveWritten() {
        return changed || unexplained;
    }
}
