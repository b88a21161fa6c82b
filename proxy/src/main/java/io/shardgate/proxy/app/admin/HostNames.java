package io.shardgate.proxy.app.admin;

import io.shardgate.proxy.config.Address;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks the Host header against DNS rebinding, in which a web page points its own name at this port to read it through
 * a visitor's browser. Any name that the public can register must be listed in {@code admin_hosts}.
 */
final class HostNames {
    private static final Pattern HOST = Pattern.compile("(\\[[^]]+]|[^:]+?)\\.?(?::\\d*)?");
    /** An IP address, a name without a dot, or one in a domain that the public DNS doesn't have. */
    private static final Pattern PRIVATE =
            Pattern.compile("\\[.+]|[\\d.]+|[^.]+|.+\\.(localhost|local|internal|svc|home\\.arpa)");

    private HostNames() {}

    /** A missing Host header is allowed: browsers always send it, but some load balancers' health checks don't. */
    static boolean allow(@Nullable String header, Address listener, Set<String> listed) {
        if (header == null || header.isEmpty()) {
            return true;
        }
        Matcher host = HOST.matcher(header.toLowerCase(Locale.ROOT));
        return host.matches()
                && (PRIVATE.matcher(host.group(1)).matches()
                        || host.group(1).equals(listener.host())
                        || listed.contains(host.group(1)));
    }
}
