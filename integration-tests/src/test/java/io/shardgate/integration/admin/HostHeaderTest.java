package io.shardgate.integration.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostHeaderTest {
    private static final int PORT = Endpoint.freePort();

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("addressed"))
            .set("admin", Endpoint.LOOPBACK + ":" + PORT)
            .set("admin_hosts", List.of("proxy.example.com"));

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:15000, 200",
        "10.1.2.3, 200",
        "[::1]:15000, 200",
        "localhost:15000, 200",
        "shardgate:15000, 200",
        "shardgate.shop.svc.cluster.local:15000, 200",
        "Proxy.Example.com.:15000, 200",
        "other.example.com:15000, 403",
        "127.0.0.1.example.com, 403",
        "localhost.example.com, 403"
    })
    void answersOnlyToNamesThatNoStrangerCanOwn(String host, String status) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), PORT)) {
            socket.getOutputStream()
                    .write(("GET /metrics HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n")
                            .getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 " + status);
        }
    }
}
