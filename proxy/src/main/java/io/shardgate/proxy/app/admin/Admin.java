package io.shardgate.proxy.app.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The admin port's HTTP server. */
public final class Admin implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Admin.class);
    private static final Pattern SHAPE = Pattern.compile("shape=(\\d{1,18})");
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final Duration SAMPLE_INTERVAL = Duration.ofSeconds(1);

    private final Address address;
    private final Supplier<Services> services;
    private final BooleanSupplier draining;
    private final StatusSource statusSource;
    private final Exposition exposition;
    private final StatusPage page;
    private final HttpServer server;
    private final Scheduler scheduler = new Scheduler(Clock.SYSTEM);

    private record Response(int status, String type, String body) {}

    /** {@code services} supplies the current services, which a reload replaces. */
    public Admin(Address address, Monitor monitor, Supplier<Services> services, BooleanSupplier draining)
            throws IOException {
        this.address = address;
        this.services = services;
        this.draining = draining;
        statusSource = new StatusSource(services, monitor);
        exposition = new Exposition(statusSource);
        page = new StatusPage(statusSource);
        try {
            server = HttpServer.create(new InetSocketAddress(address.host(), address.port()), 0, "/", this::handle);
        } catch (IOException e) {
            throw new IOException("can't listen on " + address + " for 'admin': " + e.getMessage(), e);
        }
        statusSource.sample();
        scheduler.repeat("sample the status", SAMPLE_INTERVAL, statusSource::sample);
        server.setExecutor(Thread::startVirtualThread);
        server.start();
        LOG.info("The status page is at http://{}/", Address.of(server.getAddress()));
    }

    @Override
    public void close() {
        scheduler.close();
        server.stop(0);
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            boolean head = exchange.getRequestMethod().equals("HEAD");
            Response response = answer(exchange);
            byte[] body = head ? new byte[0] : response.body().getBytes(UTF_8);
            Headers headers = exchange.getResponseHeaders();
            headers.set("Content-Type", response.type());
            headers.set("Allow", "GET, HEAD");
            headers.set("Cache-Control", "no-store");
            headers.set("X-Content-Type-Options", "nosniff");
            headers.set(
                    "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'");
            exchange.sendResponseHeaders(response.status(), head ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private Response answer(HttpExchange exchange) {
        if (!HostNames.allow(
                exchange.getRequestHeaders().getFirst("Host"),
                address,
                services.get().config().adminHosts())) {
            return new Response(
                    HttpURLConnection.HTTP_FORBIDDEN,
                    TEXT,
                    "Use the proxy's IP address, or list this host name in admin_hosts.\n");
        }
        return Set.of("GET", "HEAD").contains(exchange.getRequestMethod())
                ? answer(
                        exchange.getRequestURI().getPath(),
                        Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), ""))
                : new Response(HttpURLConnection.HTTP_BAD_METHOD, TEXT, "The admin port is read-only.\n");
    }

    private Response answer(String path, String query) {
        return switch (path) {
            case "/" -> {
                Matcher shape = SHAPE.matcher(query);
                yield new Response(
                        HttpURLConnection.HTTP_OK,
                        "text/html; charset=utf-8",
                        page.render(
                                shape.matches()
                                        ? OptionalLong.of(Long.parseLong(shape.group(1)))
                                        : OptionalLong.empty()));
            }
            case "/metrics" ->
                new Response(
                        HttpURLConnection.HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", exposition.scrape());
            case "/health" -> health(statusSource.troubles());
            case "/health/live" -> health(List.of());
            default ->
                new Response(HttpURLConnection.HTTP_NOT_FOUND, TEXT, "Try /, /metrics, /health or /health/live.\n");
        };
    }

    private Response health(List<String> troubles) {
        Membership.Counters member =
                statusSource.services().control().membership().counters();
        // A guest has not joined either, but it serves.
        boolean fenced = member.timesFenced() > 0 && !member.joined();
        List<String> lines = draining.getAsBoolean() ? List.of("draining") : fenced ? List.of("fenced") : troubles;
        return lines.isEmpty()
                ? new Response(HttpURLConnection.HTTP_OK, TEXT, "ok\n")
                : new Response(HttpURLConnection.HTTP_UNAVAILABLE, TEXT, String.join("\n", lines) + "\n");
    }
}
