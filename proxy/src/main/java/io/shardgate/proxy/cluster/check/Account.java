package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The proxy's account on one server. */
record Account(Server server, String name, Grants grants) {
    static Account of(Server server, Connection connection) throws SQLException {
        String user = Jdbc.value(connection, "SELECT CURRENT_USER()");
        int at = user.lastIndexOf('@');
        return new Account(
                server,
                SqlTemplate.quote(user.substring(0, at)) + "@" + SqlTemplate.quote(user.substring(at + 1)),
                new Grants(Jdbc.firstColumn(connection, "SHOW GRANTS")));
    }

    /** If the account lacks any of the privileges, a message with the GRANT statement that would add them. */
    Optional<String> lacks(String database, List<String> privileges, String purpose) {
        List<String> missing = grants.missing(database, privileges);
        String scope = database.equals(Grants.GLOBAL) ? "*" : SqlTemplate.quote(database);
        return missing.isEmpty()
                ? Optional.empty()
                : Optional.of("%s: %s more privileges. Run: GRANT %s ON %s.* TO %s"
                        .formatted(server.address(), purpose, String.join(", ", missing), scope, name));
    }
}
