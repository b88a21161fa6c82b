package io.shardgate.proxy.app.admin;

import io.shardgate.proxy.config.Address;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The names by which the admin port may be addressed. A web page whose own name has been pointed at this port could
 * otherwise read it through a visitor's browser, so those that anybody can register have to be listed.
 */
final class HostNames {
    private static final Pattern HOST = Pattern.compile("(\\[[^]]+]|[^:]+?)\\.?(?::\\d*)?");
    /** An IP address, a name without a dot, or one in a domain that the public DNS doesn't have. */
    private static final Pattern PRIVATE =
            Pattern.compile("\\[.+]|[\\d.]+|[^.]+|.+\\.(localhost|local|internal|svc|home\\.arpa)");

    private HostNames() {}

    /** A browser always sends the header. Some load balancers' probes don't. */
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
