package io.shardgate.proxy.shard;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.protocol.OkPacket;

/**
 * Tells from a connection's replies whether its transaction has changed a row. A write counts unless it provably met
 * no row: one that met a row and left it as it was may still have fired a trigger.
 */
final class WriteEvidence {
    private static final String DELETE = "DELETE";

    private boolean watching;
    private boolean unexplained;
    private boolean changed;
    private boolean deleting;

    void expectWrite() {
        watching = true;
        unexplained = true;
    }

    void sent(byte[] sql) {
        deleting = watching
                && DELETE.equalsIgnoreCase(new String(sql, 0, Math.min(sql.length, DELETE.length()), ISO_8859_1));
    }

    void answered(OkPacket ok) {
        if (watching && ok.affectedRows() != 0) {
            changed = true;
        } else if (ok.warnings() == 0
                && !ok.hasMoreResults()
                && (deleting || ok.info().startsWith("Rows matched: 0 "))) {
            unexplained = false;
        } else if (watching && !ok.info().isEmpty()) {
            changed = true;
        }
    }

    void statementEnded() {
        changed |= unexplained;
        unexplained = false;
    }

    boolean mayHaveWritten() {
        return changed || unexplained;
    }
}
