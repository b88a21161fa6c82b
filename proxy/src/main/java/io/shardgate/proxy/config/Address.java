package io.shardgate.proxy.config;

import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host name or IP address with a port. The name stays unresolved, as DNS may point it elsewhere later. */
public record Address(String host, int port) {
    private static final Pattern FORMAT =
            Pattern.compile("(?:\\[([0-9a-f.]*:[0-9a-f:.]+)]|(?![0-9]+$)([a-z0-9_.-]+))(?::([0-9]{1,5}))?");
    private static final int HIGHEST_PORT = 65_535;

    public static Address parse(String text, int defaultPort) {
        Matcher parts = FORMAT.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            // Text with an @ isn't echoed, as it may be a URL with a password.
            throw new IllegalArgumentException((text.contains("@") ? "this" : "'" + text + "'") + " is not an address");
        }
        int port = parts.group(3) == null ? defaultPort : Integer.parseInt(parts.group(3));
        if (port > HIGHEST_PORT) {
            throw new IllegalArgumentException("port " + port + " is above " + HIGHEST_PORT);
        }
        return new Address(parts.group(1) != null ? parts.group(1) : parts.group(2), port);
    }

    public static Address of(InetSocketAddress socket) {
        return new Address(socket.getHostString(), socket.getPort());
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
